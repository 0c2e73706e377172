package gitops

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// publication is an application as it was last published, with what it was made from.
type publication struct {
	*source.Application
	from manifestsOrigin
	// confirmed is the live object's latest resourceVersion for which the policy holds. It is "" during a release.
	confirmed *atomic.Value
}

// manifestsOrigin is all that an application's manifests are made from.
type manifestsOrigin struct {
	built           *manifest.Snapshot
	cycle, revision string
	excused         bool
}

// publish returns an application for a snapshot. Each part that has not changed keeps its pointer.
func (u *updater) publish(n *node, env *build.Environment) *source.Application {
	a, standing := u.applications[n.ID], u.standingOf(n, env)
	r, old := a.result, a.published
	next := publication{from: manifestsOrigin{built: r.Manifests, revision: standing.revision, excused: standing.excused}}
	if standing.excused {
		r = r.Excused(standing.difference)
	}
	if u.options.Scope.Implied {
		r = r.WithinRights()
	}
	manifests := *r.Manifests
	manifests.Revision = next.from.revision
	if n.err != nil {
		manifests.Errors, next.from.cycle = append(slices.Clone(manifests.Errors), n.err), n.err.Error()
	}
	next.Application = newApplication(n.name(), r, &manifests, u.policyOf(n, standing))
	next.Behind = a.redact(a.observed.status.Behind)

	if old.Application != nil && old.from == next.from {
		next.Manifests = old.Manifests
	}
	if old.Application != nil && samePolicy(*old.Policy, *next.Policy) && old.from.revision == next.from.revision {
		next.Policy, next.confirmed = old.Policy, old.confirmed
	} else if standing.deployed {
		next.confirmed = &atomic.Value{}
		next.Policy.Current = u.cluster.isStillAt(n.ID, next.confirmed)
	} else if u.cluster != nil && next.Policy.ReadOnly == "" {
		next.confirmed = &atomic.Value{}
		next.Policy.Hold = holdUnless(u.cluster.isStillAt(n.ID, next.confirmed), next.Policy.Hold)
	}
	if next.confirmed != nil {
		next.confirmed.Store(a.observed.settledVersion())
	}
	if old.Application != nil && *next.Application == *old.Application {
		next.Application = old.Application
	}
	a.good, a.published = a.result, next
	return next.Application
}

func (u *updater) policyOf(n *node, standing standing) *source.Policy {
	a := u.applications[n.ID]
	status := a.observed.status
	policy := &source.Policy{
		Namespace: a.result.Namespace, Rank: source.RankBuild, Rules: a.result.Rules,
		Deployed: standing.deployed, OtherRevision: standing.difference != "", HealedBy: status.HealedBy,
		Inventory: status.Inventory, InventoryTime: status.Time, Deploying: status.Deploying,
	}
	if u.cluster != nil {
		absence := absenceOf(n.ID, a.observed.live, a.observed.unreadable)
		policy.ReadOnly = cmp.Or(absence, status.ReadOnly, standing.difference, a.outdated())
		if hold := controllers[n.ID.GroupKind()].hold; hold != nil {
			id, client := n.ID, u.cluster.client
			policy.Hold = func(ctx context.Context) (string, error) { return hold(ctx, client, id) }
		}
	}
	if standing.deployed {
		policy.Unpruned = status.Unpruned
	}
	policy.Secrets = a.result.Secrets
	for _, d := range a.objects {
		if slices.Contains(a.result.Secondary, build.IDOf(d.Object, "")) {
			policy.Secondary = sets.New(d.Object).Union(policy.Secondary)
		}
		if len(d.Fields) > 0 {
			if policy.Sensitive == nil {
				policy.Sensitive = map[*manifest.Object][][]string{}
			}
			policy.Sensitive[d.Object] = d.Fields
		}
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

// samePolicy leaves out the functions. Current is set if Deployed is, and Hold depends on nothing else in a Policy.
func samePolicy(a, b source.Policy) bool {
	a.Current, a.Hold, b.Current, b.Hold = nil, nil, nil, nil
	return reflect.DeepEqual(a, b)
}

// settledVersion returns the live object's resourceVersion, or "" while a release is under way.
func (o *observation) settledVersion() string {
	if o.status.Deploying {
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

// holdUnless returns a Policy.Hold that also waits while the live object is ahead of its watch: it may just have been suspended.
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

func newApplication(name string, r *build.Result, manifests *manifest.Snapshot, policy *source.Policy) *source.Application {
	a := &source.Application{Name: name, Manifests: manifests, Policy: policy}
	var reasons []string
	for _, u := range r.Uncovered {
		reasons, a.Flag = append(reasons, u.Reason), cmp.Or(a.Flag, u.Flag)
	}
	a.Uncovered = phrase.Join(reasons, "; ", 3)
	return a
}
