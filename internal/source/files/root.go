package files

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/pkg/manifest"
)

// root is one of the paths given.
type root struct {
	given   string // cleaned, with forward slashes
	abs     string
	several bool // other paths were given too, so sources must say which
	exclude exclusions
	overlay map[string][]byte
	tools   *knowntools.Table
	// stream opens standard input or a pipe, which can be read only once. It is nil for any other path.
	stream func() (io.ReadCloser, error)
	single bool // the path is a file

	// A scan makes a draft, and publish makes that the current tree. Neither is nil.
	draft, current *tree
	revision       string // of the current tree; it is kept if the path vanishes
	listed         bool   // the folders have been listed since the watches were last set
}

func newRoot(given string, o Options, exclude exclusions) (*root, error) {
	r := &root{
		given:   filepath.ToSlash(filepath.Clean(given)),
		several: len(o.Paths) > 1,
		exclude: exclude,
		overlay: o.Overlay,
		tools:   o.Tools,
		draft:   new(tree),
		current: new(tree),
	}
	if given == "-" {
		r.given = "stdin"
		r.stream = func() (io.ReadCloser, error) { return io.NopCloser(o.Stdin), nil }
		return r, nil
	}
	if info, err := os.Stat(given); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		r.stream = func() (io.ReadCloser, error) { return os.Open(given) }
		return r, nil
	}
	// A shell's $PWD may go through links, and .. must mean what it means to the kernel.
	if r.abs = filepath.Clean(given); !filepath.IsAbs(given) {
		dir, err := os.Getwd()
		if err == nil && strings.HasPrefix(r.abs, "..") {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("find %s: %w", given, err)
		}
		r.abs = filepath.Join(dir, given)
	}
	return r, nil
}

// base is the folder, as given, that sources are relative to.
func (r *root) base() string {
	if r.single {
		return path.Dir(r.given)
	}
	return r.given
}

// name returns the source of what is at rel, where "." is the path itself.
func (r *root) name(rel string) string {
	switch {
	case rel == ".":
		return r.given
	case r.several:
		return path.Join(r.base(), rel)
	}
	return rel
}

func (r *root) excludes(rel string) bool { return r.exclude.match(r.base(), rel) }

func (r *root) key(kind unitKind, rel string) unitKey {
	return unitKey{kind: kind, name: r.name(rel), root: rel == "."}
}

// newUnit returns a unit that stands for rel and everything under it.
func (r *root) newUnit(kind unitKind, rel string, c *manifest.Snapshot) *unit {
	u := &unit{unitKey: r.key(kind, rel), Snapshot: c, excluded: r.excludes(rel)}
	if u.excluded {
		u.Snapshot = excluded(c, u.name)
	}
	return u
}

// scan brings the draft up to date, and reports whether it changed. If edited
// is not nil, it has the path of everything that may have changed.
func (r *root) scan(ctx context.Context, edited map[string]bool) bool {
	old := r.draft
	switch {
	case r.stream != nil:
		if len(old.units) == 0 {
			r.draft = r.readStream()
		}
	case edited == nil || !r.refresh(edited):
		r.draft, r.listed = r.list(ctx), true
	}
	return !slices.Equal(old.units, r.draft.units) || old.checkout != r.draft.checkout
}

func (r *root) list(ctx context.Context) *tree {
	w := walker{
		tree: &tree{folders: map[string]bool{}, paths: map[string]bool{}, builds: map[unitKey]*unit{}},
		root: r,
		ctx:  ctx,
		old:  make(map[unitKey]*unit, len(r.draft.units)),
	}
	for _, u := range r.draft.units {
		w.old[u.unitKey] = u
	}
	w.walk()
	r.loadFiles(w.units, w.jobs)
	w.chooseOverlays()
	if isEmpty(w.units) {
		w.addSkipped(".", r.noObjects())
	}
	return w.tree
}

// refresh reads the edited files alone. It reports false if more may have
// changed than the content of files that it knows.
func (r *root) refresh(edited map[string]bool) bool {
	if r.draft.moved(r.abs) {
		return false
	}
	var jobs []fileJob
	known := map[string]bool{}
	for i, u := range r.draft.units {
		if edited[u.path] {
			known[u.path] = true
			jobs = append(jobs, fileJob{index: i, name: u.name, path: u.path, excluded: u.excluded, old: u})
		}
	}
	for file := range edited {
		if !known[file] {
			if r.draft.paths[file] || r.draft.folders[file] || r.draft.folders[filepath.Dir(file)] {
				return false
			}
		} else if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || len(r.draft.builds) > 0 && r.draft.paths[file] {
			return false
		}
	}
	next := *r.draft
	next.units, next.checkout = slices.Clone(next.units), git.FindCheckout(next.resolved)
	r.loadFiles(next.units, jobs)
	if last := next.units[len(next.units)-1]; isEmpty(next.units) || last.unitKey == r.key(skippedUnit, ".") {
		return false // "no objects" comes or goes
	}
	r.draft = &next
	return true
}

// moved reports whether path now leads somewhere else.
func (t *tree) moved(path string) bool {
	resolved, info, err := resolve(path)
	if err != nil || t.info == nil {
		return (err == nil) != (t.info != nil)
	}
	return resolved != t.resolved || info.IsDir() && !os.SameFile(info, t.info)
}

// isEmpty reports whether units have no object, and no error to explain that.
func isEmpty(units []*unit) bool {
	return !slices.ContainsFunc(units, func(u *unit) bool {
		return len(u.Objects) > 0 || len(u.Errors) > 0 ||
			slices.ContainsFunc(u.Skipped, func(s manifest.Skipped) bool { return s.Object != nil && s.Reason != skipExcluded })
	})
}

func (r *root) noObjects() *manifest.Snapshot {
	message := "no Kubernetes objects here"
	switch {
	case r.stream != nil:
		message += ": did the command before the pipe fail?"
	case len(r.exclude) > 0:
		message += ", but for any that --exclude leaves out"
	}
	return manifest.Failure(manifest.Errorf(0, manifest.ReasonNoObjects, "%s", message).In(r.given))
}

func (r *root) readStream() *tree {
	var data []byte
	stream, err := r.stream()
	if err == nil {
		data, err = manifest.ReadAll(r.given, stream)
		_ = stream.Close()
	}
	u := &unit{unitKey: unitKey{name: r.given}}
	if err != nil {
		u.Snapshot = manifest.Failure(manifest.Unreadable(err).In(u.name))
		return &tree{units: []*unit{u}}
	}
	u.Snapshot = (&manifest.Parser{Tools: r.tools}).Parse(u.name, data)
	if isEmpty([]*unit{u}) {
		u.Snapshot = r.noObjects()
	}
	return &tree{units: []*unit{u}}
}
