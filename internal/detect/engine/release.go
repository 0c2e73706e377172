package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// deployed is what a source last said of an application.
type deployed struct {
	revision string
	// complete is false if the source may lack objects that the application has.
	complete bool
}

func deployedOf(a *source.Application) *deployed {
	return &deployed{revision: a.Manifests.Revision, complete: a.Uncovered == "" && len(a.Manifests.Errors) == 0}
}

func (a *application) revision() string {
	if d := a.deployed.Load(); d != nil {
		return d.revision
	}
	return ""
}

// upcomingRevision returns the revision that is being deployed, or "" if the source knows of none.
func (a *application) upcomingRevision() string {
	revision := a.policy.DeployingRevision
	if upcoming := a.policy.Upcoming; upcoming != nil {
		revision = upcoming.Revision
	}
	if revision == a.revision() {
		return ""
	}
	return revision
}

// noteRelease adds to e.release what a comparison shows a deployer to have done.
//
// A release moves both the manifest and the live object, in either order. The first move makes a
// finding and the second ends it. So the findings that end hold the release's values, already masked.
func (e *evaluation) noteRelease(live *object.Live, result compare.Result, step attribution.Step) {
	earlier := e.state.last.outcome.historyOrNil()
	switch {
	case result.Missing || live == nil:
	case step.First:
		if e.declaration.addedAfterStart && e.wasJustDeployed(live) {
			e.releaseOf(report.Created)
		}
	case e.state.last.outcome == nil:
	case earlier != nil && earlier.Absence != nil:
		// A repair and undo bring an object back in its deployer's name, so that name alone makes no release.
		app := e.declaration.application
		isDeploying := app.policy.Deploying || app.upcomingRevision() != ""
		if earlier.Absence.Cause == report.Release || isDeploying && step.Author == attribution.ByDeployer {
			e.releaseOf(report.Created).User = step.User.Name
		}
	default:
		e.noteEndedFindings(earlier, result, step, !live.SameContent(e.state.last.live))
	}
}

func (e *evaluation) noteEndedFindings(
	earlier *attribution.History, result compare.Result, step attribution.Step, liveMoved bool,
) {
	if !liveMoved && step.Author != attribution.ByManifest {
		return
	}
	differing := sets.New[string]()
	for _, f := range result.Findings {
		differing.Insert(f.Path.String())
	}
	for _, t := range result.Tolerated {
		differing.Insert(t.Path.String())
	}
	note := func(f compare.Finding, entry attribution.Entry) {
		path := f.Path.String()
		if differing.Has(path) || entry.Cause != report.Release && step.Author != attribution.ByDeployer {
			return
		}
		field := report.Field{Path: path, Masked: f.Masked, Cause: report.Release}
		if liveMoved {
			field.Desired, field.Live, field.Change = f.Live, f.Desired, string(opposite(f.Change))
			field.User, field.Impersonator = step.User.Name, step.User.Impersonator
		} else {
			field.Desired, field.Live, field.Change = f.Desired, f.Live, string(f.Change)
			if !entry.Adopted {
				field.Manager, field.User, field.Impersonator = f.Manager, entry.User, entry.Impersonator
			}
		}
		o := e.releaseOf(report.Updated)
		o.Fields = append(o.Fields, field)
	}
	if earlier != nil {
		for i, f := range earlier.Findings {
			note(f, earlier.Entries[i])
		}
	}
	for _, f := range e.excusedWrites(differing) {
		note(f, attribution.Entry{Cause: report.Release})
	}
}

// excusedWrites returns the deployer's own values that its source's rules let pass in the last comparison, and that
// no longer differ. Argo CD's writes never make a finding, so that comparison is made again without those rules.
func (e *evaluation) excusedWrites(differing sets.Set[string]) []compare.Finding {
	last, ended := e.state.last, fieldpath.NewSet()
	for _, t := range last.outcome.result.Tolerated {
		if t.Rule != "" && !t.Accepted && !differing.Has(t.Path.String()) {
			ended.Insert(t.Path)
		}
	}
	if ended.Empty() {
		return nil
	}
	input, _ := e.input(e.id, declaration{candidate: last.candidate, kind: last.kind}, last.live)
	input.Rules = nil
	result, _ := e.options.Comparator.Compare(input) // it has been compared without error
	return slices.DeleteFunc(result.Findings, func(f compare.Finding) bool {
		return f.Class != compare.Deployer || !fields.Overlaps(ended, f.Path)
	})
}

func opposite(change compare.Change) compare.Change {
	switch change {
	case compare.Added:
		return compare.Removed
	case compare.Removed:
		return compare.Added
	default:
		return change
	}
}

// wasJustDeployed tells an object that a deployer has made from one that was there, and is only now declared.
func (e *evaluation) wasJustDeployed(live *object.Live) bool {
	isNew := !live.Metadata().CreationTimestamp.Time.Before(e.started.Truncate(time.Second))
	return isNew && e.options.Comparator.Trace(compare.Input{Live: live}, nil).Deployer
}

// releaseOf returns the object of the present step's release, which it begins if need be.
func (e *evaluation) releaseOf(action report.Action) *report.Object {
	if e.release == nil {
		e.release = &report.Write{Object: e.baseObject(report.InSync), Action: action}
		e.release.Object.Cause, e.release.Revision = report.Release, e.declaration.application.upcomingRevision()
	}
	return e.release.Object
}

// removal describes the end of a declaration. It is a release unless the source has only lost sight of the object.
// It is called with the table's lock held.
func (r *record) removal() report.Change {
	s := &r.state
	change := report.Change{Before: s.object}
	if s.object == nil || s.last.application == nil {
		return change
	}
	now := s.last.application.deployed.Load()
	if now == nil || !now.complete {
		return change
	}
	o := s.object
	change.Revision, change.Redeclared = now.revision, true
	change.Write = &report.Write{Action: report.Removed, Object: &report.Object{
		APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name,
		Application: o.Application, Cause: report.Release,
	}}
	if r.deleted {
		change.Write.Action = report.Deleted
	}
	return change
}
