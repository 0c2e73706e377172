package gitops

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// publication is the policy that an application was last published with, and the revision that it holds for.
type publication struct {
	policy   *source.Policy
	revision string
	// confirmed is the live object's latest resourceVersion for which the policy holds. It is "" during a release.
	confirmed *atomic.Value
}

// publish returns an application for a snapshot. A policy that has not changed keeps its pointer.
func (u *updater) publish(n *node, env *build.Environment) *source.Application {
	a, origin := u.applications[n.ID], u.provenanceOf(n, env)
	policy := u.policyOf(n, origin)
	if old := a.published; old.policy == nil || !old.policy.Equal(policy) || old.revision != origin.revision {
		a.published = publication{policy, origin.revision, &atomic.Value{}}
		if origin.deployed {
			policy.Current = u.cluster.isStillAt(n.ID, a.published.confirmed)
		} else if u.cluster != nil && policy.ReadOnly == "" {
			policy.Hold = holdUnless(u.cluster.isStillAt(n.ID, a.published.confirmed), policy.Hold)
		}
	}
	a.published.confirmed.Store(a.observed.settledVersion())
	a.good = a.result

	r := a.result
	if origin.undeployed {
		r = r.UncoverErrors(origin.difference+": ", reasonsInFiles...)
	}
	if u.options.Scope.Implied { // no flag asked for it, so what the identity may not read is no error
		r = r.UncoverErrors("", informer.ReasonForbidden)
	}
	manifests := *r.Manifests
	manifests.Revision = origin.revision
	if n.err != nil {
		manifests.Errors = append(slices.Clone(manifests.Errors), n.err)
	}
	published := r.Application(source.NameOf(n.ID), a.published.policy)
	published.Manifests, published.Behind = &manifests, a.redact(a.observed.status.Behind)
	return published
}

// reasonsInFiles are those of faults in files. In files that were not deployed, a fault says nothing of the cluster.
var reasonsInFiles = []string{
	build.ReasonInvalid, build.ReasonVariable, build.ReasonChart,
	manifest.ReasonKustomize, manifest.ReasonSyntax, manifest.ReasonInvalid,
}

func (u *updater) policyOf(n *node, origin provenance) *source.Policy {
	a := u.applications[n.ID]
	status := a.observed.status
	policy := a.result.Policy()
	policy.Deployed, policy.OtherRevision = origin.deployed, origin.difference != ""
	policy.HealedBy = status.HealedBy
	policy.Deploying, policy.DeployingRevision = status.Deploying, status.DeployingRevision
	policy.Inventory, policy.InventoryTime = status.Inventory, status.Time
	if u.cluster != nil {
		absence := absenceOf(n.ID, a.observed.live, a.observed.unreadable)
		policy.ReadOnly = cmp.Or(absence, status.ReadOnly, origin.difference, a.outdated())
		if hold := controllers[n.ID.GroupKind()].hold; hold != nil {
			id, client := n.ID, u.cluster.client
			policy.Hold = func(ctx context.Context) (string, error) { return hold(ctx, client, id) }
		}
	}
	if origin.deployed {
		policy.Unpruned = status.Unpruned
	}
	return policy
}

// outdated says why the objects are those of an earlier build, or returns "".
func (a *application) outdated() string {
	switch {
	case a.pending:
		return "its artifact is being fetched"
	case len(a.result.Manifests.Errors) > 0:
		return "its latest build failed, so its objects may be out of date"
	}
	return ""
}

// settledVersion returns the live object's resourceVersion, or "" if it is absent or a release is under way.
func (o *observation) settledVersion() string {
	if o.live == nil || o.status.Deploying {
		return ""
	}
	return o.live.ResourceVersion
}

// isStillAt returns a Policy.Current. Both deployers write their status before they write any object.
func (c *cluster) isStillAt(id object.ID, version *atomic.Value) func(context.Context) (bool, error) {
	resource, err := c.resource(id.GroupKind())
	return func(ctx context.Context) (bool, error) {
		if err != nil {
			return false, err
		}
		live, err := c.client.Find(ctx, resource.GroupVersionResource, id.Namespace, id.Name)
		return live != nil && live.ResourceVersion == version.Load(), err
	}
}

// holdUnless returns a Policy.Hold that also bars writes while the live object
// is newer than the version that its watch gave. It may just have been suspended.
func holdUnless(
	isCurrent func(context.Context) (bool, error), other func(context.Context) (string, error),
) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		switch current, err := isCurrent(ctx); {
		case err != nil:
			return "", err
		case !current:
			return "its deployer's settings have just changed", nil
		case other != nil:
			return other(ctx)
		}
		return "", nil
	}
}
