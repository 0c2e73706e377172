package gitops

import (
	"context"
	"fmt"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// observation is an application as the cluster has it.
type observation struct {
	// declared and live are what it was made from, and record has what else was read. Live is nil if there is none.
	declared *build.Declared
	live     *object.Live
	record   *build.Context
	// unreadable says why live is only the last version that was seen.
	unreadable error

	// settings is what to build: the declaration, with the live object's spec if there is one.
	settings *build.Declared
	status   build.Status
}

// observe brings the observation of each node up to date, and tells builds their status.
func (u *updater) observe(ctx context.Context, env *build.Environment, t *tree) {
	u.prefetch(t)
	env.Status = make(map[object.ID]*build.Status, len(t.nodes))
	for _, n := range t.nodes {
		a := u.applications[n.ID]
		if a == nil {
			a = &application{result: build.NewResult(n.ID.Namespace)}
			u.applications[n.ID] = a
		}
		live, err := u.live(ctx, n.ID)
		if err != nil {
			live = a.observed.live
		}
		a.observed.update(ctx, env, n.Declared, live)
		a.observed.unreadable = err
		env.Status[n.ID] = &a.observed.status
	}
}

// prefetch starts the watches of all that the observations will read.
func (u *updater) prefetch(t *tree) {
	if u.cluster == nil {
		return
	}
	var ids []object.ID
	for _, n := range t.nodes {
		if a := u.applications[n.ID]; a != nil {
			continue // it has been read before
		}
		if reads := controllers[n.ID.GroupKind()].reads; reads != nil {
			ids = append(ids, reads(n.Declared)...)
		}
		if !u.fromCluster() {
			ids = append(ids, n.ID)
		}
	}
	u.cluster.prefetch(ids)
}

// live returns a live application or HelmRelease. It is nil if there is none, no cluster, or a proposal to build.
func (u *updater) live(ctx context.Context, id object.ID) (*object.Live, error) {
	switch {
	case u.cluster == nil || u.options.Proposal:
		return nil, nil
	case u.fromCluster():
		listing := u.listings[id.GroupKind()]
		return listing.objects[id].live, listing.err
	}
	return u.cluster.Get(ctx, id)
}

func (o *observation) update(ctx context.Context, env *build.Environment, d *build.Declared, live *object.Live) {
	switch {
	case live == nil:
		*o = observation{declared: d, settings: d}
		return
	case live != o.live || !d.Equal(o.declared):
		o.settings = d.WithSettingsOf(live)
	}
	if live != o.live || !o.record.Current(ctx, env) {
		o.status, o.record = build.Observe(ctx, env, d, live, controllers[d.ID.GroupKind()].observe)
		o.status.Deploying = o.status.Deploying || live.Terminating // its finalizer prunes what it deployed
	}
	o.declared, o.live = d, live
}

// absenceOf says why nothing that a deployer's object deploys may be written, if that object is not
// there to tell whether it is suspended or at work. Otherwise it returns "".
func absenceOf(id object.ID, live *object.Live, err error) string {
	switch {
	case err != nil:
		return fmt.Sprintf("the %s cannot be read (%s), so it may be suspended or at work", id, informer.Reason(err))
	case live == nil:
		return fmt.Sprintf("the %s is not in the cluster", id)
	case live.Terminating:
		return fmt.Sprintf("the %s is being deleted", id)
	}
	return ""
}
