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
	"github.com/driftd/driftd/internal/source/gitops/repository"
	"github.com/driftd/driftd/pkg/object"
)

// controller is how one kind of application is followed.
type controller struct {
	// tool starts the names of its applications.
	tool     string
	build    build.Builder
	readOnly func(id object.ID, json []byte) string
}

var controllers = map[schema.GroupKind]controller{
	flux.Kustomization: {"flux", flux.Build, flux.ReadOnly},
	argocd.Application: {"argocd", argocd.Build, argocd.ReadOnly},
}

// updater holds the applications from one update to the next. It is for one goroutine.
type updater struct {
	options      Options
	repositories *repository.Config
	cluster      *cluster // nil if there is none
	applications map[object.ID]*application
	// made has the Applications of each ApplicationSet, as they were last listed.
	made map[object.ID][]*build.Declared
	// secrets has what must be hidden in the objects of each HelmRelease.
	secrets map[object.ID][]string
}

// application is the latest build of a Kustomization or an Application.
type application struct {
	// declared is what was built, and record is what that read. Both are nil if its files have changed since.
	declared *build.Declared
	record   *build.Context
	// result has the last good objects if the build failed, and objects are the same ones as declarations.
	result  *build.Result
	objects []*build.Declared

	// An update may build an application again, after what declares it. Only its last build is published, and only that is kept as good.
	good      *build.Result
	published publication
}

// maxRounds bounds an update whose applications keep changing each other's declarations.
const maxRounds = 2 * maxDepth

// update builds what is out of date, a level of the tree at a time, until nothing is.
func (u *updater) update(ctx context.Context, upstream *source.Snapshot, changed []*files.Inputs) *source.Snapshot {
	for _, a := range u.applications {
		if a.record != nil && slices.ContainsFunc(a.record.Folders(), func(f *build.Folder) bool { return slices.Contains(changed, f.Inputs) }) {
			a.declared, a.record = nil, nil
		}
	}
	var roots []*build.Declared
	var landmarks []string
	for _, a := range upstream.Applications {
		for _, o := range a.Manifests.Objects {
			d := &build.Declared{Object: o, ID: build.IDOf(o, a.Policy.Namespace), Sensitive: build.Sensitive{Fields: a.Policy.Sensitive[o]}}
			roots, landmarks = append(roots, d), append(landmarks, flux.Landmarks(d)...)
		}
	}
	env := &build.Environment{Repositories: u.repositories.Read(landmarks), Overlay: u.options.Overlay}
	if u.cluster != nil {
		env.Cluster = u.cluster
	}
	start, builds := time.Now(), 0
	for round := 1; ; round++ {
		t := u.walk(ctx, roots)
		env.Declared = t.declared
		built := u.buildOutdated(ctx, env, t.nodes)
		if builds += len(built); len(built) > 0 && round < maxRounds && ctx.Err() == nil {
			continue
		}
		for _, n := range built {
			n.err = n.Errorf(build.ReasonCycle, nil, "%s: what it is built from changes with each build", n.ID)
		}
		maps.DeleteFunc(u.applications, func(id object.ID, _ *application) bool { return t.byID[id] == nil })
		t.findDependencyCycles()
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
		if a == nil {
			a = &application{result: build.NewResult(n.ID.Namespace)}
			u.applications[n.ID] = a
		}
		if n.endless || n.Equal(a.declared) && a.record.Current(ctx, env) {
			continue
		}
		built = append(built, n)
		builds.Go(func() error {
			start := time.Now()
			a.build(ctx, env, n.Declared)
			u.options.Log.Debug("built", "application", n.name(), "objects", len(a.objects), "took", time.Since(start))
			return nil
		})
	}
	_ = builds.Wait() // a build's errors are in its result
	return built
}

func (a *application) build(ctx context.Context, env *build.Environment, d *build.Declared) {
	result, record := build.Run(ctx, env, d, controllers[d.ID.GroupKind()].build)
	a.declared, a.record, a.result, a.objects = d, record, result.After(a.good), nil
	for _, o := range a.result.Manifests.Objects {
		a.objects = append(a.objects, &build.Declared{Object: o, ID: build.IDOf(o, a.result.Namespace), Sensitive: a.result.Sensitive[build.IDOf(o, "")]})
	}
}

// inputs returns the records of all files that were read, in a fixed order.
func (u *updater) inputs() (inputs []*files.Inputs) {
	for _, id := range slices.SortedFunc(maps.Keys(u.applications), object.ID.Compare) {
		if record := u.applications[id].record; record != nil {
			for _, folder := range record.Folders() {
				inputs = append(inputs, folder.Inputs)
			}
		}
	}
	return inputs
}
