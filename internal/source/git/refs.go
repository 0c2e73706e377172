package git

import (
	"path/filepath"
	"strings"
	"sync"
)

// refs reads the references of one worktree, in either of git's formats. The zero value has none.
type refs struct {
	// own is the worktree's git folder, and common is the one that all worktrees share.
	own, common string
	// packed has the references that are no files of their own.
	packed func() map[string]string
}

// reftableHead is what the file HEAD says if the real one is in a reftable.
const reftableHead = "ref: refs/heads/.invalid"

func newRefs(gitDir string) refs {
	r := refs{own: gitDir, common: relativeTo(gitDir, readTrimmed(filepath.Join(gitDir, "commondir")))}
	r.packed = sync.OnceValue(func() map[string]string {
		all := readPackedRefs(r.common)
		readReftables(r.common, all)
		if r.own != r.common {
			readReftables(r.own, all)
		}
		return all
	})
	return r
}

// read returns a hash, "ref: NAME" or "".
func (r refs) read(name string) string {
	if r.own == "" || !filepath.IsLocal(name) {
		return ""
	}
	dir := r.common
	if name == "HEAD" {
		dir = r.own
	}
	if value := readTrimmed(filepath.Join(dir, name)); value != "" && value != reftableHead {
		return value
	}
	return r.packed()[name]
}

// resolve returns the hash that a reference leads to, or "".
func (r refs) resolve(name string) string {
	const maxIndirections = 5
	for range maxIndirections {
		value := r.read(name)
		if commitHash.MatchString(value) {
			return strings.Clone(value) // it may be a part of all the packed references
		}
		target, symbolic := strings.CutPrefix(value, "ref: ")
		if !symbolic {
			break
		}
		name = target
	}
	return ""
}

// readPackedRefs maps each reference to its commit, also if it is an annotated tag.
func readPackedRefs(gitDir string) map[string]string {
	all, last := map[string]string{}, ""
	for line := range strings.Lines(readTrimmed(filepath.Join(gitDir, "packed-refs"))) {
		line = strings.TrimSpace(line)
		if commit, peeled := strings.CutPrefix(line, "^"); peeled {
			all[last] = commit
		} else if hash, name, ok := strings.Cut(line, " "); ok {
			all[name], last = hash, name
		}
	}
	return all
}
