package manifest

import (
	"bytes"
	"path/filepath"
)

// build is what a kustomization was made from.
type build struct {
	dir       string // with no links in it, like every path here but the keys of lookups
	component bool

	// lookups has each path that kustomize asked for, and where it led: "" for nowhere.
	lookups map[string]string
	files   map[string]version
	// bases has the folders that it includes, at any depth. Those that bring
	// resources are true; components and transformers are false.
	bases map[string]bool
}

// lookUp resolves the links in path, and remembers the answer.
func (b *build) lookUp(path string) string {
	b.lookups[path] = realPath(path)
	return b.lookups[path]
}

func realPath(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	return resolved
}

// holds reports whether building again would give the same result.
func (b *build) holds() bool {
	for path, resolved := range b.lookups {
		if realPath(path) != resolved {
			return false
		}
	}
	var buffer bytes.Buffer
	for path, old := range b.files {
		if old.holds(path) {
			continue
		}
		v, _ := readFile(path, &buffer) // a file that cannot be read has the zero version
		if v.sum != old.sum {
			return false
		}
		b.files[path] = v
	}
	return true
}

func (b *build) includes(other *build) bool {
	_, ok := b.bases[other.dir]
	return ok
}

func (b *build) sharesBase(other *build) bool {
	for dir, resources := range b.bases {
		if resources && other.bases[dir] {
			return true
		}
	}
	return false
}

func (b *build) addBases(from *build) {
	for dir, resources := range from.bases {
		b.bases[dir] = b.bases[dir] || resources
	}
}

func (b *build) size() (total int64) {
	for _, v := range b.files {
		total += v.stamp.size
	}
	return total
}

func (b *build) emptiedSince(old *build) bool {
	for path, v := range b.files {
		if v.stamp.size == 0 && old.files[path].stamp.size > 0 {
			return true
		}
	}
	return false
}
