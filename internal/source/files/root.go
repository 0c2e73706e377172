package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/knowntools"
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
	anyFile bool
	// stream opens standard input or a pipe, which can be read only once. It is nil for any other path.
	stream func() (io.ReadCloser, error)
	single bool // the path is a file

	trees    [2]*tree // by stage; neither is nil
	revision string   // of the published tree; it is kept if the path vanishes
}

// stage says which of a root's trees is meant. A scan is published only if the files stayed at rest during it.
type stage int

const (
	scanned stage = iota
	published
)

// tree is one path as a scan found it.
type tree struct {
	units []*unit
	// inputs has read the folders and the plain files. Each kustomization has its own.
	inputs         *Inputs
	kustomizations []*kustomization
}

// unit is what loads or fails as one: a file, a kustomization, or something that is not read.
// A scan keeps the unit of a file or a kustomization that has not changed.
type unit struct {
	*manifest.Snapshot
	name string // as in Source.File
	// whole is set if the unit stands for the path that was given.
	whole bool
	// merged is set once the unit has taken over the objects of those that it replaced.
	merged bool

	// isFile is set for a plain file, and sum is then that of its content.
	isFile bool
	sum    [sha256.Size]byte
}

func newRoot(given string, o Options, exclude exclusions) (*root, error) {
	r := &root{
		given:   filepath.ToSlash(filepath.Clean(given)),
		several: len(o.Paths) > 1,
		exclude: exclude,
		overlay: o.Overlay,
		tools:   o.Tools,
		anyFile: o.AnyFile,
	}
	unread := &tree{inputs: r.newInputs()}
	unread.inputs.expires = time.Now()
	r.trees = [2]*tree{unread, unread}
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
	r.abs = filepath.Clean(given)
	if !filepath.IsAbs(given) {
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

// newInputs returns Inputs that may read anywhere, by absolute paths.
func (r *root) newInputs() *Inputs {
	return &Inputs{root: string(filepath.Separator), overlay: r.overlay, record: newRecord()}
}

// newUnit returns a unit that stands for rel and everything under it.
func (r *root) newUnit(rel string, s *manifest.Snapshot) *unit {
	if r.excludes(rel) {
		s = excluded(s, r.name(rel))
	}
	return &unit{Snapshot: s, name: r.name(rel), whole: rel == "."}
}

func (r *root) scan(ctx context.Context) {
	switch {
	case r.stream == nil:
		r.trees[scanned] = walk(ctx, r)
	case len(r.trees[scanned].units) == 0:
		r.trees[scanned] = &tree{units: []*unit{{Snapshot: r.readStream(), name: r.given}}, inputs: r.newInputs()}
	}
}

func (r *root) readStream() *manifest.Snapshot {
	var data []byte
	stream, err := r.stream()
	if err == nil {
		data, err = manifest.ReadAll(r.given, stream)
		_ = stream.Close()
	}
	if err != nil {
		return manifest.Failure(manifest.Unreadable(err).In(r.given))
	}
	parser := manifest.Parser{Tools: r.tools}
	if parsed := parser.Parse(r.given, data); hasContent(parsed) {
		return parsed
	}
	return r.noObjects()
}

// hasContent reports whether s has an object, or an error to explain why not.
func hasContent(s *manifest.Snapshot) bool {
	isObject := func(s manifest.Skipped) bool { return s.Object != nil && s.Reason != skipExcluded }
	return len(s.Objects) > 0 || len(s.Errors) > 0 || slices.ContainsFunc(s.Skipped, isObject)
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

// publish accepts the last scan. A new unit reuses the unchanged objects
// of those that it replaces, and keeps them all if it has errors.
func (r *root) publish() {
	next := r.trees[scanned]
	kept := make(map[*unit]bool, len(next.units))
	for _, u := range next.units {
		kept[u] = true
	}
	var replaced []*manifest.Object
	byUnit := map[string][]*manifest.Object{}
	for _, u := range r.trees[published].units {
		if kept[u] {
			continue
		}
		replaced = append(replaced, u.Objects...)
		for _, o := range u.Objects {
			byUnit[o.Unit] = append(byUnit[o.Unit], o)
		}
	}
	for _, u := range next.units {
		previous := byUnit[u.name]
		if len(u.Errors) > 0 && !u.isFile {
			isElsewhere := func(o *manifest.Object) bool { return !u.covers(o.Unit) }
			previous = slices.DeleteFunc(slices.Clone(replaced), isElsewhere)
		}
		if !u.merged && len(previous) > 0 {
			u.Snapshot = u.After(&manifest.Snapshot{Objects: previous})
		}
		u.merged = true
	}
	if a := next.inputs.anchor; a != nil && a.err == nil {
		r.revision = a.checkout.Revision
	}
	r.trees[published] = next
}

// covers reports whether the unit of that name is at or under u.
func (u *unit) covers(name string) bool {
	return u.whole || name == u.name || strings.HasPrefix(name, u.name+"/")
}
