// Package repository finds the checkout on disk that stands for a repository's
// URL and revision. It reads git's files, and never runs git or fetches.
package repository

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/git"
)

// FluxSystem is the name of the source that Flux is bootstrapped from. It may stand in place of a URL.
const FluxSystem = "flux-system"

// The reasons why no checkout stands for a source.
var (
	ErrOtherRepository = errors.New("another repository")
	ErrOtherRevision   = errors.New("another revision")
)

// Config says where the checkouts are.
type Config struct {
	paths []string
	given []mapping
}

// mapping is one --repo flag.
type mapping struct{ url, revision, dir string }

// NewConfig takes the paths on the command line, and the --repo flags: URL=DIR or URL#REVISION=DIR.
func NewConfig(paths, repos []string) (*Config, error) {
	c := &Config{paths: paths}
	for _, flag := range repos {
		at := strings.LastIndex(flag, "=") // a semver range may have one too
		source, dir := flag[:max(at, 0)], flag[at+1:]
		url, revision, _ := strings.Cut(source, "#")
		if url == "" || dir == "" {
			return nil, fmt.Errorf("--repo %q: want URL=DIR", secret.URL(flag))
		}
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("--repo %s: %s is not a folder", secret.URL(source), dir)
		}
		abs, err := filepath.Abs(dir)
		if err != nil {
			return nil, fmt.Errorf("--repo %s: %w", secret.URL(source), err)
		}
		c.given = append(c.given, mapping{normalizeURL(url), revision, abs})
	}
	return c, nil
}

// Set is the checkouts at one moment. It is safe for concurrent use.
type Set struct {
	checkouts []*checkout
	// base is the folder of the first path, and prefix is what the sources of its files start with.
	base, prefix string
}

type checkout struct {
	dir  string
	urls []string
	// revision is the only one that it stands for, if --repo names one.
	revision string
	git      *gitState
}

// Read looks at the checkouts as they are now. If the first path is in none,
// its repository is the nearest folder above it that has the most of the landmarks.
func (c *Config) Read(landmarks []string) *Set {
	s := &Set{}
	for _, m := range c.given {
		s.checkouts = append(s.checkouts, &checkout{dir: m.dir, urls: []string{m.url}, revision: m.revision, git: readGit(m.dir)})
	}
	for i, path := range c.paths {
		given := folderOf(path)
		folder, dir := locate(given)
		if dir == "" {
			dir = guessRoot(folder, landmarks)
		}
		found := &checkout{dir: dir, git: readGit(dir)}
		found.urls = found.git.remotes()
		if i == 0 {
			found.urls, s.base = append(found.urls, FluxSystem), folder
			if len(c.paths) > 1 {
				s.prefix = given
			}
		}
		s.checkouts = append(s.checkouts, found)
	}
	return s
}

func folderOf(path string) string {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() {
		return filepath.Dir(path)
	}
	return filepath.Clean(path)
}

// locate returns a folder as an absolute path, and the root of its checkout or
// "". It keeps links where it can, so that builds notice when git-sync moves one.
func locate(given string) (folder, root string) {
	folder, _ = filepath.Abs(given)
	resolved, err := filepath.EvalSymlinks(folder)
	if err != nil {
		resolved = folder
	}
	if root, _ = git.FindRepository(resolved); root == "" {
		return folder, ""
	}
	if up, err := filepath.Rel(resolved, root); err == nil {
		if target, _ := filepath.EvalSymlinks(filepath.Join(folder, up)); target == root {
			return folder, filepath.Join(folder, up)
		}
	}
	return resolved, root
}

func guessRoot(folder string, landmarks []string) string {
	const maxLevels = 6
	best, most := folder, 0
	for dir, level := folder, 0; dir != filepath.Dir(dir) && level < maxLevels; dir, level = filepath.Dir(dir), level+1 {
		count := 0
		for _, landmark := range landmarks {
			if _, err := os.Stat(filepath.Join(dir, landmark)); err == nil && filepath.IsLocal(landmark) {
				count++
			}
		}
		if count > most {
			best, most = dir, count
		}
	}
	return best
}

// Find returns the folder that stands for a URL at a revision: a branch, a tag, a commit, or "" for any.
// A checkout that is at one of the deployed commits stands for it, whatever its branch.
func (s *Set) Find(url, revision string, deployed []string) (dir string, err error) {
	url, err = normalizeURL(url), ErrOtherRepository
	for _, c := range s.checkouts {
		if c.revision != "" && c.revision == revision && slices.Contains(c.urls, url) {
			return c.dir, nil
		}
	}
	for _, c := range s.checkouts {
		if !slices.Contains(c.urls, url) {
			continue
		}
		if c.revision == "" && (c.git.isAt(revision) || slices.Contains(deployed, c.git.commit)) {
			return c.dir, nil
		}
		err = ErrOtherRevision
	}
	return "", err
}

// Commit returns the commit that a folder from Find has checked out, or "".
func (s *Set) Commit(dir string) string {
	for _, c := range s.checkouts {
		if c.dir == dir && c.git != nil {
			return c.git.commit
		}
	}
	return ""
}

// SourceNames returns a function that names the files of a checkout as the
// manifests' loader names its own: relative to the path on the command line.
func (s *Set) SourceNames(dir string) func(rel string) string {
	base, prefix := s.base, s.prefix
	return func(rel string) string {
		file := filepath.Join(dir, filepath.FromSlash(rel))
		if relative, err := filepath.Rel(base, file); err == nil {
			file = filepath.Join(prefix, relative)
		}
		return filepath.ToSlash(file)
	}
}
