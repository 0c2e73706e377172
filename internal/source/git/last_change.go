package git

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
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

// maxHeaders is how much of a commit is read. Its message comes last.
const maxHeaders = 16 << 10

// readCommitTime returns the zero time if the commit cannot be read, as in a SHA-256 repository.
func (r *Repository) readCommitTime() time.Time {
	if r.Dir() == "" {
		return time.Time{}
	}
	storage := filesystem.NewStorage(osfs.New(r.Dir()), cache.NewObjectLRUDefault())
	commit, err := storage.EncodedObject(plumbing.CommitObject, plumbing.NewHash(r.Commit))
	if err != nil {
		return time.Time{}
	}
	content, err := commit.Reader()
	if err != nil {
		return time.Time{}
	}
	defer func() { _ = content.Close() }()
	headers, _ := io.ReadAll(io.LimitReader(content, maxHeaders))
	match := committerLine.FindSubmatch(headers)
	if match == nil {
		return time.Time{}
	}
	seconds, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return time.Unix(seconds, 0)
}
