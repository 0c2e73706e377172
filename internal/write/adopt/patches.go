package adopt

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/compare"
)

// inOwnPatch edits the overlay's last strategic merge patch for the object, in its file or inline.
func (o overlay) inOwnPatch(w *workspace) (string, error) {
	d, err := w.kustomization(o.path)
	if err != nil {
		return "", err
	}
	for _, key := range []string{"patches", "patchesStrategicMerge"} {
		entries := fields.AsList(d.Value()[key])
		for i, entry := range slices.Backward(entries) {
			target := fields.AsMap(fields.AsMap(entry)["target"])
			file, err := o.inPatchFile(w, fields.AsString(entry)+fields.AsString(fields.AsMap(entry)["path"]), target)
			if inline := fields.AsString(fields.AsMap(entry)["patch"]); inline != "" {
				inline, err = o.inPatchText(w, inline, target)
				if err == nil {
					return d.set(with(d.Value(), key, withItem(entries, i, with(fields.AsMap(entry), "patch", inline))))
				}
			}
			if !errors.Is(err, errUnfit) {
				return file, err
			}
		}
	}
	return "", errUnfit
}

func (o overlay) inPatchFile(w *workspace, name string, target map[string]any) (string, error) {
	path, ok := o.ownFile(name)
	if !ok {
		return "", errUnfit
	}
	documents, err := w.documents(path, 0)
	if err != nil {
		return "", err
	}
	for _, d := range slices.Backward(documents) {
		if o.isPatched(d.Value(), target) {
			patch, err := o.extended(d.Value())
			if err != nil {
				return "", err
			}
			return d.set(patch)
		}
	}
	return "", errUnfit
}

func (o overlay) inPatchText(w *workspace, text string, target map[string]any) (string, error) {
	if w.patches[text] == nil {
		w.patches[text], _ = yamledit.Open([]byte(text)) // a decoded value is UTF-8
	}
	f := w.patches[text]
	for _, d := range slices.Backward(f.Documents) {
		if o.isPatched(d.Value(), target) {
			delete(w.patches, text) // f is about to change
			patch, err := o.extended(d.Value())
			if err == nil {
				err = d.Rewrite(patch)
			}
			if changedByTrimming(text) {
				return string(f.Bytes()), err // its last value must stay as it has been read
			}
			return inlinePatch(string(f.Bytes())), err
		}
	}
	return "", errUnfit
}

// inlinePatch ends a patch with a comment if its last value is a block scalar. Kustomize trims an inline
// patch, which would take the final newline from that value.
func inlinePatch(text string) string {
	if !changedByTrimming(text) {
		return text
	}
	return strings.TrimSuffix(text, "\n") + "\n# This line keeps the newline above, which kustomize would trim.\n"
}

func changedByTrimming(text string) bool {
	whole, _ := yaml.YAMLToJSON([]byte(text)) // the build will report a patch that does not parse
	trimmed, _ := yaml.YAMLToJSON([]byte(strings.TrimSpace(text)))
	return !bytes.Equal(whole, trimmed)
}

