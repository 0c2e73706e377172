package files

import (
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kustomize/api/konfig"
)

// File is a file of a view.
type File struct {
	// In and Path say which real file it stands for.
	In   *Inputs
	Path string
	// Data, if not nil, replaces that file's content.
	Data []byte
}

// NewView returns Inputs over a tree that is not on disk: it holds these files,
// by their paths in it, and the folders that those imply. Sources name the real
// files. Each read is recorded by the file's own Inputs, not by the view.
func NewView(files map[string]File) *Inputs {
	root := string(filepath.Separator) + "view"
	v := &view{files: map[string]File{}, folders: map[string][]fs.DirEntry{root: nil}}
	for _, rel := range slices.Sorted(maps.Keys(files)) {
		if file := filepath.Join(root, filepath.FromSlash(rel)); file != root && isWithin(file, root) {
			v.files[file] = files[rel]
			v.list(file, false)
		}
	}
	for _, entries := range v.folders {
		slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	}
	source := func(rel string) string {
		if f, ok := v.files[filepath.Join(root, filepath.FromSlash(rel))]; ok {
			return f.In.source(f.Path)
		}
		return path.Clean(rel)
	}
	return &Inputs{root: root, source: source, view: v, record: newRecord()}
}

// view is a tree of files under a made-up root. It is never modified once built.
type view struct {
	files   map[string]File
	folders map[string][]fs.DirEntry
}

// list adds an entry to its folder, and that folder to the one above if it is new.
func (v *view) list(path string, isDir bool) {
	dir := filepath.Dir(path)
	entries, known := v.folders[dir]
	v.folders[dir] = append(entries, fs.FileInfoToDirEntry(viewInfo{filepath.Base(path), isDir}))
	if !known {
		v.list(dir, true)
	}
}

func (v *view) lookUp(path string) target {
	path = filepath.Clean(path)
	_, isDir := v.folders[path]
	if _, isFile := v.files[path]; isFile || isDir {
		return target{path, isDir}
	}
	return target{}
}

func (v *view) stat(path string) (fs.FileInfo, error) {
	if found := v.lookUp(path); found.resolved != "" {
		return viewInfo{filepath.Base(path), found.isDir}, nil
	}
	return nil, fs.ErrNotExist
}

func (v *view) readFile(path string) ([]byte, error) {
	switch f, ok := v.files[path]; {
	case !ok:
		return nil, errIrregular
	case f.Data != nil:
		return f.Data, nil
	default:
		return f.In.ReadFile(f.Path)
	}
}

// onDisk returns the real file that has the content of path, or "". A folder stands for that of its kustomization.
func (v *view) onDisk(path string) string {
	if _, isDir := v.folders[path]; isDir {
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			if file := v.onDisk(filepath.Join(path, name)); file != "" {
				return filepath.Dir(file)
			}
		}
	}
	if f, ok := v.files[path]; ok && f.Data == nil {
		return f.In.onDisk(f.Path)
	}
	return ""
}

type viewInfo struct {
	name  string
	isDir bool
}

func (i viewInfo) Name() string     { return i.name }
func (i viewInfo) IsDir() bool      { return i.isDir }
func (viewInfo) Size() int64        { return 0 }
func (viewInfo) ModTime() time.Time { return time.Time{} }
func (viewInfo) Sys() any           { return nil }

func (i viewInfo) Mode() fs.FileMode {
	if i.isDir {
		return fs.ModeDir | 0o555
	}
	return 0o444
}
