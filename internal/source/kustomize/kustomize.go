// Package kustomize builds kustomizations as `kubectl kustomize` does, and tells where each object is declared.
//
// Load reads the kustomization files, and finds what is missing or cannot be built. Build runs kustomize in
// a worker process, which reads only through the caller's FS, and can neither fetch nor run anything.
package kustomize

import (
	"io/fs"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/manifest"
)

// FS is all that a build can read. Its paths are absolute.
type FS interface {
	// LookUp resolves the links in path. It returns "" if nothing is there, and an error if the path is off limits.
	LookUp(path string) (resolved string, isDir bool, err error)
	// ReadFile takes a resolved path.
	ReadFile(resolved string) ([]byte, error)
	// OnDisk returns the real file or folder that a resolved path stands for, or "".
	OnDisk(resolved string) string
}

// Options says what to build.
type Options struct {
	FS FS
	// Dir has no links in it.
	Dir string
	// Name turns a path into a [manifest.Source.File].
	Name func(path string) string
	// Command is the path to suggest for kubectl kustomize.
	Command string
	Tools   *knowntools.Table
	// Edit, if set, changes the kustomization of Dir in memory. It gets an empty one if Dir has none.
	Edit func(*types.Kustomization) error
	// AnyFile lets a kustomization list files outside its own folder.
	AnyFile bool
	// Lenient drops the unknown keys of the kustomization of Dir, as Flux does.
	Lenient bool
	// Sent takes hooks for the ordinary objects that they are to Flux, as manifest.Parser.Sent does.
	Sent bool
}

// Kustomization is a folder's kustomization, with all those that it includes.
type Kustomization struct {
	// Bases has the folders that it includes, at any depth, with no links in them.
	// Those that bring resources are true; components and transformers are false.
	Bases map[string]bool
	// Cyclic is set if some of them include each other.
	Cyclic bool

	options Options
	top     *folder
	folders map[string]*folder // by resolved path
	err     *manifest.Error    // the first that Load found
}

// folder is one kustomization file.
type folder struct {
	dir string // with no links in it
	// listed is the file's path as kustomizations lead to it, which is the name that users know.
	listed   string
	resolved string // "" if the folder has no kustomization
	text     string
	spec     types.Kustomization
}

// IsFileName reports whether a file of that name makes its folder a kustomization.
func IsFileName(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), name)
}

// Load reads a kustomization and those that it includes. Build reports any error that it finds.
func Load(o Options) *Kustomization {
	k := &Kustomization{Bases: map[string]bool{}, options: o, folders: map[string]*folder{}}
	k.top = k.visit(o.Dir, o.Dir, nil)
	return k
}

// IsComponent reports whether the kustomization is meant only to be part of others.
func (k *Kustomization) IsComponent() bool { return k.top.spec.Kind == types.ComponentKind }

// Failed reports whether Load found an error, so that Bases may lack some.
func (k *Kustomization) Failed() bool { return k.err != nil }

// visit reads the kustomization in dir, unless it is known. It goes on after an
// error, so that Bases is complete. parents has the folders that lead to dir.
func (k *Kustomization) visit(dir, listed string, parents []*folder) *folder {
	if f := k.folders[dir]; f != nil {
		return f
	}
	f := &folder{dir: dir, listed: filepath.Join(listed, konfig.DefaultKustomizationFileName())}
	k.folders[dir] = f
	if err := k.read(f); err != nil {
		k.fail(f, err)
		return f
	}
	k.fail(f, k.checkReferences(f, append(slices.Clip(parents), f)))
	return f
}

func (k *Kustomization) fail(f *folder, err *manifest.Error) {
	if k.err == nil && err != nil {
		k.err = err.In(k.options.Name(f.listed))
	}
}

// read fills in a folder's kustomization. If a base has none or several, kustomize will say so.
func (k *Kustomization) read(f *folder) *manifest.Error {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		resolved, _, err := k.options.FS.LookUp(filepath.Join(f.dir, name))
		if err != nil {
			return manifest.Unreadable(err)
		}
		if resolved != "" && f.resolved == "" {
			f.resolved, f.listed = resolved, filepath.Join(filepath.Dir(f.listed), name)
		}
	}
	if f.resolved != "" {
		if err := k.parse(f); err != nil {
			return err
		}
	}
	switch isTop := f.dir == k.options.Dir; {
	case isTop && k.options.Edit != nil:
		if err := k.options.Edit(&f.spec); err != nil {
			return failed(0, "%w", err)
		}
	case isTop && f.resolved == "":
		return manifest.Unreadable(fs.ErrNotExist)
	case f.resolved != "" && f.spec.CheckEmpty() != nil:
		return failed(0, "the kustomization is empty")
	}
	return nil
}

func (k *Kustomization) parse(f *folder) *manifest.Error {
	text, err := k.readText(f.resolved)
	if err == nil {
		_, err = manifest.ParseYAML("", []byte(text)) // it bounds aliases, and its errors quote nothing
	}
	if err != nil {
		return locate(err, "")
	}
	f.text = text
	if k.options.Lenient && f.dir == k.options.Dir {
		err = yaml.Unmarshal([]byte(text), &f.spec)
	} else {
		err = f.spec.Unmarshal([]byte(text))
	}
	if err != nil {
		return failed(0, "%s", explain(err))
	}
	f.spec.FixKustomization()
	return nil
}

func (k *Kustomization) readText(resolved string) (string, error) {
	data, err := k.options.FS.ReadFile(resolved)
	if err != nil {
		return "", err
	}
	return manifest.Text("", data)
}

// join returns the path that an entry of the kustomization in dir stands for.
func join(dir, entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	return filepath.Join(dir, entry)
}
