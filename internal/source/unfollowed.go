package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/manifest"
)

// gitOpsKind is a kind that stands for objects which the manifests do not hold.
type gitOpsKind struct {
	schema.GroupKind
	// tool begins an application's name, and plural is for people.
	tool, plural string
}

var gitOpsKinds = []gitOpsKind{
	{schema.GroupKind{Group: "argoproj.io", Kind: "Application"}, "argocd", "Argo CD Applications"},
	{schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}, "argocd", "Argo CD ApplicationSets"},
	{schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}, "helm", "Flux HelmReleases"},
	{schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, "flux", "Flux Kustomizations"},
}

// Unfollowed takes the place of the GitOps source when that is off. It supplies
// an uncovered application for each object that it would have followed.
type Unfollowed struct {
	helmReleasesCovered bool
	upstream            atomic.Pointer[Snapshot]
	changed             wake.Signal
}

// NewUnfollowed returns a Follower. It leaves HelmReleases out if Helm's records are followed anyway.
func NewUnfollowed(helmReleasesCovered bool) *Unfollowed {
	return &Unfollowed{helmReleasesCovered: helmReleasesCovered, changed: wake.NewSignal()}
}

// Follow implements Follower.
func (u *Unfollowed) Follow(upstream *Snapshot) {
	u.upstream.Store(upstream)
	u.changed.Send()
}

// Run implements Source.
func (u *Unfollowed) Run(ctx context.Context, publish func(*Snapshot)) {
	publisher := NewPublisher(publish)
	for {
		select {
		case <-u.changed:
			publisher.Publish(u.uncovered(u.upstream.Load()))
		case <-ctx.Done():
			return
		}
	}
}

func (u *Unfollowed) uncovered(upstream *Snapshot) *Snapshot {
	s, named := &Snapshot{}, map[string]bool{}
	for _, a := range upstream.Applications {
		for _, m := range a.Manifests.Objects {
			i := slices.IndexFunc(gitOpsKinds, func(k gitOpsKind) bool {
				return k.Kind == m.Kind && k.Group == m.GroupVersionKind().Group
			})
			if i < 0 || gitOpsKinds[i].tool == "helm" && u.helmReleasesCovered {
				continue
			}
			kind := gitOpsKinds[i]
			name := fmt.Sprintf("%s:%s/%s", kind.tool, cmp.Or(m.Namespace, a.Policy.Namespace), m.Name)
			if named[name] {
				continue
			}
			named[name] = true
			s.Applications = append(s.Applications, &Application{
				Name: name, Manifests: &manifest.Snapshot{}, Policy: a.Policy,
				Uncovered: "the workloads behind " + kind.plural + " are judged only with --gitops", Flag: "--gitops",
			})
		}
	}
	return s
}
