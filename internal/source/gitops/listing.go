package gitops

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// listing is the live objects of one kind. While err is set, they are the last that were seen.
type listing struct {
	objects listedByID
	err     error
	// partial is set if only Options.Namespace may be listed.
	partial bool
}

type listedByID map[object.ID]listed

type listed struct {
	live     *object.Live
	declared *build.Declared
}

// fromCluster reports whether the applications are those in the cluster, and not those that files declare.
func (u *updater) fromCluster() bool { return len(u.options.Paths) == 0 }

func (u *updater) listedKinds() []schema.GroupKind {
	if u.options.SkipArgoCD {
		return []schema.GroupKind{flux.Kustomization, flux.HelmRelease}
	}
	return []schema.GroupKind{flux.Kustomization, flux.HelmRelease, argocd.Application}
}

// listAll reads the live applications and HelmReleases.
func (u *updater) listAll(ctx context.Context) {
	for _, kind := range u.listedKinds() {
		old := u.listings[kind]
		objects, err := u.cluster.List(ctx, build.Query{Kind: kind, Namespace: informer.AllNamespaces})
		partial := apierrors.IsForbidden(err) && (old.partial || len(old.objects) == 0)
		if partial {
			objects, err = u.cluster.List(ctx, build.Query{Kind: kind, Namespace: u.options.Namespace})
		}
		next := listing{objects: old.objects, err: err, partial: partial}
		if err == nil {
			next.objects = u.declare(kind, objects, old.objects)
		}
		u.listings[kind] = next
	}
}

// declare gives each live object a declaration. One that has not changed keeps the one in old.
func (u *updater) declare(kind schema.GroupKind, objects []*object.Live, old listedByID) listedByID {
	resource, _ := u.cluster.resource(kind) // it has just been listed
	all := make(listedByID, len(objects))
	for _, live := range objects {
		id := object.NewID(kind, live.Namespace, live.Name)
		entry := old[id]
		if entry.live != live {
			at := manifest.Source{File: source.NameOf(id)}
			entry = listed{live, build.FromLive(resource.GroupVersion().String(), id, live, at)}
		}
		all[id] = entry
	}
	return all
}

// namedApplication returns the live application that Options.Application names, if there is one that can be read.
// The source that says what it deployed reports why there is not.
func (u *updater) namedApplication(ctx context.Context) (found []*build.Declared) {
	_, named := appname.Split(u.options.Application)
	for kind := range controllers {
		id := object.NewID(kind, named.Namespace, named.Name)
		if source.NameOf(id) != u.options.Application {
			continue
		}
		if live, _ := u.cluster.Get(ctx, id); live != nil {
			found = append(found, u.declare(kind, []*object.Live{live}, nil)[id].declared)
		}
	}
	return found
}

// walkListings returns a flat tree of the live applications.
func (u *updater) walkListings() *tree {
	t := newTree()
	for _, kind := range u.listedKinds() {
		objects := u.listings[kind].objects
		for _, id := range slices.SortedFunc(maps.Keys(objects), object.ID.Compare) {
			d := objects[id].declared
			t.declared[kind] = append(t.declared[kind], d)
			if _, isApplication := controllers[kind]; isApplication {
				t.byID[id] = &node{Declared: d}
				t.nodes = append(t.nodes, t.byID[id])
			}
		}
	}
	for _, n := range t.nodes {
		if a := u.applications[n.ID]; a != nil {
			t.addBuilt(a.objects)
		}
	}
	return t
}

// addBuilt notes the objects that a live application builds. If one is another application,
// only its built form tells which of its settings came from a Secret.
func (t *tree) addBuilt(objects []*build.Declared) {
	for _, d := range objects {
		kind := d.ID.GroupKind()
		t.declared[kind] = append(t.declared[kind], d)
		if n := t.byID[d.ID]; n != nil && d.HasSecrets() {
			n.Declared = d
		}
	}
}

// isOutOfScope reports whether an application has deployed nothing to the namespace that was asked for.
// One with no inventory has deployed nothing at all, and counts only where it is meant to deploy.
func (u *updater) isOutOfScope(status build.Status, a *source.Application) bool {
	namespace := u.options.Scope.Namespace
	switch {
	case namespace == "":
		return false
	case status.Inventory == nil:
		return len(a.Manifests.Objects) == 0 && status.Namespace != namespace
	}
	return !source.HasAnyIn(status.Inventory, namespace)
}

// reportListings adds to a snapshot what could not be listed.
func (u *updater) reportListings(s *source.Snapshot) {
	for _, kind := range u.listedKinds() {
		switch l := u.listings[kind]; {
		case apierrors.IsForbidden(l.err) && u.options.Scope.Implied && len(l.objects) == 0:
			s.Notes = append(s.Notes,
				fmt.Sprintf("The %ss of %s are left out: this identity may not list them.", kind.Kind, kind.Group))
		case l.err != nil:
			err := manifest.Errorf(0, informer.Reason(l.err), "list each %s: %w", kind, l.err)
			s.Errors = append(s.Errors, err.In("--gitops"))
		case l.partial:
			s.Notes = append(s.Notes,
				fmt.Sprintf("Only the %ss in the namespace %s are followed: this identity may not list them all.",
					kind.Kind, u.options.Namespace))
		}
	}
}
