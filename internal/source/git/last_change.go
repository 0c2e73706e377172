package git

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// LastChange returns the latest that the content of any of these files can have changed, or the zero time if that
// is not known. Their paths have no links in them. A file counts as modified when the file system says, but
// no later than the commit that has it, since a fresh checkout writes every file.
func LastChange(files ...string) (last time.Time) {
	repositories := map[string]*Repository{}
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil {
			return time.Time{}
		}
		changed := info.ModTime()
		if root := FindCheckout(filepath.Dir(file)).dir; root != "" {
			if repositories[root] == nil {
				repositories[root] = Open(root)
			}
			r := repositories[root]
			rel, _ := filepath.Rel(root, file) // the root is above it
			if r.Commit != "" && !r.Modified([]string{filepath.ToSlash(rel)}) && r.committed().Before(changed) {
				changed = r.committed()
			}
		}
		if changed.IsZero() {
			return changed
		}
		if changed.After(last) {
			last = changed
		}
	}
	return last
}

var committerLine = regexp.MustCompile(`(?m)^committer .* (\d+) [-+]\d+$`)

// readCommitTime returns the zero time if the commit cannot be read.
func (r *Repository) readCommitTime() time.Time {
	match := committerLine.FindSubmatch(r.object(r.Commit, 0))
	if match == nil {
		return time.Time{}
	}
	seconds, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return time.Unix(seconds, 0)
}
