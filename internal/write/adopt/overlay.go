package adopt

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
)

// overlay writes a change in a kustomization file, or in one of its patches.
type overlay struct {
	*change
	path string
	// written is the object in its own file, or nil.
	written map[string]any
	// names is what the object may be called when this overlay's patches run: its built
	// name less this overlay's prefix and suffix, and its name in its file.
	names []string
}

func (c *change) newOverlay(w *workspace, path string) overlay {
	o := overlay{change: c, path: path, names: []string{c.manifest.Name}}
	if d, err := w.kustomization(path); err == nil {
		name := strings.TrimPrefix(c.manifest.Name, asText(d.Value()["namePrefix"]))
		o.names[0] = strings.TrimSuffix(name, asText(d.Value()["nameSuffix"]))
	}
	if written, _ := c.findWritten(w); written.content != nil {
		o.written, o.names = written.content, slices.Compact(append(o.names, nameOf(written.content)))
	}
	return o
}

// methods starts with the entries that the overlay already has, some of which kustomize applies after any patch.
func (o overlay) methods() []method {
	methods := []method{o.inEntry, o.inOwnPatch, o.inGenerator, o.inNewPatch}
	for _, write := range []func(*workspace, string) (string, error){o.inNewTargetedPatch, o.inNewJSONPatch} {
		for _, name := range o.names {
			methods = append(methods, func(w *workspace) (string, error) { return write(w, name) })
		}
	}
	return methods
}

// ownFile returns the path, with no links in it, of a file that the overlay names, if that is in the overlay's folder.
func (o overlay) ownFile(name string) (string, bool) {
	dir := filepath.Dir(o.path)
	path, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	return path, err == nil && path != dir && isInside(dir, path)
}

// inEntry edits the entry of `replicas` or `images` that sets the value.
func (o overlay) inEntry(w *workspace) (string, error) {
	d, err := w.kustomization(o.path)
	if err != nil {
		return "", err
	}
	ops := yamledit.Diff(o.declared, o.wanted)
	if len(ops) != 1 || ops[0].Kind != yamledit.Replace {
		return "", errUnfit
	}
	path, key := o.findings[0].Path, "images"
	if path.String() == ".spec.replicas" {
		key = "replicas"
	} else if !strings.HasSuffix(path.String(), ".image") {
		return "", errUnfit
	}
	entries := fields.AsList(d.Value()[key])
	for i, item := range slices.Backward(entries) {
		entry := fields.AsMap(item)
		if key == "images" {
			declared, _ := fields.Lookup(o.declared, path)
			entry = withImage(entry, parseImage(asText(declared)), parseImage(asText(ops[0].Value)))
		} else if slices.Contains(append([]string{o.manifest.Name}, o.names...), asText(entry["name"])) {
			entry = with(entry, "count", ops[0].Value)
		}
		if yamledit.Equal(entry, item) {
			continue
		}
		if holdsVariable(item) {
			return "", errVariable
		}
		return d.set(with(d.Value(), key, withItem(entries, i, entry)))
	}
	return "", errUnfit
}

type image struct{ name, tag, digest string }

func parseImage(reference string) (i image) {
	i.name, i.digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndexByte(i.name, ':'); colon > strings.LastIndexByte(i.name, '/') {
		i.name, i.tag = i.name[:colon], i.name[colon+1:]
	}
	return i
}

// withImage returns an entry of `images` that gives wanted, if the entry is the one that gave declared.
func withImage(entry map[string]any, declared, wanted image) map[string]any {
	if entry["newName"] != declared.name &&
		(entry["newName"] != nil || parseImage(asText(entry["name"])).name != declared.name) {
		return entry
	}
	if wanted.name != declared.name {
		entry = with(entry, "newName", wanted.name)
	}
	if wanted.tag != declared.tag || wanted.digest != declared.digest {
		for key, value := range map[string]string{"newTag": wanted.tag, "digest": wanted.digest} {
			entry = with(entry, key, value)
			if value == "" {
				delete(entry, key)
			}
		}
	}
	return entry
}

func holdsVariable(v any) bool {
	for _, child := range fields.AsMap(v) {
		if holdsVariable(child) {
			return true
		}
	}
	return strings.Contains(asText(v), "${") || slices.ContainsFunc(fields.AsList(v), holdsVariable)
}
