// Package files reads manifests from folders and repositories, and watches them for changes.
package files

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/manifest"
)

// Options says what to load.
type Options struct {
	// Paths are folders and files. "-" is Stdin.
	Paths []string
	// Exclude has globs, with ** for any depth, of files and folders to leave out.
	Exclude []string
	// Stdin defaults to os.Stdin. It is read once.
	Stdin io.Reader
	// Overlay has content to read in place of existing files, by absolute path
	// with no links in it. It serves to try an edit before writing it.
	Overlay map[string][]byte
	// AnyFile lets a kustomization in a git checkout list files outside its own folder.
	// It may then read nothing outside the checkout.
	AnyFile bool
	// Tools says which objects are hooks, and which documents never reach a cluster. Nil is the built-in table.
	Tools *knowntools.Table
}

// Loader reads manifests and remembers them. It is for one goroutine at a time.
type Loader struct{ roots []*root }

// NewLoader reads nothing yet. It fails only for a bad option.
func NewLoader(o Options) (*Loader, error) {
	exclude, err := parseExclusions(o.Exclude)
	if err != nil {
		return nil, err
	}
	if len(o.Paths) == 0 || slices.Contains(o.Paths, "") {
		return nil, errors.New("a path to the manifests is missing or empty")
	}
	if o.Stdin == nil {
		o.Stdin = os.Stdin
	}
	l := new(Loader)
	for _, given := range o.Paths {
		r, err := newRoot(given, o, exclude)
		if err != nil {
			return nil, err
		}
		isSame := func(other *root) bool { return other.given == r.given && other.abs == r.abs }
		if !slices.ContainsFunc(l.roots, isSame) {
			l.roots = append(l.roots, r)
		}
	}
	return l, nil
}

// Load returns the manifests as they are now. A later call parses only the
// files that have changed, and keeps the last good objects of any that fails.
func (l *Loader) Load() *manifest.Snapshot {
	l.scan(context.Background())
	return l.publish()
}

func (l *Loader) scan(ctx context.Context) {
	for _, r := range l.roots {
		r.scan(ctx)
	}
}

func (l *Loader) publish() *manifest.Snapshot {
	s := new(manifest.Snapshot)
	var revisions []string
	for _, r := range l.roots {
		r.publish()
		for _, u := range r.trees[published].units {
			s.Objects = append(s.Objects, u.Objects...)
			s.Errors = append(s.Errors, u.Errors...)
			s.Skipped = append(s.Skipped, u.Skipped...)
		}
		if r.revision != "" && !slices.Contains(revisions, r.revision) {
			revisions = append(revisions, r.revision)
		}
	}
	if len(s.Errors) > 0 {
		s.Objects = manifest.DropSuperseded(s.Objects)
	}
	s.Revision = strings.Join(revisions, ",")
	return s
}

// inputs returns all that was read for one stage.
func (l *Loader) inputs(at stage) []*Inputs {
	var inputs []*Inputs
	for _, r := range l.roots {
		inputs = append(inputs, r.trees[at].inputs)
		for _, k := range r.trees[at].kustomizations {
			inputs = append(inputs, k.inputs)
		}
	}
	return inputs
}

func (l *Loader) countErrors(at stage) (count int) {
	for _, r := range l.roots {
		for _, u := range r.trees[at].units {
			count += len(u.Errors)
		}
	}
	return count
}
