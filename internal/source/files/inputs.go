package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/internal/source/kustomize"
	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/manifest"
)

// Inputs reads the files of one build from a repository, and records what it
// read so that it can tell when the build is out of date. Its paths are from
// the repository's root, with forward slashes, and none may lead out of it.
// Its errors are of type *manifest.Error. It is safe for concurrent use.
type Inputs struct {
	root    string // with no links in it; "" if the repository is missing
	source  func(rel string) string
	view    *view   // if set, it is read in place of the disk
	anchor  *anchor // set for a path that a Loader was given
	overlay map[string][]byte

	mu sync.Mutex
	record
}

// NewInputs starts a record of reads in the repository at dir. source turns a
// path in it into a [manifest.Source.File], and must be safe for concurrent use.
func NewInputs(dir string, source func(rel string) string) *Inputs {
	in := &Inputs{source: func(rel string) string { return source(path.Clean(rel)) }, record: newRecord()}
	if abs, err := filepath.Abs(dir); err == nil {
		in.root = in.lookUp(abs).resolved
	}
	return in
}

// SetOverlay has later reads use an overlay, as [Options.Overlay] does. Call it before in is shared.
func (in *Inputs) SetOverlay(overlay map[string][]byte) { in.overlay = overlay }

// resolve returns the path of rel with no links in it.
func (in *Inputs) resolve(rel string) (string, error) {
	if in.root == "" {
		return "", in.unreadable(".", fs.ErrNotExist)
	}
	if !filepath.IsLocal(filepath.FromSlash(path.Clean(rel))) {
		return "", manifest.Unreadable(manifest.ErrOutside).In(rel)
	}
	file := filepath.Join(in.root, filepath.FromSlash(rel))
	resolved, _, err := inputsFS{in}.LookUp(file)
	if err == nil && resolved == "" {
		_, err = in.stat(file)
		err = cmp.Or(err, fs.ErrNotExist) // it may have only just come
	}
	return resolved, in.unreadable(rel, err)
}

// unreadable names rel in an error of the file system, which may be nil.
func (in *Inputs) unreadable(rel string, err error) error {
	if err == nil {
		return nil
	}
	return manifest.Unreadable(err).In(in.source(rel))
}

// Stat describes what is at rel, after links.
func (in *Inputs) Stat(rel string) (fs.FileInfo, error) {
	resolved, err := in.resolve(rel)
	if err != nil {
		return nil, err
	}
	info, err := in.stat(resolved)
	return info, in.unreadable(rel, err)
}

// ReadDir lists a folder, sorted by name.
func (in *Inputs) ReadDir(rel string) ([]fs.DirEntry, error) {
	resolved, err := in.resolve(rel)
	if err != nil {
		return nil, err
	}
	entries, err := in.readDir(resolved)
	return entries, in.unreadable(rel, err)
}

// ReadFile reads a regular file, up to the size limit of a manifest.
func (in *Inputs) ReadFile(rel string) ([]byte, error) {
	resolved, err := in.resolve(rel)
	if err != nil {
		return nil, err
	}
	data, err := in.readFile(resolved)
	return data, in.unreadable(rel, err)
}

// Parse reads one file of manifests.
func (in *Inputs) Parse(rel string) *manifest.Snapshot {
	data, err := in.ReadFile(rel)
	if failed, ok := errors.AsType[*manifest.Error](err); ok {
		return manifest.Failure(failed)
	}
	parsed := manifest.Parse(in.source(rel), data)
	parsed.SetOrigin(&manifest.Origin{File: in.onDisk(rel)})
	return parsed
}

// onDisk returns the real file at rel, or "".
func (in *Inputs) onDisk(rel string) string {
	resolved, _ := in.resolve(rel)
	return inputsFS{in}.OnDisk(resolved)
}

// Kustomize builds the kustomization of k.Dir, which is a path from the root. It sets the FS, Command and Name of k.
// Builds may run in parallel. When ctx ends it returns at once, with an error.
func (in *Inputs) Kustomize(ctx context.Context, k kustomize.Options) *manifest.Snapshot {
	dir, err := in.resolve(k.Dir)
	if failed, ok := errors.AsType[*manifest.Error](err); ok {
		return manifest.Failure(failed)
	}
	k.FS, k.Dir, k.Command = inputsFS{in}, dir, in.source(k.Dir)
	k.Name = func(file string) string { return in.source(relativeSlash(in.root, file)) }
	return in.build(ctx, kustomize.Load(k))
}

// retryAfter is how long a build stays failed if its worker could not run.
const retryAfter = 30 * time.Second

// build builds what was loaded through in. A failure that the files did not cause makes the inputs expire.
func (in *Inputs) build(ctx context.Context, k *kustomize.Kustomization) *manifest.Snapshot {
	built := k.Build(ctx)
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		in.expires = time.Now()
	case len(built.Errors) > 0 && errors.Is(built.Errors[0], worker.ErrUnavailable):
		in.expires = time.Now().Add(retryAfter)
	}
	return built
}

// inputsFS is Inputs by absolute paths. It implements kustomize.FS.
type inputsFS struct{ in *Inputs }

func (f inputsFS) LookUp(path string) (resolved string, isDir bool, err error) {
	if !isWithin(path, f.in.root) {
		return "", false, manifest.ErrOutside
	}
	target := f.in.lookUp(path)
	if target.resolved != "" && !isWithin(target.resolved, f.in.root) {
		return "", false, manifest.ErrOutside
	}
	return target.resolved, target.isDir, nil
}

func (f inputsFS) ReadFile(resolved string) ([]byte, error) { return f.in.readFile(resolved) }

func (f inputsFS) OnDisk(resolved string) string {
	if f.in.view != nil {
		return f.in.view.onDisk(resolved)
	}
	return resolved
}

// Files returns the files that were read, sorted.
func (in *Inputs) Files() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	files := slices.Sorted(maps.Keys(in.files))
	for i, file := range files {
		files[i] = relativeSlash(in.root, file)
	}
	return files
}

// Changed reports whether any read would now give another answer.
func (in *Inputs) Changed() bool { return compare([]*Inputs{in}).kind != unchanged }

func (in *Inputs) checkout() git.Checkout {
	switch {
	case in.anchor != nil:
		return in.anchor.checkout
	case in.root == "" || in.view != nil:
		return git.Checkout{}
	}
	return git.FindCheckout(in.root)
}

func isWithin(path, dir string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// relativeSlash returns the path of file from dir, with forward slashes.
func relativeSlash(dir, file string) string {
	if rel, err := filepath.Rel(dir, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file)
}
