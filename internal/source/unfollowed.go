package source

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/manifest"
)

// gitOpsKinds stand for objects that the manifests do not hold. Each has its plural, for people.
var gitOpsKinds = map[schema.GroupKind]string{
	{Group: "argoproj.io", Kind: "Application"}:                   "Argo CD Applications",
	{Group: "argoproj.io", Kind: "ApplicationSet"}:                "Argo CD ApplicationSets",
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:        "Flux HelmReleases",
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}: "Flux Kustomizations",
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
	for wake.Wait(ctx, u.changed) {
		publisher.Publish(u.uncovered(u.upstream.Load()))
	}
}

func (u *Unfollowed) uncovered(upstream *Snapshot) *Snapshot {
	s, named := &Snapshot{}, map[string]bool{}
	for _, a := range upstream.Applications {
		for _, m := range a.Manifests.Objects {
			id := m.IDIn(a.Policy.Namespace)
			plural := gitOpsKinds[id.GroupKind()]
			if plural == "" || id.Kind == "HelmRelease" && u.helmReleasesCovered || named[NameOf(id)] {
				continue
			}
			named[NameOf(id)] = true
			s.Applications = append(s.Applications, &Application{
				Name: NameOf(id), Manifests: &manifest.Snapshot{}, Policy: a.Policy,
				Uncovered: "the workloads behind " + plural + " are judged only with --gitops", Flag: "--gitops",
			})
		}
	}
	return s
}
