package files

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/driftd/driftd/pkg/manifest"
)

// reads records what the file system answered during a build, to tell later
// whether building again could give another result. Only the keys of lookups
// may have links in them.
type reads struct {
	substitutes
	// lookups has each path that was asked for, and where it led: "" for nowhere.
	lookups  map[string]string
	files    map[string]version
	listings map[string][]fs.DirEntry
	isDir    map[string]bool
	// interrupted is set if the build was given up, so the record is incomplete.
	interrupted bool
}

// substitutes is what is read in place of the disk.
type substitutes struct {
	overlay map[string][]byte // see Options.Overlay
	view    *view
}

// onDisk returns the real file or folder for a resolved path, or "".
func (s substitutes) onDisk(resolved string) string {
	if s.view != nil {
		return s.view.onDisk(resolved)
	}
	return resolved
}

func newReads(s substitutes) reads {
	return reads{
		substitutes: s,
		lookups:     map[string]string{},
		files:       map[string]version{},
		listings:    map[string][]fs.DirEntry{},
		isDir:       map[string]bool{},
	}
}

// lookUp resolves the links in path. It returns "" if nothing is there.
func (r *reads) lookUp(path string) (resolved string, isDir bool) {
	if resolved, known := r.lookups[path]; known {
		return resolved, r.isDir[resolved]
	}
	if r.view != nil {
		resolved, isDir = r.view.lookUp(path)
	} else {
		resolved, isDir = realPath(path)
	}
	r.lookups[path], r.isDir[resolved] = resolved, isDir
	return resolved, isDir
}

func realPath(path string) (resolved string, isDir bool) {
	resolved, info, err := resolve(path)
	if err != nil {
		return "", false
	}
	return resolved, info.IsDir()
}

func (r *reads) readFile(resolved string) ([]byte, *manifest.Error) {
	if r.view != nil {
		return r.view.readFile(resolved)
	}
	if data, ok := r.overlay[resolved]; ok {
		return data, nil
	}
	data, v, err := readFile(resolved)
	r.addFile(resolved, v)
	return data, err
}

func (r *reads) readDir(resolved string) ([]fs.DirEntry, error) {
	if r.view != nil {
		return slices.Clone(r.view.folders[resolved]), nil
	}
	entries, err := os.ReadDir(resolved)
	r.listings[resolved] = slices.Clone(entries)
	return entries, err
}

func (r *reads) stat(path string) (fs.FileInfo, error) {
	if r.view == nil {
		return os.Stat(path)
	}
	if resolved, isDir := r.view.lookUp(path); resolved != "" {
		return viewInfo{filepath.Base(path), isDir}, nil
	}
	return nil, fs.ErrNotExist
}

// addFile keeps the first version of a file that is read twice, so that a write between the reads counts as a change.
func (r *reads) addFile(resolved string, v version) {
	if _, known := r.files[resolved]; !known {
		r.files[resolved] = v
	}
}

func (r *reads) add(other *reads) {
	maps.Copy(r.lookups, other.lookups)
	maps.Copy(r.isDir, other.isDir)
	for path, v := range other.files {
		r.addFile(path, v)
	}
	r.interrupted = r.interrupted || other.interrupted
}

// change grades a difference by how much it looks like a write that is half done.
type change int

const (
	noChange change = iota
	modified
	shrunk // a file is shorter, or gone
	emptied
)

// change compares the record with the file system as it is now.
func (r *reads) change() change {
	if r.interrupted {
		return modified
	}
	if r.view != nil {
		return noChange
	}
	worst := noChange
	for path, old := range r.lookups {
		if resolved, isDir := realPath(path); resolved != old || isDir != r.isDir[old] {
			worst = modified
		}
	}
	for dir, old := range r.listings {
		entries, _ := os.ReadDir(dir) // a folder that cannot be listed was recorded as empty
		if !slices.EqualFunc(entries, old, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() && a.Type() == b.Type() }) {
			worst = modified
		}
	}
	for path, old := range r.files {
		if old.unchanged(path) {
			continue
		}
		switch _, v, err := readFile(path); { // a file that cannot be read has the zero version
		case v.sum == old.sum:
			r.files[path] = v
		case err == nil && v.stamp.size == 0:
			worst = emptied
		case v.stamp.size < old.stamp.size:
			worst = max(worst, shrunk)
		default:
			worst = max(worst, modified)
		}
	}
	return worst
}

func (r *reads) size() (total int64) {
	for _, v := range r.files {
		total += v.stamp.size
	}
	return total
}

func (r *reads) emptiedSince(old *reads) bool {
	for path, v := range r.files {
		if v.stamp.size == 0 && old.files[path].stamp.size > 0 {
			return true
		}
	}
	return false
}

// relativeSlash returns the path of file from dir, with forward slashes.
func relativeSlash(dir, file string) string {
	if rel, err := filepath.Rel(dir, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}