// isPatched reports whether a patch is for this object by name, and not for others too.
func (o overlay) isPatched(patch, target map[string]any) bool {
	kind, name, namespace := patch["kind"], nameOf(patch), fields.AsMap(patch["metadata"])["namespace"]
	if target != nil {
		kind, namespace = target["kind"], target["namespace"]
		name = strings.ReplaceAll(fields.AsString(target["name"]), `\`, "")
	}
	return patch != nil && kind == o.manifest.Kind && slices.Contains(o.names, name) &&
		(!o.hasNamesake || namespace == o.manifest.Namespace)
}

// extended returns a strategic merge patch that also makes this change.
func (o overlay) extended(patch map[string]any) (map[string]any, error) {
	result, err := withPatched(patch, o.declared, o.wanted, o.findings)
	return fields.AsMap(result), err
}

// withPatched returns patch with the value that wanted has at each finding, or with a mark that deletes what is there.
func withPatched(patch, declared, wanted any, all []compare.Finding) (any, error) {
	if slices.ContainsFunc(all, func(f compare.Finding) bool {
		return len(f.Path) == 0 || f.Path[0].FieldName == nil && f.Path[0].Key == nil
	}) {
		return patchedValue(patch, declared, wanted)
	}
	if all[0].Path[0].Key != nil {
		return withPatchedItems(fields.AsList(patch), fields.AsList(declared), fields.AsList(wanted), all)
	}
	content := copyOf(patch)
	for _, g := range groupByStep(all) {
		name := *g.Step.FieldName
		was, now := fields.AsMap(declared)[name], fields.AsMap(wanted)[name]
		var err error
		content[name], err = withPatched(content[name], was, now, g.Rest) // in a patch, a null deletes the field
		if err != nil {
			return nil, err
		}
	}
	return content, nil
}

func withPatchedItems(patch, declared, wanted []any, all []compare.Finding) (any, error) {
	inPatch, inDeclared, inWanted := fields.NewIndex(patch), fields.NewIndex(declared), fields.NewIndex(wanted)
	list := slices.Clone(patch)
	for _, g := range groupByStep(all) {
		was, now := lastItem(declared, inDeclared, g.Step), lastItem(wanted, inWanted, g.Step)
		key := map[string]any{}
		for _, part := range *g.Step.Key {
			if v := fields.AsMap(was)[part.Name]; v != nil {
				key[part.Name] = v
			}
		}
		i := len(list)
		if found := find(inPatch, g.Step); len(found) > 0 {
			i = found[len(found)-1]
		} else {
			list = append(list, key)
		}
		var err error
		switch ofWhole(g.Rest) {
		case compare.Removed:
			list[i] = with(key, "$patch", "delete")
		case compare.Added:
			list[i] = now
		default:
			list[i], err = withPatched(list[i], was, now, g.Rest)
			if err != nil {
				return nil, err
			}
		}
	}
	return list, nil
}

// patchedValue spells a value for a patch, which merges maps and replaces the rest.
func patchedValue(patch, declared, wanted any) (any, error) {
	if holdsVariable(patch) && !yamledit.Equal(patch, declared) {
		return nil, errVariable
	}
	if fields.AsMap(declared) == nil || fields.AsMap(wanted) == nil {
		return wanted, nil
	}
	content := copyOf(wanted)
	for key, old := range fields.AsMap(declared) {
		content[key], _ = patchedValue(nil, old, content[key])
	}
	return content, nil
}

// inNewPatch adds a patch that names the object as its own file does. It has no
// target, for which kustomize would check every object against every other.
func (o overlay) inNewPatch(w *workspace) (string, error) {
	if o.written == nil || o.hasNamesake {
		return "", errUnfit
	}
	return o.inNewMergePatch(w, nil, nameOf(o.written), fields.At[any](o.written, "metadata.namespace"))
}

// target selects the object by one of its names.
func (o overlay) target(name string) map[string]any {
	target := map[string]any{"kind": o.manifest.Kind, "name": regexp.QuoteMeta(name)}
	if o.hasNamesake {
		target["namespace"] = o.manifest.Namespace
	}
	return target
}

func (o overlay) inNewMergePatch(w *workspace, target map[string]any, name string, namespace any) (string, error) {
	patch, err := o.extended(map[string]any{
		"apiVersion": o.manifest.APIVersion, "kind": o.manifest.Kind,
		"metadata": with(map[string]any{"name": name}, "namespace", namespace),
	})
	if err != nil {
		return "", err
	}
	return o.addPatch(w, target, patch)
}

// inNewJSONPatch is for what kustomize cannot merge, such as a list in a custom resource.
func (o overlay) inNewJSONPatch(w *workspace, name string) (string, error) {
	var patch []any
	for _, op := range yamledit.Diff(o.declared, o.wanted) {
		patch = append(patch, with(map[string]any{"op": string(op.Kind), "path": fields.Pointer(op.Path...)},
			"value", op.Value))
	}
	return o.addPatch(w, o.target(name), patch)
}

func (o overlay) addPatch(w *workspace, target map[string]any, patch any) (string, error) {
	d, err := w.kustomization(o.path)
	if err != nil {
		return "", err
	}
	text, err := yamledit.Marshal(patch)
	if err != nil {
		return "", err
	}
	entry := map[string]any{"patch": inlinePatch(string(text))}
	if target != nil {
		entry["target"] = target
	}
	return d.set(with(d.Value(), "patches", append(slices.Clip(fields.AsList(d.Value()["patches"])), entry)))
}
