package build

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/object"
)

// Status is what a live Kustomization or Application says of its deployment. It is never modified.
type Status struct {
	// Revision is the one that was deployed, in the deployer's own words. It is empty if none was.
	Revision string
	// Attempted is the revision that Flux last tried.
	Attempted string
	// Time, if known, is when the deployer last finished deploying.
	Time time.Time
	// Commits are the git commits that were deployed, one for each source that has one.
	Commits []string
	// Unapplied is set if the object's settings are newer than what was deployed.
	Unapplied bool
	// Deploying is set while the deployer may be writing something other than Revision, or deleting its objects.
	Deploying bool
	// DeployingRevision is what it is writing then, if that is known: the git commit, if there is one.
	DeployingRevision string
	// Namespace is the one that it is meant to deploy to: its target, or else its own.
	Namespace string
	// Elsewhere is set if it deploys to another cluster.
	Elsewhere bool
	// ReadOnly, HealedBy and Inventory go into the source.Policy, and Behind into the source.Application.
	ReadOnly, HealedBy, Behind string
	Inventory                  sets.Set[object.ID]
	// Unpruned goes into the source.Policy if the build is of the deployed revision.
	Unpruned []object.ID
	// HoldReads are what source.Policy.Hold will read. One with no name stands for all of its kind in its namespace.
	HoldReads []object.ID
}

// Observer reads the status of a live application. It may read other objects through the Context.
type Observer func(ctx context.Context, c *Context, live *object.Live) Status

// Observe runs an Observer. The Context that it returns has the record of what else was read.
func Observe(ctx context.Context, env *Environment, d *Declared, live *object.Live, read Observer) (Status, *Context) {
	c := &Context{Env: env, App: d}
	status := read(ctx, c, live)
	c.Env = nil
	return status, c
}
