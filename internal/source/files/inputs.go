package files

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/pkg/manifest"
)

// Inputs reads the files of one build from a repository, and records what it
// read so that it can tell when the build is out of date. Its paths are from
// the repository's root, with forward slashes, and none may lead out of it.
// Its errors are of type *Error. It is safe for concurrent use.
type Inputs struct {
	root   string // with no links in it; "" if the repository is missing
	source func(rel string) string

	mu    sync.Mutex
	reads reads
}

// NewInputs starts a record of reads in the repository at dir. source turns a
// path in it into a [Source.File], and must be safe for concurrent use.
func NewInputs(dir string, source func(rel string) string) *Inputs {
	in := &Inputs{source: func(rel string) string { return source(path.Clean(rel)) }, reads: newReads(substitutes{})}
	if abs, err := filepath.Abs(dir); err == nil {
		in.root, _ = in.reads.lookUp(abs)
	}
	return in
}

// SetOverlay has later reads use an overlay, as [Options.Overlay] does.
func (in *Inputs) SetOverlay(overlay map[string][]byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.reads.overlay = overlay
}

// onDisk returns the real file at rel, or "".
func (in *Inputs) onDisk(rel string) string {
	in.mu.Lock()
	defer in.mu.Unlock()
	resolved, _ := in.resolve(rel)
	return in.reads.onDisk(resolved)
}

func (in *Inputs) resolve(rel string) (string, *manifest.Error) {
	if in.root == "" {
		return "", manifest.Unreadable(fs.ErrNotExist).In(in.source("."))
	}
	if !filepath.IsLocal(filepath.FromSlash(path.Clean(rel))) {
		return "", manifest.Unreadable(manifest.ErrOutside).In(rel)
	}
	file := filepath.Join(in.root, filepath.FromSlash(rel))
	switch resolved, _ := in.reads.lookUp(file); {
	case resolved == "":
		_, err := in.reads.stat(file)
		if err == nil {
			err = fs.ErrNotExist // it has only just come
		}
		return "", manifest.Unreadable(err).In(in.source(rel))
	case !isWithin(resolved, in.root):
		return "", manifest.Unreadable(manifest.ErrOutside).In(in.source(rel))
	default:
		return resolved, nil
	}
}

// Stat describes what is at rel, after links.
func (in *Inputs) Stat(rel string) (fs.FileInfo, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	resolved, failed := in.resolve(rel)
	if failed != nil {
		return nil, failed
	}
	info, err := in.reads.stat(resolved)
	if err != nil {
		return nil, manifest.Unreadable(err).In(in.source(rel))
	}
	return info, nil
}

// ReadDir lists a folder, sorted by name.
func (in *Inputs) ReadDir(rel string) ([]fs.DirEntry, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	resolved, failed := in.resolve(rel)
	if failed != nil {
		return nil, failed
	}
	entries, err := in.reads.readDir(resolved)
	if err != nil {
		return nil, manifest.Unreadable(err).In(in.source(rel))
	}
	return entries, nil
}

// ReadFile reads a regular file, up to the size limit of a manifest.
func (in *Inputs) ReadFile(rel string) ([]byte, error) {
	data, err := in.read(rel)
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (in *Inputs) read(rel string) ([]byte, *manifest.Error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	resolved, err := in.resolve(rel)
	if err != nil {
		return nil, err
	}
	data, err := in.reads.readFile(resolved)
	if err != nil {
		return nil, err.In(in.source(rel))
	}
	return data, nil
}

// Parse reads one file of manifests.
func (in *Inputs) Parse(rel string) *manifest.Snapshot {
	data, err := in.read(rel)
	if err != nil {
		return manifest.Failure(err)
	}
	c := new(manifest.Parser).Parse(in.source(rel), data)
	c.SetOrigin(&manifest.Origin{File: in.onDisk(rel)})
	return c
}

// Kustomization says what [Inputs.Kustomize] is to build.
type Kustomization struct {
	Dir string
	// Edit, if set, changes the kustomization of Dir in memory. It gets an empty one if Dir has none.
	Edit func(*types.Kustomization) error
	// AnyFile lets a kustomization list files outside its own folder, though not outside the repository.
	AnyFile bool
}

// Kustomize builds a kustomization. Builds may run in parallel. When ctx ends it returns at once, with an error.
func (in *Inputs) Kustomize(ctx context.Context, k Kustomization) *manifest.Snapshot {
	in.mu.Lock()
	dir, err := in.resolve(k.Dir)
	substitutes := in.reads.substitutes
	in.mu.Unlock()
	if err != nil {
		return manifest.Failure(err)
	}
	job := kustomizeJob{
		dir: dir, rel: relativeSlash(in.root, dir), command: in.source(k.Dir),
		source: in.source, excludes: func(string) bool { return false },
		within: in.root, anyFile: k.AnyFile, parallel: true, substitutes: substitutes,
	}
	if k.Edit != nil {
		if job.edited, err = in.editKustomization(job, k.Edit); err != nil {
			return manifest.Failure(err)
		}
	}
	b, c := kustomize(ctx, job)
	in.mu.Lock()
	defer in.mu.Unlock()
	in.reads.add(&b.reads)
	return c
}

// editedKustomization stands in for a kustomization file, which need not exist.
type editedKustomization struct {
	path     string
	original string // the file's text, for line numbers
	spec     []byte
}

func (in *Inputs) editKustomization(job kustomizeJob, edit func(*types.Kustomization) error) (*editedKustomization, *manifest.Error) {
	name := konfig.DefaultKustomizationFileName()
	var edited editedKustomization
	var spec types.Kustomization
	for _, candidate := range konfig.RecognizedKustomizationFileNames() {
		rel := path.Join(job.rel, candidate)
		data, err := in.read(rel)
		if err != nil && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			edited.original, _, err = parseForKustomize(new(manifest.Parser), in.source(rel), data)
		}
		if err == nil {
			err = unmarshalKustomization([]byte(edited.original), &spec)
		}
		if err != nil {
			return nil, err.In(in.source(rel))
		}
		name = candidate
		break
	}
	source := in.source(path.Join(job.rel, name))
	err := edit(&spec)
	if err == nil {
		edited.spec, err = json.Marshal(spec)
	}
	if err != nil {
		return nil, manifest.Errorf(0, manifest.ReasonKustomize, "%w", err).In(source)
	}
	if err := checkLimits(string(edited.spec)); err != nil {
		err.Source.Line = 0
		return nil, err.In(source)
	}
	edited.path = filepath.Join(job.dir, name)
	return &edited, nil
}

// Files returns the files that were read, sorted.
func (in *Inputs) Files() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	files := slices.Sorted(maps.Keys(in.reads.files))
	for i, file := range files {
		files[i] = relativeSlash(in.root, file)
	}
	return files
}

// Changed reports whether any read would now give another answer.
func (in *Inputs) Changed() bool { return in.change() != noChange }

func (in *Inputs) change() change {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.reads.change()
}

// Revision returns the commit that is checked out now, or "". A new commit alone does not make the inputs Changed.
func (in *Inputs) Revision() string { return in.checkout().Revision }

func (in *Inputs) checkout() git.Checkout {
	if in.root == "" || in.reads.view != nil {
		return git.Checkout{}
	}
	return git.FindCheckout(in.root)
}
