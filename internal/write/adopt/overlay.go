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
		name := strings.TrimPrefix(c.manifest.Name, fields.AsString(d.Value()["namePrefix"]))
		o.names[0] = strings.TrimSuffix(name, fields.AsString(d.Value()["nameSuffix"]))
	}
	if written, _ := c.findWritten(w); written.content != nil {
		o.written, o.names = written.content, slices.Compact(append(o.names, nameOf(written.content)))
	}
	return o
}

// methods starts with the entries that the overlay already has, some of which kustomize applies after any patch.
func (o overlay) methods() []method {
	var merges, jsonPatches []method
	for _, name := range o.names {
		merges = append(merges, func(w *workspace) (string, error) {
			return o.inNewMergePatch(w, o.target(name), name, nil)
		})
		jsonPatches = append(jsonPatches, func(w *workspace) (string, error) { return o.inNewJSONPatch(w, name) })
	}
	return slices.Concat([]method{o.inEntry, o.inOwnPatch, o.inGenerator, o.inNewPatch}, merges, jsonPatches)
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
	declared, wanted := fields.NewFinder(o.declared), fields.NewFinder(o.wanted)
	for _, f := range o.findings {
		before, _ := declared.Lookup(f.Path)
		after, _ := wanted.Lookup(f.Path)
		key := "images"
		if f.Path.String() == ".spec.replicas" {
			key = "replicas"
		}
		if !isScalar(before) || !isScalar(after) || key == "images" && fields.LastName(f.Path) != "image" {
			continue
		}
		entries := fields.AsList(d.Value()[key])
		for i, item := range slices.Backward(entries) {
			entry := fields.AsMap(item)
			name := fields.AsString(entry["name"])
			if key == "images" {
				entry = withImage(entry, parseImage(fields.AsString(before)), parseImage(fields.AsString(after)))
			} else if name == o.manifest.Name || slices.Contains(o.names, name) {
				entry = with(entry, "count", after)
			}
			switch {
			case yamledit.Equal(entry, item):
			case len(o.findings) > 1:
				return "", errPartlyFit
			case holdsVariable(item):
				return "", errVariable
			default:
				return d.set(with(d.Value(), key, withItem(entries, i, entry)))
			}
		}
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
		(entry["newName"] != nil || parseImage(fields.AsString(entry["name"])).name != declared.name) {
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
