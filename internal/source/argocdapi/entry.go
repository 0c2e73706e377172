package argocdapi

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/object"
)

// entry is an Application for this cluster, with the renders that are kept for it. It does no I/O.
type entry struct {
	application *app.Application
	// deployed is the render for the sync whose number is syncs. Previous is the render before it. That is
	// kept for a rollback, and only if the Application no longer has its sources.
	deployed, previous *render
	syncs              int64
	// upcoming is the render for a sync that began later, and has not been finished.
	upcoming *render
	// listed has all that Argo CD has listed since deployed was last replaced. The set is never modified.
	listed sets.Set[object.ID]
	// moved says why the render of the deployed revision could not be used, if it could not.
	moved string
	// meantToHeal is set if the Application has had self-heal since it was last deployed itself.
	meantToHeal bool

	asking bool
	// err is why the last request for manifests failed.
	err      error
	failures int
	retryAt  time.Time

	// outdated is set if published may no longer hold.
	published publication
	outdated  bool
}

func nameOf(a *app.Application) string { return appname.ArgoCD.Name(a.Namespace, a.Name) }

// isOlder compares resourceVersions as numbers, as Argo CD itself does.
func isOlder(a, than *app.Application) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, than.ResourceVersion)
	return err == nil && order < 0
}

// update takes in a version of the Application.
func (e *entry) update(a *app.Application) {
	before := e.application
	a.ResolveMatch(before)
	e.application, e.outdated = a, true
	if before != nil && (!a.Deployed().Equal(before.Deployed()) || a.Syncs() != before.Syncs()) {
		e.moved, e.failures, e.retryAt = "", 0, time.Time{}
	}
	if before != nil && a.Spec.Destination != before.Spec.Destination {
		e.moved = ""
	}
	e.meantToHeal = a.Spec.SyncPolicy.SelfHeals() || e.meantToHeal && !a.DeployedAt().After(before.DeployedAt())
	e.useKeptRenders()
}

// useKeptRenders takes a kept render for the deployed revision, where that saves a request or none is possible.
func (e *entry) useKeptRenders() {
	a := e.application
	revision := a.Deployed()
	_, obstacle := versionsToAsk(a, revision)
	switch {
	case revision.IsZero():
	case e.upcoming.is(revision):
		e.deploy(e.upcoming)
	case obstacle != "" && e.previous.is(revision):
		e.deploy(e.previous)
	case obstacle != "" && e.deployed.is(revision) && e.syncs != a.Syncs():
		e.deploy(e.deployed)
	}
	e.listed = e.listed.Union(a.Inventory())
	if _, wanted := e.wanted(); !wanted {
		e.err = nil
	}
}

func (e *entry) deploy(r *render) {
	if old := e.deployed; old != nil && !old.revision.HasSources(r.revision.Sources) {
		e.previous = old
	}
	e.deployed, e.syncs, e.upcoming, e.listed = r, e.application.Syncs(), nil, nil
}

// hasDeployed reports whether the kept render is of the revision that is deployed, as far as Argo CD names one.
func (e *entry) hasDeployed() bool {
	revision := e.application.Deployed()
	return e.deployed.is(revision) || e.deployed != nil && revision.IsZero()
}

// uncovered says why the deployed objects cannot be known, or returns "".
func (e *entry) uncovered() string {
	a := e.application
	if a.SyncedFromLocalFiles() {
		return "it was last synced from local files"
	}
	if e.hasDeployed() {
		return ""
	}
	_, obstacle := versionsToAsk(a, a.Deployed())
	return cmp.Or(a.PartlyDeployed(), obstacle, e.moved)
}

// wanted returns the revision to ask Argo CD for next.
func (e *entry) wanted() (app.Revision, bool) {
	a := e.application
	canAsk := func(revision app.Revision) bool {
		_, obstacle := versionsToAsk(a, revision)
		return obstacle == ""
	}
	deployed, upcoming := a.Deployed(), a.Upcoming()
	switch {
	case e.uncovered() != "":
		return app.Revision{}, false
	case !e.hasDeployed(), e.syncs != a.Syncs() && e.moved == "" && canAsk(deployed):
		return deployed, true
	}
	return upcoming, !e.upcoming.is(upcoming) && canAsk(upcoming)
}

// answered records the outcome of a request for manifests. Then is the Application as it was at the request.
func (e *entry) answered(then *app.Application, r *render, err error, now time.Time) {
	a := e.application
	e.asking, e.outdated = false, true
	if err != nil {
		e.failures++
		e.err, e.retryAt = err, now.Add(backoff.Delay(time.Second, 5*time.Minute, e.failures))
		e.useKeptRenders()
		return
	}
	e.err, e.failures = nil, 0
	switch {
	case !r.revision.HasSources(a.Spec.AllSources()) || then.Spec.Destination != a.Spec.Destination:
		// The Application changed meanwhile, and Argo CD may have rendered either version.
	case r.is(a.Upcoming()):
		e.upcoming = r
	case !r.is(a.Deployed()):
	case a.Upcoming().IsZero() && r.movedFrom(a.Applied()) != "":
		e.moved = "its destination has changed since the last sync, which was to the namespace " +
			r.movedFrom(a.Applied())
	default:
		e.deploy(r)
	}
	e.useKeptRenders()
}

// readOnly is the value for source.Policy.ReadOnly, while the server can be reached.
func (e *entry) readOnly() string {
	a := e.application
	_, wanted := e.wanted()
	switch reason := a.ReadOnly(e.meantToHeal); {
	case reason != "":
		return reason
	case wanted || e.uncovered() != "":
		return "driftd does not know what the last sync of " + a.String() + " deployed"
	case e.upcoming != nil:
		return "a sync has deployed only a part of " + a.String()
	}
	return ""
}
