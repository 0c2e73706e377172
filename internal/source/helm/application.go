package helm

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// application is kept with its input, so that it keeps its pointer until that changes.
type application struct {
	*source.Application
	input applicationInput
}

// applicationInput is all that an application is made from.
type applicationInput struct {
	// release is nil if there is no record, and then absent or err says why.
	release     *release
	absent      string
	helmRelease source.HelmRelease
	outranked   []outranked
	// leftOut is what release.leftOut returned.
	leftOut []string
	// err is why the records cannot be seen now.
	err error
}

func (in applicationInput) equal(other applicationInput) bool {
	return in.release == other.release && in.absent == other.absent && slices.Equal(in.outranked, other.outranked) &&
		slices.Equal(in.leftOut, other.leftOut) && fmt.Sprint(in.err) == fmt.Sprint(other.err) &&
		reflect.DeepEqual(in.helmRelease, other.helmRelease)
}

func (f *follower) newApplication(id releaseID, in applicationInput) *source.Application {
	policy := &source.Policy{Namespace: id.namespace, Rank: source.RankRecord}
	if !f.options.trusts(id.namespace) {
		policy.ConfinedTo = id.namespace
	}
	a := &source.Application{Name: id.application(), Manifests: &manifest.Snapshot{}, Policy: policy}
	a.Uncovered, a.Behind = in.absent, in.helmRelease.Behind
	if r := in.release; r != nil {
		a.Manifests, a.Uncovered = without(r.manifests, in.outranked), r.uncovered
		addUnmanaged(a, r, in.leftOut)
		policy.Namespace, policy.Upcoming, policy.Deployed = r.namespace, r.upcoming, !r.attempted
		a.Behind = cmp.Or(in.helmRelease.Behind, r.behind)
		policy.Operation = string(r.deployed.operation)
		policy.Current = isCurrent(f.metadata, r.storage, id, r.versions)
		policy.ReadOnly, policy.HealedBy = cmp.Or(in.helmRelease.ReadOnly, r.readOnly), in.helmRelease.HealedBy
	}
	if in.helmRelease.Origin != "" {
		var err error
		if policy.Rules, err = ignoreRules(in.helmRelease, a.Manifests.Objects, policy.Namespace); err != nil {
			a.Manifests = withErrors(a.Manifests, id.failure(manifest.ReasonInvalid, err))
			policy.ReadOnly = cmp.Or(policy.ReadOnly, "an ignore rule of the "+in.helmRelease.Origin+" is not valid")
		}
	}
	if in.release != nil {
		hideValues(policy, in.release, in.helmRelease, a.Manifests.Objects)
	}
	if in.err != nil {
		a.Manifests = withErrors(a.Manifests,
			id.failure(informer.Reason(in.err), fmt.Errorf("cannot follow the release: %w", in.err)))
		policy.ReadOnly = "the release's records cannot be read"
	}
	return a
}
