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
	"sync/atomic"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/git"
)

// FluxSystem is the name of the source that Flux is bootstrapped from. It may stand in place of a URL.
const FluxSystem = "flux-system"

// The reasons why no checkout stands for a source.
var (
	ErrOtherRepository = errors.New("another repository")
	ErrOtherRevision   = errors.New("another revision")
	ErrNoRoot          = errors.New("the path is in no git checkout, so the root of its repository is not known")
)

// Config says where the checkouts are. It is for one goroutine.
type Config struct {
	// AnyBranch lets a checkout stand for every branch, though not for a release or a commit that it is not at.
	AnyBranch bool

	paths []string
	given []mapping
	// fetched has, by git folder, what the last fetch that has ended was for.
	fetched map[string]string
}

// mapping is one --repo flag.
type mapping struct {
	// flag is the part before the folder, fit for a message.
	flag               string
	url, revision, dir string
}

// NewConfig takes the paths on the command line, and the --repo flags: URL=DIR or URL#REVISION=DIR.
func NewConfig(paths, repos []string) (*Config, error) {
	c := &Config{paths: paths, fetched: map[string]string{}}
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
		c.given = append(c.given, mapping{secret.URL(source), normalizeURL(url), revision, abs})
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
	// mapping has only dir if no flag names it. Its revision, if set, is the only one that the checkout stands for.
	mapping
	urls []string
	git  *git.Repository
	// fetched is the branch or tag that was last fetched, if there was just one.
	fetched   string
	anyBranch bool
	// asked is set once a source has named its repository.
	asked atomic.Bool
}

// Read looks at the checkouts as they are now. If the first path is in none, its
// root is the one folder above it that has all the paths that Flux's own source must have.
func (c *Config) Read(expectedPaths []string) *Set {
	s := &Set{}
	for _, m := range c.given {
		given := c.open(m)
		given.urls = []string{m.url}
		s.checkouts = append(s.checkouts, given)
	}
	for i, path := range c.paths {
		given := folderOf(path)
		folder, root := locate(given)
		if i == 0 {
			s.base = folder
			if len(c.paths) > 1 {
				s.prefix = given
			}
			if root == "" {
				root = onlyRoot(folder, expectedPaths)
			}
		}
		if root == "" {
			continue
		}
		found := c.open(mapping{dir: root})
		for _, remote := range found.git.Remotes() {
			found.urls = append(found.urls, normalizeURL(remote.URL))
		}
		if i == 0 {
			found.urls = append(found.urls, FluxSystem)
		}
		s.checkouts = append(s.checkouts, found)
	}
	return s
}

func (c *Config) open(m mapping) *checkout {
	repository := git.Open(m.dir)
	if name, known := repository.Fetched(); known {
		c.fetched[repository.Dir()] = name
	}
	return &checkout{mapping: m, git: repository, fetched: c.fetched[repository.Dir()], anyBranch: c.AnyBranch}
}

// Find returns the folder that stands for a URL at a revision: a branch, a tag, a commit, or "" for any.
// A checkout that is at one of the deployed commits stands for it, whatever its branch.
func (s *Set) Find(url, revision string, deployed []string) (dir string, _ error) {
	url = normalizeURL(url)
	var pinned, others []*checkout
	for _, c := range s.checkouts {
		switch {
		case !slices.Contains(c.urls, url):
		case c.revision == "":
			c.asked.Store(true)
			others = append(others, c)
		default:
			pinned = append(pinned, c)
		}
	}
	for _, c := range pinned {
		if c.revision == revision {
			c.asked.Store(true)
			return c.dir, nil
		}
	}
	for _, c := range others {
		if slices.Contains(deployed, c.git.Commit) || c.mayBeAt(revision) {
			return c.dir, nil
		}
	}
	switch {
	case len(pinned)+len(others) > 0:
		return "", ErrOtherRevision
	case url == FluxSystem:
		return "", ErrNoRoot
	}
	return "", ErrOtherRepository
}

// Unused returns each --repo flag that Find has had no use for.
func (s *Set) Unused() (flags []string) {
	for _, c := range s.checkouts {
		if c.flag != "" && !c.asked.Load() {
			flags = append(flags, c.flag)
		}
	}
	return flags
}

// Git returns the repository of a folder from Find.
func (s *Set) Git(dir string) *git.Repository {
	for _, c := range s.checkouts {
		if c.dir == dir {
			return c.git
		}
	}
	return git.Open(dir) // it has ceased to be one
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
