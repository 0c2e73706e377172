package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

const reasonUnusedRepo = "RepositoryUnused" // no application deploys from a --repo

func (u *updater) snapshot(ctx context.Context, env *build.Environment, t *tree) *source.Snapshot {
	s, elsewhere := &source.Snapshot{}, 0
	for _, n := range t.nodes {
		if a := u.applications[n.ID]; a.pending && a.published.policy == nil {
			s.Pending = s.Pending || !u.started
			continue
		}
		published := u.publish(n, env)
		switch status := u.applications[n.ID].observed.status; {
		case u.fromCluster() && status.Elsewhere:
			elsewhere++
		case !u.isOutOfScope(status, published):
			s.Applications = append(s.Applications, published)
		}
	}
	if elsewhere > 0 {
		note := fmt.Sprintf("Applications that deploy to another cluster are left out: %d.", elsewhere)
		s.Notes = append(s.Notes, note)
	}
	u.addReleases(ctx, env, t, s)
	if u.fromCluster() {
		u.reportListings(s)
	} else {
		u.reportApplicationSets(t, s)
		u.reportUnusedRepos(env, s)
	}
	for _, d := range t.unique(flux.ResourceSet) {
		addUnfollowed(s, d, build.Uncoveredf("a ResourceSet, whose templates driftd does not render"))
	}
	u.started, s.Reads = !s.Pending, u.reads()
	slices.SortFunc(s.Applications, func(a, b *source.Application) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// reportUnusedRepos adds an error for each --repo that no application asks for, which is most likely misspelt.
func (u *updater) reportUnusedRepos(env *build.Environment, s *source.Snapshot) {
	for _, a := range u.applications {
		if len(a.result.Manifests.Errors) > 0 {
			return // it may declare the one that would ask
		}
	}
	for _, flag := range env.Repositories.Unused() {
		err := manifest.Errorf(0, reasonUnusedRepo, "no application deploys from %s", flag)
		s.Errors = append(s.Errors, err.In("--repo"))
	}
}

// reads returns the value for source.Snapshot.Reads. A daemon has no use for it, so it is nil unless Once is set.
func (u *updater) reads() []object.ID {
	switch {
	case u.cluster == nil || !u.options.Once:
		return nil
	case u.artifacts == nil:
		reads := u.cluster.reads()
		for _, a := range u.applications {
			reads = append(reads, a.observed.status.HoldReads...)
		}
		return reads
	}
	return append(u.cluster.reads(), u.artifacts.Services()...)
}

// reportApplicationSets adds each set of which no Application can be followed.
func (u *updater) reportApplicationSets(t *tree, s *source.Snapshot) {
	for _, d := range t.unique(argocd.ApplicationSet) {
		switch err := t.setErrors[d.ID]; {
		case u.options.SkipArgoCD:
		case err != nil:
			addUnfollowed(s, d, d.Errorf(informer.Reason(err), "", "list its Applications: %w", err))
		case u.cluster == nil:
			addUnfollowed(s, d,
				build.Uncoveredf("an ApplicationSet: its Applications are read from the cluster, and there is none"))
		case len(u.made[d.ID]) == 0:
			addUnfollowed(s, d, build.Uncoveredf("an ApplicationSet that has made no Application in the cluster"))
		}
	}
	maps.DeleteFunc(u.made, func(id object.ID, _ []*build.Declared) bool {
		_, declared := t.setErrors[id]
		return !declared
	})
}

var unfollowedPolicy = &source.Policy{Rank: source.RankBuild}

// addUnfollowed lists an object that is not itself an application as one, to say why it is not followed.
func addUnfollowed(s *source.Snapshot, d *build.Declared, err error) {
	name := source.NameOf(d.ID)
	if slices.ContainsFunc(s.Applications, func(a *source.Application) bool { return a.Name == name }) {
		name += " (" + d.Kind + ")"
	}
	r := build.NewResult(d.ID.Namespace)
	r.Fail(d, err)
	s.Applications = append(s.Applications, r.Application(name, unfollowedPolicy))
}

// unique returns the declaration in force of each object of a kind, sorted.
func (t *tree) unique(kind schema.GroupKind) []*build.Declared {
	last := map[object.ID]*build.Declared{}
	for _, d := range t.declared[kind] {
		last[d.ID] = d
	}
	return slices.SortedFunc(maps.Values(last), func(a, b *build.Declared) int { return a.ID.Compare(b.ID) })
}
