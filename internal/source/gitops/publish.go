package gitops

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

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

// standing is how a build stands to what was deployed.
type standing struct {
	revision string
	// deployed and other become Policy.Deployed and Policy.OtherRevision.
	deployed, other bool
	// difference says how the two differ, if other is set.
	difference string
}

func (u *updater) standingOf(n *node, env *build.Environment) standing {
	a := u.applications[n.ID]
	status := a.observed.status
	var commits []string
	for _, folder := range a.folders() {
		commits = append(commits, env.Repositories.Commit(folder.Dir))
	}
	var s standing
	if len(commits) > 0 {
		s.revision = commits[0]
	}
	switch match := status.Match(commits); {
	case match == build.MatchOther:
		s.other, s.difference = true, fmt.Sprintf("the checkout is at %.7s, but %.7s was deployed", s.revision, status.Commits[0])
	case status.Unapplied:
		s.other, s.difference = true, "its latest settings have not been deployed"
	case a.observed.live == nil && n.parent != nil && u.standingOf(n.parent, env).other:
		s.other, s.difference = true, "it is not in the revision that was deployed"
	case match == build.MatchSame:
		s.deployed = len(a.result.Manifests.Errors) == 0
	}
	return s
}

// publish returns an application for a snapshot. Each part that has not changed keeps its pointer.
func (u *updater) publish(n *node, env *build.Environment) *source.Application {
	a, standing := u.applications[n.ID], u.standingOf(n, env)
	r, old := a.result, a.published
	next := publication{from: manifestsOrigin{built: r.Manifests, revision: standing.revision, excused: standing.other}}
	if old.Application != nil && len(r.Manifests.Errors) > 0 {
		next.from.revision = old.from.revision // the objects in force are of the last good commit
	}
	if standing.other {
		r = r.Excused(standing.difference)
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
		Deployed: standing.deployed, OtherRevision: standing.other, Inventory: status.Inventory, HealedBy: status.HealedBy,
	}
	if u.cluster != nil {
		policy.ReadOnly = cmp.Or(absenceOf(n.ID, a.observed.live, a.observed.unreadable), status.ReadOnly, standing.difference)
		if policy.ReadOnly == "" && len(a.result.Manifests.Errors) > 0 {
			policy.ReadOnly = fmt.Sprintf("the %s cannot be built, so its objects may be out of date", n.ID)
		}
	}
	for _, d := range a.objects {
		if len(d.Fields) > 0 {
			if policy.Sensitive == nil {
				policy.Sensitive = map[*manifest.Object][][]string{}
			}
			policy.Sensitive[d.Object] = d.Fields
		}
	}
	return policy
}

// samePolicy leaves out Current, which is set if Deployed is.
func samePolicy(a, b source.Policy) bool {
	a.Current, b.Current = nil, nil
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
		live, err := c.client.Get(ctx, resource, id.Namespace, id.Name)
		return live != nil && live.ResourceVersion == version.Load(), err
	}
}

func newApplication(name string, r *build.Result, manifests *manifest.Snapshot, policy *source.Policy) *source.Application {
	const maxReasons = 3
	a := &source.Application{Name: name, Manifests: manifests, Policy: policy}
	var reasons []string
	for _, u := range r.Uncovered {
		reasons, a.Flag = append(reasons, u.Reason), cmp.Or(a.Flag, u.Flag)
	}
	if more := len(reasons) - maxReasons; more > 0 {
		reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more", more))
	}
	a.Uncovered = strings.Join(reasons, "; ")
	return a
}
