package argocdapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/manifest"
)

// publication is an application as it was last published, with what it was made from.
type publication struct {
	*source.Application
	declaration *declaration
	state       syncState
}

// syncState is the part of an Application's state that a Policy holds for.
type syncState struct {
	deployed, upcoming app.Revision
	syncs              int64
	readOnly, healedBy string
	replacesHooks      bool
	deploying          bool
}

func syncStateOf(a *app.Application) syncState {
	return syncState{
		deployed: a.Deployed(), upcoming: a.Upcoming(), syncs: a.Syncs(),
		readOnly: a.ReadOnly(false), healedBy: a.HealedBy(), replacesHooks: a.ReplacesHooks(), deploying: a.Deploying(),
	}
}

func (s syncState) equal(other syncState) bool {
	return s.deployed.Equal(other.deployed) && s.upcoming.Equal(other.upcoming) &&
		s.syncs == other.syncs && s.readOnly == other.readOnly &&
		s.healedBy == other.healedBy && s.replacesHooks == other.replacesHooks && s.deploying == other.deploying
}

// publish brings an entry's publication up to date. A policy that has not changed keeps its pointer.
func (f *follower) publish(ctx context.Context, e *entry) {
	a, old := e.application, e.published
	if !f.inScope(a) {
		e.published = publication{}
		return
	}
	next := publication{declaration: declare(ctx, f.inputOf(e), old.declaration), state: syncStateOf(a)}
	next.Application = next.declaration.Application(nameOf(a), f.policyOf(e, next.declaration))
	next.Uncovered, next.Behind = cmp.Or(e.uncovered(), next.Uncovered), a.Behind()
	if old.Application != nil && old.state.equal(next.state) && old.Policy.Equal(next.Policy) {
		next.Policy = old.Policy
	} else if next.Policy.Deployed {
		next.Policy.Current = f.current(ctx, e)
		next.Policy.Hold = func(ctx context.Context) (string, error) { return f.client.hold(ctx, a) }
	}
	e.published = next
}

func (f *follower) inputOf(e *entry) input {
	a := e.application
	in := input{name: nameOf(a), globalRules: f.rules}
	if e.err != nil {
		err := fmt.Errorf("get the manifests of %s: %w", a, e.err)
		in.failure = &manifest.Error{Source: manifest.Source{File: in.name}, Reason: reasonOf(e.err), Err: err}
	}
	if e.deployed == nil || e.uncovered() != "" {
		return in
	}
	in.render, in.listed, in.shared, in.rules = e.deployed, e.listed, a.Shared(), a.Spec.IgnoreDifferences
	in.withoutHooks = len(e.deployed.hooks) > 0 && a.ReplacesHooks()
	if e.deployed.namespace == a.Spec.Destination.Namespace {
		in.namespace = a.ManagedNamespace()
	}
	return in
}

func (f *follower) policyOf(e *entry, d *declaration) *source.Policy {
	a := e.application
	policy := d.Policy()
	policy.Namespace, policy.Inventory = cmp.Or(a.Spec.Destination.Namespace, a.Namespace), a.Inventory()
	policy.ReadOnly, policy.HealedBy = e.readOnly(), a.HealedBy()
	if f.err != nil {
		policy.ReadOnly = "Argo CD cannot be asked, so it may be syncing"
	}
	r := d.input.render
	if r == nil {
		return policy
	}
	policy.Namespace, policy.Opaque, policy.Deployed = cmp.Or(r.namespace, a.Namespace), r.masked, true
	_, wanted := e.wanted()
	policy.OtherRevision, policy.Deploying = wanted || a.Syncing(), a.Deploying()
	if len(d.Uncovered) > 0 || len(d.Manifests.Errors) > 0 {
		policy.ReadOnly = cmp.Or(policy.ReadOnly, "an ignore rule of "+a.String()+" cannot be applied")
	}
	switch {
	case e.upcoming != nil:
		policy.Upcoming = e.upcoming.manifests
	case !wanted && a.IsSettled():
		policy.Unpruned = slices.DeleteFunc(a.Unpruned(), d.has)
	}
	return policy
}

// current returns the Policy.Current for an entry as it is now.
// That can rely on the Application, as Argo CD writes its status before any of its objects.
func (f *follower) current(running context.Context, e *entry) func(context.Context) (bool, error) {
	a, held, down := e.application, syncStateOf(e.application), f.err != nil
	_, wanted := e.wanted()
	return func(ctx context.Context) (bool, error) {
		switch {
		case down:
			return false, errors.New("the API of Argo CD cannot be reached")
		case wanted:
			return false, nil
		}
		now, err := f.client.reread(ctx, a)
		if err != nil {
			return false, fmt.Errorf("read %s: %w", a, err)
		}
		now.ResolveMatch(a)
		same := now.UID == a.UID && held.equal(syncStateOf(now))
		if !same && !f.options.Once { // Argo CD drops the events of a stream that falls behind
			f.do(running, func() {
				if f.entries[nameOf(now)] == e {
					f.put(now)
				}
			})
		}
		return same, nil
	}
}
