package adopt

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
)

var errHashedName = errors.New("its name is a hash of its content, so new content makes another object: " +
	"edit its generator, and deploy that")

// inGenerator edits the literal or the file from which the overlay generates a ConfigMap's key.
// A patch would work too, but it would hide every later edit of that file.
func (o overlay) inGenerator(w *workspace) (string, error) {
	d, err := w.kustomization(o.path)
	if err != nil {
		return "", err
	}
	ops := yamledit.Diff(fields.AsMap(o.declared["data"]), fields.AsMap(o.wanted["data"]))
	generators := fields.AsList(d.Value()["configMapGenerator"])
	isOwn := func(g any) bool { return slices.Contains(o.names, fields.AsString(fields.AsMap(g)["name"])) }
	i := slices.IndexFunc(generators, isOwn)
	switch {
	case o.manifest.Kind != "ConfigMap" || i < 0:
		return "", errUnfit
	case len(o.findings) > 1:
		return "", errPartlyFit
	case len(ops) != 1:
		return "", errUnfit
	}
	generator, op := fields.AsMap(generators[i]), ops[0]
	key, value := op.Path[0], fields.AsString(op.Value)
	set := func(field string, list []any) (string, error) {
		return d.set(with(d.Value(), "configMapGenerator", withItem(generators, i, with(generator, field, list))))
	}
	literals := fields.AsList(generator["literals"])
	if op.Kind == yamledit.Add {
		return set("literals", append(slices.Clip(literals), key+"="+value))
	}
	for _, field := range []string{"literals", "files"} {
		entries := fields.AsList(generator[field])
		for j, entry := range entries {
			name, source, named := strings.Cut(fields.AsString(entry), "=")
			if !named {
				name, source = path.Base(name), name
			}
			switch {
			case name != key:
			case op.Kind == yamledit.Remove:
				return set(field, append([]any{}, slices.Concat(entries[:j], entries[j+1:])...))
			case field == "files":
				return o.inSourceFile(w, source, fields.AsString(fields.AsMap(o.declared["data"])[key]), value)
			case holdsVariable(entry):
				return "", errVariable
			default:
				return set(field, withItem(entries, j, key+"="+value))
			}
		}
	}
	return "", errUnfit
}

func (o overlay) inSourceFile(w *workspace, name, declared, wanted string) (string, error) {
	file, ok := o.ownFile(name)
	if !ok {
		return "", errUnfit
	}
	switch content, err := w.read(file); {
	case err != nil:
		return "", err
	case string(content) != declared: // the build changes it, which only substitution does
		return "", errVariable
	}
	return w.replace(file, append([]byte{}, wanted...))
}
