package adopt

import (
	"bytes"
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/internal/source/kustomize"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/manifest"
)

// repository is which files of a checkout name which others. It is read from their text: nothing is built.
type repository struct {
	root string
	// own is the files, and the folders with all that is in them, that the given paths deploy.
	own   map[string]bool
	links []use
	// byTarget has the uses of each file or folder.
	byTarget map[string][]use
}

// use is one file's reference to a path with no links in it. A folder's kustomization stands for the folder.
type use struct {
	from, to string
	kind     useKind
}

type useKind int

const (
	byKustomization useKind = iota
	// byController is a Flux Kustomization or ArtifactGenerator, or an Argo CD Application.
	byController
	// byApplicationSet may deploy one folder to many clusters.
	byApplicationSet
)

// pathFields are the fields of a kustomization that hold paths.
var pathFields = []string{
	"resources", "bases", "components", "crds", "patchesStrategicMerge",
	"path", "files", "envs", "env", "generators", "transformers",
}

func readRepository(root string) (*repository, error) {
	r := &repository{root: root, own: map[string]bool{}, byTarget: map[string][]use{}}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == root:
			return err
		case err != nil: // what the user cannot read is no part of their repository
		case entry.IsDir() && path != root && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := filepath.EvalSymlinks(path)
			if err == nil && isInside(root, target) && !isInside(target, path) {
				r.links = append(r.links, use{from: path, to: target})
			}
		case entry.Type().IsRegular():
			r.readFile(path)
		}
		return nil
	})
	return r, err
}

func (r *repository) readFile(path string) {
	isKustomization := kustomize.IsFileName(filepath.Base(path))
	if !isKustomization && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
		return
	}
	data, _ := manifest.ReadRegularFile(path) // what cannot be read deploys nothing
	if !isKustomization && !bytes.Contains(data, []byte(".fluxcd.io/v")) &&
		!bytes.Contains(data, []byte("argoproj.io/v")) {
		return
	}
	file, err := yamledit.Open(data)
	if err != nil {
		return
	}
	for _, d := range file.Documents {
		group, _, _ := strings.Cut(fields.AsString(d.Value()["apiVersion"]), "/")
		switch kind := fields.AsString(d.Value()["kind"]) + "." + group; {
		case kind == "Kustomization.kustomize.toolkit.fluxcd.io", kind == "Application.argoproj.io":
			r.readController(path, byController, fields.AsMap(d.Value()["spec"]))
		case kind == "ApplicationSet.argoproj.io":
			r.readController(path, byApplicationSet, fields.At[map[string]any](d.Value(), "spec.template.spec"))
		case kind == "ArtifactGenerator.source.extensions.fluxcd.io":
			r.readArtifactGenerator(path, d.Value())
		case isKustomization:
			references.Walk(nil, d.Value(), func(at []string, leaf any) {
				if len(at) > 0 && slices.Contains(pathFields, at[len(at)-1]) {
					key, name, _ := strings.Cut(fields.AsString(leaf), "=")
					r.add(path, byKustomization, filepath.Dir(path), cmp.Or(name, key))
				}
			})
		}
	}
}

func (r *repository) readController(file string, kind useKind, spec map[string]any) {
	for _, source := range append([]any{spec, spec["source"]}, fields.AsList(spec["sources"])...) {
		// Every repository has a top, so that says nothing of which one is meant.
		if name := fields.AsString(fields.AsMap(source)["path"]); filepath.Join(r.root, name) != r.root {
			r.add(file, kind, r.root, name)
		}
	}
}

// readArtifactGenerator takes each copy, such as @repo/apps/base/**, to use the whole folder in which its glob starts.
func (r *repository) readArtifactGenerator(file string, content map[string]any) {
	references.Walk(nil, content["spec"], func(at []string, leaf any) {
		if !slices.Equal(at, []string{"artifacts", "copy", "from"}) {
			return
		}
		_, name, _ := strings.Cut(fields.AsString(leaf), "/")
		if glob := strings.IndexAny(name, "*?[{"); glob >= 0 {
			name = filepath.Dir(name[:glob])
		}
		if folder, err := filepath.EvalSymlinks(filepath.Join(r.root, name)); err == nil && folder != r.root {
			r.byTarget[folder] = append(r.byTarget[folder], use{file, folder, byController})
		}
	})
}

func (r *repository) add(from string, kind useKind, dir, name string) {
	if target, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil && name != "" {
		to := entryOf(target)
		r.byTarget[to] = append(r.byTarget[to], use{from, to, kind})
	}
}

// entryOf returns a folder's kustomization, if it has one, and otherwise the path itself.
func entryOf(path string) string { return cmp.Or(kustomizationIn(path), path) }

// usersOf returns the uses of a path, and of the folders above it that are read whole.
func (r *repository) usersOf(path string) (users []use) {
	for ; isInside(r.root, path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		users = append(users, r.byTarget[path]...)
	}
	return users
}

func (r *repository) owns(path string) bool {
	return path != filepath.Dir(path) && (r.own[path] || r.owns(filepath.Dir(path)))
}

// addUsed adds to r.own all that is used by what it has.
func (r *repository) addUsed() {
	for size := -1; len(r.own) > size; {
		size = len(r.own)
		for target, uses := range r.byTarget {
			if !r.own[target] && slices.ContainsFunc(uses, func(u use) bool { return r.owns(u.from) }) {
				r.own[target] = true
			}
		}
	}
}
