package files

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/manifest"
)

// kustomizeJob says what to build. Nothing in it changes during the build.
type kustomizeJob struct {
	dir     string // with no links in it
	rel     string // of dir, from the folder that sources are relative to
	command string // the path to suggest for kubectl kustomize

	// source and excludes take a path from the folder that sources are relative to.
	source   func(rel string) string
	excludes func(rel string) bool

	tools       *knowntools.Table
	substitutes substitutes
	within      string               // if set, the folder that no path may leave
	anyFile     bool                 // a kustomization may list files outside its own folder
	edited      *editedKustomization // if set, it replaces the kustomization of dir
	parallel    bool                 // other builds are likely to run at the same time
}

// build is what a kustomization was made from.
type build struct {
	reads
	dir       string
	component bool
	cyclic    bool
	// bases has the folders that it includes, at any depth. Those that bring
	// resources are true; components and transformers are false.
	bases map[string]bool
}

// kustomizer runs one build. It is also the file system that kustomize sees, so
// that it can record each input and validate it before kustomize acts on it.
type kustomizer struct {
	filesys.FileSystem
	*build
	job kustomizeJob
	ctx context.Context //nolint:containedctx // The methods of filesys.FileSystem take none.

	parser     manifest.Parser
	asked      string                        // the path that kustomize last asked for, before links were resolved
	top        string                        // the kustomization file of dir
	keepOrigin bool                          // the kustomization itself asks for origin annotations
	unsorted   bool                          // the output is left for collect to sort
	resources  map[string]*manifest.Snapshot // the files listed as resources
	configs    map[string]bool               // the files and folders listed as generators or transformers
	includes   map[string][]string           // the folders that each folder's kustomization lists
	readCost   int                           // of all reads so far; see maxBuildInput
	refusal    *manifest.Error               // the first input that was refused

	alone      bool // no other build is running
	needsAlone bool // the build changes kustomize's globals
	warnings   warningFilter
}

// kustomizeGlobals guards the OpenAPI schema that kustomize keeps in a global,
// and the standard logger's output. Builds that change neither share the lock.
var kustomizeGlobals sync.RWMutex

// limitPatchCopies bounds JSON patches, in which each copy operation can double an object.
var limitPatchCopies = sync.OnceFunc(func() {
	if jsonpatch.AccumulatedCopySizeLimit == 0 {
		jsonpatch.AccumulatedCopySizeLimit = 4 << 20
	}
})

// kustomize builds as `kubectl kustomize` would, but fetches nothing and runs
// nothing. Kustomize cannot be interrupted, so when ctx ends the build is left
// to fail at its next read, or to finish unseen.
func kustomize(ctx context.Context, job kustomizeJob) (*build, *manifest.Snapshot) {
	limitPatchCopies()
	var k *kustomizer
	done := make(chan *manifest.Snapshot, 1)
	go func() {
		k = newKustomizer(ctx, job, !job.parallel)
		c := k.lockAndBuild()
		if k.needsAlone && !k.alone {
			k = newKustomizer(ctx, job, true)
			c = k.lockAndBuild()
		}
		done <- c
	}()
	select {
	case c := <-done:
		k.interrupted = ctx.Err() != nil
		return k.build, c
	case <-ctx.Done():
		b := &build{reads: reads{interrupted: true}, dir: job.dir, bases: map[string]bool{}}
		return b, manifest.Failure(manifest.Errorf(0, manifest.ReasonKustomize, "the build was interrupted: %w", ctx.Err()).In(job.source(job.rel)))
	}
}

func newKustomizer(ctx context.Context, job kustomizeJob, alone bool) *kustomizer {
	return &kustomizer{
		FileSystem: filesys.MakeFsOnDisk(),
		build:      &build{reads: newReads(job.substitutes), dir: job.dir, bases: map[string]bool{}},
		job:        job,
		parser:     manifest.Parser{Tools: job.tools},
		ctx:        ctx,
		top:        filepath.Join(job.dir, "kustomization.yaml"),
		resources:  map[string]*manifest.Snapshot{},
		configs:    map[string]bool{},
		includes:   map[string][]string{},
		alone:      alone,
	}
}

func (k *kustomizer) lockAndBuild() *manifest.Snapshot {
	if k.alone {
		kustomizeGlobals.Lock()
		defer kustomizeGlobals.Unlock()
	} else {
		kustomizeGlobals.RLock()
		defer kustomizeGlobals.RUnlock()
		// Kustomize loads its schema on first use, but reads parts of it without a lock.
		openapi.Schema()
	}
	built, err := k.run(k.dir)
	if k.alone && k.needsAlone {
		k.warnings.restore()
		openapi.ResetOpenAPI() // or this build's schema would shape the next one
	}
	switch {
	case k.refusal != nil:
		return manifest.Failure(k.refusal)
	case err != nil:
		return manifest.Failure(manifest.Errorf(0, manifest.ReasonKustomize, "kustomize: %s; for more, run kubectl kustomize %s",
			explainKustomize(err), k.job.command).In(k.name(k.top)))
	}
	return k.collect(built)
}

func (k *kustomizer) run(dir string) (built resmap.ResMap, err error) {
	defer func() {
		// Odd input makes kustomize panic, and one bad folder must not end the daemon.
		if recover() != nil {
			built, err = nil, errKustomizePanic
		}
	}()
	options := krusty.MakeDefaultOptions() // no plugins, no Helm
	options.Reorder = krusty.ReorderOptionUnspecified
	if k.job.anyFile {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(k, dir)
}

var errKustomizePanic = errors.New("it crashed on this input")

// relative returns a file's path from the folder that sources are relative to.
func (k *kustomizer) relative(file string) string {
	return path.Join(k.job.rel, relativeSlash(k.dir, file))
}

// name returns a file's source. For a link, that is the name that kustomize asked for.
func (k *kustomizer) name(file string) string {
	if _, asked := k.lookups[file]; !asked {
		link := ""
		for path, resolved := range k.lookups {
			if resolved == file && (link == "" || path < link) {
				link = path
			}
		}
		if link != "" {
			file = link
		}
	}
	return k.job.source(k.relative(file))
}
