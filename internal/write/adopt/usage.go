package adopt

import (
	"bytes"
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/manifest"
)

// usage is which files of a repository name which others. It is read from their text: nothing is built.
type usage struct {
	root  string
	uses  []use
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
	"resources", "bases", "components", "crds", "patchesStrategicMerge", "path", "files", "envs", "env", "generators", "transformers",
}

func readUsage(root string) (*usage, error) {
	u := &usage{root: root, byTarget: map[string][]use{}}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == root:
			return err
		case err != nil: // what the user cannot read is no part of their repository
		case entry.IsDir() && path != root && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			if target, err := filepath.EvalSymlinks(path); err == nil && isInside(root, target) && !isInside(target, path) {
				u.links = append(u.links, use{from: path, to: target})
			}
		case entry.Type().IsRegular():
			u.readFile(path)
		}
		return nil
	})
	return u, err
}

func (u *usage) readFile(path string) {
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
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
		group, _, _ := strings.Cut(asText(d.Value()["apiVersion"]), "/")
		switch kind := asText(d.Value()["kind"]) + "." + group; {
		case kind == "Kustomization.kustomize.toolkit.fluxcd.io", kind == "Application.argoproj.io":
			u.readController(path, byController, fields.AsMap(d.Value()["spec"]))
		case kind == "ApplicationSet.argoproj.io":
			u.readController(path, byApplicationSet,
				fields.AsMap(fields.AsMap(fields.AsMap(d.Value()["spec"])["template"])["spec"]))
		case kind == "ArtifactGenerator.source.extensions.fluxcd.io":
			u.readArtifactGenerator(path, d.Value())
		case isKustomization:
			references.Walk(nil, d.Value(), func(at []string, leaf any) {
				if len(at) > 0 && slices.Contains(pathFields, at[len(at)-1]) {
					key, name, _ := strings.Cut(asText(leaf), "=")
					u.add(path, byKustomization, filepath.Dir(path), cmp.Or(name, key))
				}
			})
		}
	}
}

func (u *usage) readController(file string, kind useKind, spec map[string]any) {
	for _, source := range append([]any{spec, spec["source"]}, fields.AsList(spec["sources"])...) {
		// Every repository has a top, so that says nothing of which one is meant.
		if name := asText(fields.AsMap(source)["path"]); filepath.Join(u.root, name) != u.root {
			u.add(file, kind, u.root, name)
		}
	}
}

// readArtifactGenerator takes each copy, such as @repo/apps/base/**, to use the whole folder in which its glob starts.
func (u *usage) readArtifactGenerator(file string, content map[string]any) {
	references.Walk(nil, content["spec"], func(at []string, leaf any) {
		if !slices.Equal(at, []string{"artifacts", "copy", "from"}) {
			return
		}
		_, name, _ := strings.Cut(asText(leaf), "/")
		if glob := strings.IndexAny(name, "*?[{"); glob >= 0 {
			name = filepath.Dir(name[:glob])
		}
		if folder, err := filepath.EvalSymlinks(filepath.Join(u.root, name)); err == nil && folder != u.root {
			u.record(use{file, folder, byController})
		}
	})
}

func (u *usage) add(from string, kind useKind, dir, name string) {
	target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
	if err != nil || name == "" {
		return
	}
	u.record(use{from, entryOf(target), kind})
}

func (u *usage) record(found use) {
	if !slices.Contains(u.byTarget[found.to], found) {
		u.uses, u.byTarget[found.to] = append(u.uses, found), append(u.byTarget[found.to], found)
	}
}

// entryOf returns a folder's kustomization, if it has one, and otherwise the path itself.
func entryOf(path string) string { return cmp.Or(kustomizationIn(path), path) }

// usersOf returns the uses of a path, and of the folders above it that are read whole.
func (u *usage) usersOf(path string) (users []use) {
	for ; isInside(u.root, path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		users = append(users, u.byTarget[path]...)
	}
	return users
}

// reach is a set of files, and of folders with all that is in them.
type reach map[string]bool

func (r reach) has(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if r[path] {
			return true
		}
	}
	return false
}

// follow adds a path to r, with all that it uses.
func (u *usage) follow(r reach, path string) {
	r[path] = true
	for grew := true; grew; {
		grew = false
		for _, each := range u.uses {
			if !r[each.to] && r.has(each.from) {
				r[each.to], grew = true, true
			}
		}
	}
}
