package repository

import (
	"bytes"
	"compress/zlib"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/pkg/manifest"
)

// gitState is what a checkout's git directory says. It is nil for a folder that does not exist.
type gitState struct {
	dir string // the one that all worktrees share, or "" if there is none
	// branch is "" for a detached HEAD, and commit is "" before the first commit.
	branch, commit string
	packedRefs     func() map[string]string
}

func readGit(root string) *gitState {
	resolved, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil
	}
	_, dir := git.FindRepository(resolved)
	g := &gitState{dir: dir, commit: files.NewInputs(root, func(rel string) string { return rel }).Revision()}
	own := filepath.Join(root, ".git")
	if _, err := os.Stat(own); err != nil {
		g.dir = "" // the refs of a checkout around it say nothing of this folder
	}
	if target, ok := strings.CutPrefix(readText(own), "gitdir: "); ok { // a worktree or a submodule
		if own = target; !filepath.IsAbs(target) {
			own = filepath.Join(resolved, target)
		}
	}
	if branch, ok := strings.CutPrefix(readText(filepath.Join(own, "HEAD")), "ref: refs/heads/"); ok {
		g.branch = branch
	}
	g.packedRefs = sync.OnceValue(g.readPackedRefs)
	return g
}

// readText returns "" for a file that cannot be read: all of git's are optional.
func readText(path string) string {
	data, _ := manifest.ReadRegularFile(path)
	return string(bytes.TrimSpace(data))
}

func (g *gitState) read(name string) string {
	if g.dir == "" || !filepath.IsLocal(name) {
		return ""
	}
	return readText(filepath.Join(g.dir, name))
}

// remotes returns the normalized URL of each remote.
func (g *gitState) remotes() (urls []string) {
	if g == nil {
		return nil
	}
	inRemote := false
	for line := range strings.Lines(g.read("config")) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			inRemote = strings.HasPrefix(strings.ToLower(line), "[remote ")
		} else if key, value, _ := strings.Cut(line, "="); inRemote && strings.EqualFold(strings.TrimSpace(key), "url") {
			urls = append(urls, normalizeURL(strings.Trim(value, "\t \"")))
		}
	}
	return urls
}

var commitPrefix = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// isAt reports whether the checkout can stand for a revision.
func (g *gitState) isAt(revision string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(revision, "refs/heads/"), "refs/tags/")
	switch {
	case g == nil || g.dir == "" || name == "" || name == "HEAD" || name == g.branch:
		return true
	case commitPrefix.MatchString(name) && strings.HasPrefix(g.commit, name):
		return true
	}
	if commits := g.resolve(name); len(commits) > 0 {
		return slices.Contains(commits, g.commit)
	}
	// A shallow or new checkout may not know the name of its default branch.
	return name == "main" || name == "master"
}

// resolve returns the commits that a name has as a branch, a tag, a remote's branch, or the last thing fetched.
func (g *gitState) resolve(name string) (commits []string) {
	refs := []string{"refs/heads/" + name, "refs/tags/" + name}
	for _, match := range remoteName.FindAllStringSubmatch(g.read("config"), -1) {
		refs = append(refs, "refs/remotes/"+match[1]+"/"+name)
	}
	for _, ref := range refs {
		if hash := g.read(ref); hash != "" {
			commits = append(commits, g.peel(hash))
		} else if hash := g.packedRefs()[ref]; hash != "" {
			commits = append(commits, hash)
		}
	}
	// git-sync keeps no refs.
	for line := range strings.Lines(g.read("FETCH_HEAD")) {
		if hash, description, _ := strings.Cut(line, "\t"); strings.Contains(description, "'"+name+"' of ") {
			commits = append(commits, g.peel(hash))
		}
	}
	return commits
}

var remoteName = regexp.MustCompile(`\[remote "([^"]+)"\]`)

// readPackedRefs maps each ref to its commit.
func (g *gitState) readPackedRefs() map[string]string {
	refs, last := map[string]string{}, ""
	for line := range strings.Lines(g.read("packed-refs")) {
		line = strings.TrimSpace(line)
		if commit, peeled := strings.CutPrefix(line, "^"); peeled {
			refs[last] = commit
		} else if hash, ref, ok := strings.Cut(line, " "); ok {
			refs[ref], last = hash, ref
		}
	}
	return refs
}

var tagObject = regexp.MustCompile(`^tag \d+\x00object ([0-9a-f]+)`)

// peel returns the commit of an annotated tag that is stored unpacked. Any other hash stays as it is.
func (g *gitState) peel(hash string) string {
	if !commitPrefix.MatchString(hash) {
		return hash
	}
	stored, err := manifest.ReadRegularFile(filepath.Join(g.dir, "objects", hash[:2], hash[2:]))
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
