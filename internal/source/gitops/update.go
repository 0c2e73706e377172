package gitops

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/argocd"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux"
	"github.com/driftd/driftd/internal/source/gitops/storage"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// controller is how one kind of application is followed.
type controller struct {
	build   build.Builder
	observe build.Observer
	// hold, if set, serves source.Policy.Hold.
	hold func(context.Context, *informer.Client, object.ID) (string, error)
	// reads, if set, returns the other live objects that observe will ask for.
	reads func(*build.Declared) []object.ID
}

var controllers = map[schema.GroupKind]controller{
	flux.Kustomization: {build: flux.Build, observe: flux.Observe, reads: flux.Sources},
	argocd.Application: {build: argocd.Build, observe: argocd.Observe, hold: argocd.Hold},
}

// updater holds the applications from one update to the next. It is for one goroutine.
type updater struct {
	*Source
	cluster      *cluster       // nil if there is none
	artifacts    *storage.Store // nil if there are paths
	applications map[object.ID]*application
	// made has the Applications of each ApplicationSet, as they were last listed.
	made     map[object.ID][]*build.Declared
	releases map[object.ID]*release
	// started is set once an update has had every application's input.
	started bool
	// listings has the live applications and HelmReleases, if there are no paths.
	listings map[schema.GroupKind]listing
}

// application is the latest build of a Kustomization or an Application.
type application struct {
	observed observation
	// declared is what was built, or nil if its files have changed since. Record is what the build read.
	declared *build.Declared
	record   *build.Context
	// result has the last good objects if the build failed, and objects are the same ones as declarations.
	result  *build.Result
	objects []*build.Declared
	// pending is set while the result is an earlier one, since the build waits for its artifact.
	pending bool
	checked modification

	// good is the result that was last published, whose objects stay if a later build fails. An update may build
	// an application more than once, as what declares it changes, and only the last of those builds counts.
	good      *build.Result
	published publication
}

// maxRounds bounds an update whose applications keep changing each other's declarations.
const maxRounds = 2 * maxDepth

// update builds what is out of date, a level of the tree at a time, until nothing is.
func (u *updater) update(ctx context.Context, upstream *source.Snapshot, changed []*files.Inputs) *source.Snapshot {
	for _, a := range u.applications {
		if slices.ContainsFunc(a.folders(), func(f *build.Folder) bool { return slices.Contains(changed, f.Inputs) }) {
			a.declared = nil
		}
	}
	var roots []*build.Declared
	for _, a := range upstream.Applications {
		for _, o := range a.Manifests.Objects {
			d := &build.Declared{
				Object: o, ID: o.IDIn(a.Policy.Namespace), Sensitive: build.Sensitive{Fields: a.Policy.Sensitive[o]},
			}
			roots = append(roots, d)
		}
	}
	roots = append(roots, u.namedApplication(ctx)...) // last, so that a declaration outranks it
	var expectedPaths []string
	for _, d := range roots {
		expectedPaths = append(expectedPaths, flux.ExpectedPaths(d)...)
	}
	env := &build.Environment{
		Repositories: u.repositories.Read(expectedPaths), Artifacts: u.artifacts, Wake: u.changed.Send,
		Overlay: u.options.Overlay, Proposal: u.options.Proposal, ArgoCDDestinations: u.options.ArgoCDDestinations,
	}
	if u.cluster != nil {
		env.Cluster = u.cluster
	}
	if u.fromCluster() {
		u.listAll(ctx)
	}
	start, builds := time.Now(), 0
	for round := 1; ; round++ {
		t := u.walk(ctx, roots)
		env.Declared = t.declared
		u.observe(ctx, env, t)
		built := u.buildOutdated(ctx, env, t.nodes)
		builds += len(built)
		if len(built) > 0 && round < maxRounds && ctx.Err() == nil {
			continue
		}
		for _, n := range built {
			n.err = n.Errorf(build.ReasonCycle, "", "what it is built from changes with each build")
		}
		maps.DeleteFunc(u.applications, func(id object.ID, _ *application) bool { return t.byID[id] == nil })
		if !u.fromCluster() { // there, Flux reports them itself
			t.findDependencyCycles()
		}
		if builds > 0 {
			u.options.Log.Debug("applications are up to date", "builds", builds, "took", time.Since(start))
		}
		return u.snapshot(ctx, env, t)
	}
}

// buildOutdated builds in parallel the nodes that are out of date, and returns them.
func (u *updater) buildOutdated(ctx context.Context, env *build.Environment, nodes []*node) (built []*node) {
	var builds errgroup.Group
	builds.SetLimit(runtime.GOMAXPROCS(0) + 1) // one may be waiting for the cluster
	for _, n := range nodes {
		a := u.applications[n.ID]
		if n.endless || a.observed.settings.Equal(a.declared) && a.record.Current(ctx, env) {
			continue
		}
		built = append(built, n)
		builds.Go(func() error {
			start := time.Now()
			a.build(ctx, env)
			name := source.NameOf(n.ID)
			u.options.Log.Debug("built", "application", name, "objects", len(a.objects), "took", time.Since(start))
			return nil
		})
	}
	_ = builds.Wait() // a build's errors are in its result
	return built
}

// folders returns the checkouts that the latest build read.
func (a *application) folders() []*build.Folder {
	if a.record == nil {
		return nil
	}
	return a.record.Folders()
}

// redact hides, in a message of the deployer's, the values from Secrets that the application is built with.
func (a *application) redact(message string) string {
	if a.record == nil || message == "" {
		return message
	}
	return a.record.Redact(message)
}

func (a *application) build(ctx context.Context, env *build.Environment) {
	d := a.observed.settings
	result, record := build.Run(ctx, env, d, controllers[d.ID.GroupKind()].build)
	a.declared, a.record, a.pending = d, record, result.Pending
	if a.pending {
		return
	}
	a.result, a.objects = result.After(a.good), nil
	for _, o := range a.result.Manifests.Objects {
		id, sensitive := o.IDIn(a.result.Namespace), a.result.Sensitive[o.IDIn("")]
		a.objects = append(a.objects, &build.Declared{Object: o, ID: id, Sensitive: sensitive})
	}
}

// inputs returns the records of all files that were read, in a fixed order.
func (u *updater) inputs() (inputs []*files.Inputs) {
	for _, id := range slices.SortedFunc(maps.Keys(u.applications), object.ID.Compare) {
		for _, folder := range u.applications[id].folders() {
			inputs = append(inputs, folder.Inputs)
		}
	}
	return inputs
}
