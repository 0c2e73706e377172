package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// record holds the files, listings and paths that were read, so that a later change
// can be detected. All its paths have their links resolved, except the keys of lookups.
type record struct {
	lookups  map[string]target
	files    map[string]version
	listings map[string]string // the names and types in each folder
	// expires, if set, is when the record counts as changed whatever the files are.
	expires time.Time
}

func newRecord() record {
	return record{lookups: map[string]target{}, files: map[string]version{}, listings: map[string]string{}}
}

// target is where a path leads. It is zero for nowhere.
type target struct {
	resolved string
	isDir    bool
}

func targetOf(path string) target {
	resolved, info, err := resolve(path)
	if err != nil {
		return target{}
	}
	return target{resolved, info.IsDir()}
}

func resolve(path string) (string, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", nil, err
	}
	resolved, err := filepath.EvalSymlinks(path)
	return resolved, info, err
}

func (in *Inputs) lookUp(path string) target {
	if in.view != nil {
		return in.view.lookUp(path)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, known := in.lookups[path]; !known {
		in.lookups[path] = targetOf(path)
	}
	return in.lookups[path]
}

func (in *Inputs) stat(path string) (fs.FileInfo, error) {
	if in.view != nil {
		return in.view.stat(path)
	}
	return os.Stat(path)
}

func (in *Inputs) readDir(resolved string) ([]fs.DirEntry, error) {
	if in.view != nil {
		return slices.Clone(in.view.folders[resolved]), nil
	}
	entries, err := os.ReadDir(resolved)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.listings[resolved] = listingOf(entries)
	return entries, err
}

func listingOf(entries []fs.DirEntry) string {
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString(fs.FormatDirEntry(entry) + "\n")
	}
	return text.String()
}

func (in *Inputs) readFile(resolved string) ([]byte, error) {
	if in.view != nil {
		return in.view.readFile(resolved)
	}
	if data, ok := in.overlay[resolved]; ok {
		return data, nil
	}
	data, v, err := readVersion(resolved)
	in.addFile(resolved, v)
	return data, err
}

// addFile keeps the first version of a file that is read twice, so that a write between the reads counts as a change.
func (in *Inputs) addFile(resolved string, v version) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if _, known := in.files[resolved]; !known {
		in.files[resolved] = v
	}
}

func (in *Inputs) versionOf(resolved string) version {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.files[resolved]
}
