package adopt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/driftd/driftd/internal/source/git"
)

// errNotOwn is wrapped by the reason why a file must not change. Another file may yet take the edit.
var errNotOwn = errors.New("adopt changes only files that are this environment's alone")

// boundary tells the files that only the given paths deploy from all others.
type boundary struct {
	// given are the paths as they were named, but absolute. real has them with no links in their
	// folders, and folders has those of real that are no files.
	given, real, folders []string
	// built are the folders that the applications of the given paths build.
	built []string

	// repositories has what each repository refers to, by its root.
	repositories map[string]*repository
	answers      map[string]error
}

func newBoundary(paths []string) (*boundary, error) {
	b := &boundary{repositories: map[string]*repository{}, answers: map[string]error{}}
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		// A file that is itself a link is not followed: its target lies elsewhere.
		dir, name := filepath.Split(absolute)
		if info, err := os.Stat(absolute); err == nil && info.IsDir() {
			dir, name = absolute, ""
		}
		dir, err = filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, err
		}
		b.given, b.real = append(b.given, absolute), append(b.real, filepath.Join(dir, name))
		if name == "" {
			b.folders = append(b.folders, dir)
		}
	}
	return b, nil
}

// check says why a file, which has no links in its path, must not be changed or created, or returns nil.
func (b *boundary) check(file string) error {
	if _, asked := b.answers[file]; !asked {
		b.answers[file] = b.decide(file)
	}
	return b.answers[file]
}

func (b *boundary) decide(file string) error {
	root := b.rootOf(file)
	r, err := b.repository(root)
	if err != nil {
		return fmt.Errorf("cannot tell what else deploys it: %w", err)
	}
	name := func(path string) string {
		relative, _ := filepath.Rel(root, path) // both are absolute
		return filepath.ToSlash(relative)
	}
	holds := func(dir string) bool { return isInside(dir, file) }
	if !slices.ContainsFunc(b.real, holds) && !slices.ContainsFunc(b.built, holds) {
		return fmt.Errorf("%s lies outside the paths given: %w", name(file), errNotOwn)
	}
	for _, link := range r.links {
		isOnPath := slices.ContainsFunc(b.given, func(path string) bool { return isInside(link.from, path) })
		isWithin := slices.ContainsFunc(b.real,
			func(dir string) bool { return isInside(dir, link.from) && isInside(dir, link.to) })
		if holds(link.to) && !isOnPath && !isWithin {
			return fmt.Errorf("%s is also reached by the link %s: %w", name(file), name(link.from), errNotOwn)
		}
	}
	if other := r.otherUser(file); other != "" {
		return fmt.Errorf("%s is also deployed by %s: %w", name(file), name(other), errNotOwn)
	}
	return nil
}

// rootOf returns the folder in which to look for other users of a file: its checkout, or else the
// working folder if the file is in that, or else the folder above the path that holds it.
func (b *boundary) rootOf(file string) string {
	if top := git.Root(filepath.Dir(file)); top != "" {
		return top
	}
	working, _ := os.Getwd() // without one, the paths decide
	working, err := filepath.EvalSymlinks(working)
	if err == nil && isInside(working, file) && working != filepath.Dir(working) {
		return working
	}
	if i := slices.IndexFunc(b.real, func(path string) bool { return isInside(path, file) }); i >= 0 {
		return filepath.Dir(b.real[i])
	}
	return filepath.Dir(file)
}

func (b *boundary) repository(root string) (*repository, error) {
	if r := b.repositories[root]; r != nil {
		return r, nil
	}
	r, err := readRepository(root)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Concat(b.real, b.built) {
		r.own[entryOf(path)] = true
	}
	r.addUsed()
	for _, path := range b.real {
		r.addDeployers(entryOf(path))
	}
	b.repositories[root] = r
	return r, nil
}

// addDeployers takes what deploys a path to be the same environment, for as long as there is only one: a
// Flux Kustomization or an Argo CD Application that names it, or the kustomization of a folder above it.
func (r *repository) addDeployers(path string) {
	for {
		users := slices.DeleteFunc(r.usersOf(path), func(u use) bool { return r.owns(u.from) })
		isAnother := func(u use) bool { return u.from != users[0].from }
		if len(users) == 0 || slices.ContainsFunc(users, isAnother) || users[0].kind == byApplicationSet ||
			users[0].kind == byKustomization && !isInside(filepath.Dir(users[0].from), path) {
			return
		}
		path = users[0].from
		r.own[path] = true
	}
}

// otherUser returns the nearest file that deploys this one and is not the given paths' own, or "".
func (r *repository) otherUser(file string) string {
	seen := map[string]bool{}
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		for _, u := range r.usersOf(queue[0]) {
			if !r.owns(u.from) {
				return u.from
			}
			if !seen[u.from] {
				seen[u.from], queue = true, append(queue, u.from)
			}
		}
	}
	return ""
}
