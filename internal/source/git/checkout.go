// Package git reads what a checkout says of itself, without running git.
package git

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/driftd/driftd/pkg/manifest"
)

var commitHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Checkout is the git working tree that a path is in. It is read without running git.
type Checkout struct {
	dir      string // its root
	gitDir   string
	Revision string
}

// FindCheckout looks upward from a path that has no links in it.
func FindCheckout(path string) Checkout {
	for dir := path; ; dir = filepath.Dir(dir) {
		// git-sync names a worktree after its commit, and its repository may not be mounted here.
		if name := strings.TrimPrefix(filepath.Base(dir), "rev-"); commitHash.MatchString(name) {
			_, err := os.Lstat(filepath.Join(dir, ".git"))
			if err == nil || filepath.Base(filepath.Dir(dir)) == ".worktrees" {
				return Checkout{dir: dir, Revision: name}
			}
		}
		gitDir := gitDirOf(dir)
		if readTrimmed(filepath.Join(gitDir, "HEAD")) != "" {
			return Checkout{dir: dir, gitDir: gitDir, Revision: newRefs(gitDir).resolve("HEAD")}
		}
		if dir == filepath.Dir(dir) {
			return Checkout{}
		}
	}
}

// Root returns the root of the git checkout that path is in, with no links in it, or "".
func Root(path string) string {
	abs, err := filepath.Abs(path)
	if err != nil {
		return ""
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return ""
	}
	return FindCheckout(resolved).dir
}

func gitDirOf(dir string) string {
	gitDir := filepath.Join(dir, ".git")
	if target, ok := strings.CutPrefix(readTrimmed(gitDir), "gitdir: "); ok {
		return relativeTo(dir, target) // a worktree or a submodule
	}
	return gitDir
}

// Busy reports whether git is changing the working tree. An old lock was left by a crash.
func (c Checkout) Busy() bool {
	if c.gitDir == "" {
		return false
	}
	info, err := os.Stat(filepath.Join(c.gitDir, "index.lock"))
	return err == nil && time.Since(info.ModTime()) < time.Minute
}

// readTrimmed returns "" for a file that cannot be read: a revision is optional.
func readTrimmed(path string) string {
	data, _ := manifest.ReadRegularFile(path)
	return string(bytes.TrimSpace(data))
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
