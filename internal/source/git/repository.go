package git

import (
	"bytes"
	"compress/zlib"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
)

// Repository is what git knows of one folder. It is safe for concurrent use, and reads each thing at most once.
type Repository struct {
	// Commit is "" if none is checked out. Branch is "" for a detached HEAD.
	Commit, Branch string

	// refs is the zero value unless the folder is itself the root of a checkout.
	refs      refs
	index     func() *index
	committed func() time.Time
}

// Open reads a folder, which may be in no checkout or not exist.
func Open(dir string) *Repository {
	r := &Repository{index: func() *index { return nil }}
	r.committed = sync.OnceValue(r.readCommitTime)
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return r
	}
	checkout := FindCheckout(resolved)
	r.Commit = checkout.Revision
	if _, err := os.Stat(filepath.Join(resolved, ".git")); err != nil {
		return r // the refs of a checkout around it say nothing of this folder
	}
	r.refs = newRefs(gitDirOf(resolved))
	if branch, ok := strings.CutPrefix(r.refs.read("HEAD"), "ref: refs/heads/"); ok {
		r.Branch = branch
	}
	r.index = sync.OnceValue(func() *index { return readIndex(r.refs.own, resolved, len(r.Commit)/2) })
	return r
}

// Dir returns the git folder that all worktrees share, or "".
func (r *Repository) Dir() string { return r.refs.common }

func (r *Repository) read(name string) string {
	if r.Dir() == "" {
		return ""
	}
	return readTrimmed(filepath.Join(r.Dir(), name))
}

var remoteSection = regexp.MustCompile(`(?i)^\[remote "([^"]+)"\]`)

// Remote is a section of the repository's configuration.
type Remote struct{ Name, URL string }

// Remotes returns an element for each URL of each remote.
func (r *Repository) Remotes() (remotes []Remote) {
	var section []string
	for line := range strings.Lines(r.read("config")) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, "=")
		if strings.HasPrefix(line, "[") {
			section = remoteSection.FindStringSubmatch(line)
		} else if section != nil && strings.EqualFold(strings.TrimSpace(key), "url") {
			remotes = append(remotes, Remote{section[1], strings.Trim(value, "\t \"")})
		}
	}
	return remotes
}

// Resolve returns the commits that a name has as a branch, as a tag and as a remote's branch.
func (r *Repository) Resolve(name string) (commits []string) {
	candidates := []string{"refs/heads/" + name, "refs/tags/" + name}
	for _, remote := range r.Remotes() {
		candidates = append(candidates, "refs/remotes/"+remote.Name+"/"+name)
	}
	for _, ref := range candidates {
		if hash := r.refs.resolve(ref); hash != "" {
			commits = append(commits, r.peel(hash))
		}
	}
	return commits
}

var fetchedName = regexp.MustCompile(`^[0-9a-f]+\t[^\t]*\t(?:branch|tag) '([^\n]+)' of [^\n]*$`)

// Fetched returns the branch or tag that the last fetch was for, which is all that names git-sync's
// checkout. It is "" if the fetch named none or several. While a fetch runs, nothing is known.
func (r *Repository) Fetched() (name string, known bool) {
	text := r.read("FETCH_HEAD")
	if match := fetchedName.FindStringSubmatch(text); match != nil {
		return match[1], true
	}
	return "", text != ""
}

var tagObject = regexp.MustCompile(`^tag \d+\x00object ([0-9a-f]+)`)

// peel returns the commit of an annotated tag that is stored unpacked. Any other hash stays as it is.
func (r *Repository) peel(hash string) string {
	stored, err := manifest.ReadRegularFile(filepath.Join(r.Dir(), "objects", hash[:2], hash[2:]))
	if err != nil {
		return hash
	}
	unpacked, err := zlib.NewReader(bytes.NewReader(stored))
	if err != nil {
		return hash
	}
	start, _ := io.ReadAll(io.LimitReader(unpacked, 128))
	if match := tagObject.FindSubmatch(start); match != nil {
		return string(match[1])
	}
	return hash
}
