package engine

import (
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Origin is how the engine saw a difference come about.
type Origin int

const (
	// Unseen was there before the engine looked, or came while it could not look.
	Unseen Origin = iota
	// ByHand came in a write with no trace of a deployer or a controller.
	ByHand
	// ByDeployer came in a write with a deployer's trace.
	ByDeployer
	// ByController came in a write with a controller's trace.
	ByController
	// ByManifest came with a change to the manifest, or its declared value has changed since.
	ByManifest
)

// author judges one write.
func (e *Engine) author(before, after *object.Live) Origin {
	if after == nil {
		return Unseen // a deletion names nobody
	}
	switch trace := e.options.Comparator.Trace(before, after); {
	case trace.Deployer:
		return ByDeployer
	case trace.Controller:
		return ByController
	}
	return ByHand
}

// story is what the engine remembers of one finding.
type story struct {
	origin    Origin
	cause     report.Cause
	firstSeen time.Time
	// changed is the manager's time when this value was first seen. Its entry's
	// time moves on with every later write to any of its fields.
	changed time.Time
}

// recount carries the stories of the previous findings over to the present ones.
func (d *detail) recount(before *detail, t turn, now time.Time) {
	if before == nil {
		before = &detail{}
	}
	if d.result.Missing || d.result.Undecided || len(d.result.Findings) > 0 {
		if d.since = before.since; d.since.IsZero() {
			d.since = now
		}
	}
	switch {
	case !d.result.Missing:
	case before.result.Missing:
		d.absence = before.absence
	case t.origin == ByManifest:
		d.absence = report.Release
	default:
		d.absence = report.Unclear
	}
	index := newPathIndex(before.result.Findings)
	for _, finding := range d.result.Findings {
		d.stories = append(d.stories, before.continued(index, finding, t, now))
	}
}

// continued returns the story of a finding, given the findings before it and their index.
func (d *detail) continued(index pathIndex, f compare.Finding, t turn, now time.Time) story {
	s := story{origin: t.origin, cause: causeOf(f, t.origin), firstSeen: now, changed: f.Time}
	if t.origin == ByManifest && !t.first {
		s.cause = report.Release // whoever wrote the live value, it was right until the manifest moved
	}
	for i, old := range index.overlapping(f.Path) {
		was := d.stories[i]
		if len(old.Path) == len(f.Path) {
			s.firstSeen = was.firstSeen
			if sameLive(old, f) {
				if old.DesiredSum != f.DesiredSum || old.Change != f.Change {
					was.origin = ByManifest
				}
				if old.Manager != f.Manager {
					was.changed, was.cause = f.Time, causeOf(f, was.origin)
				}
				return was
			}
		}
		// An edit on top of a release must not make the release look like an edit, fit to be undone.
		switch {
		case s.origin == ByManifest:
		case was.origin == ByManifest,
			was.origin == ByDeployer && f.Class == compare.Nobody,
			was.origin != ByHand && old.Change == compare.Removed && f.Change == compare.Removed:
			s.origin = was.origin
		}
	}
	return s
}

func sameLive(a, b compare.Finding) bool {
	return a.LiveSum == b.LiveSum && (a.Change == compare.Removed) == (b.Change == compare.Removed)
}

func causeOf(f compare.Finding, origin Origin) report.Cause {
	switch {
	case f.Class != compare.Nobody && f.Class != compare.Deployer, origin == ByHand, origin == ByController:
		return report.Edit
	case f.Class == compare.Deployer, origin == ByDeployer, origin == ByManifest:
		return report.Release
	}
	return report.Unclear
}

// cause is the object's: one edit outweighs any release.
func (d *detail) cause() report.Cause {
	if d.result.Missing {
		return d.absence
	}
	for _, cause := range []report.Cause{report.Edit, report.Release} {
		if slices.ContainsFunc(d.stories, func(s story) bool { return s.cause == cause }) {
			return cause
		}
	}
	return report.Unclear
}

// news returns the fields of o that are fresh drift, and whether it has just gone missing.
func news(before, after *detail, o *report.Object) (fields []report.Field, gone bool) {
	if after == nil {
		return nil, false
	}
	if before == nil {
		before = &detail{}
	}
	known := newPathIndex(before.result.Findings)
	for i, f := range after.result.Findings {
		if !known.has(f) {
			fields = append(fields, o.Fields[i])
		}
	}
	return fields, after.result.Missing && !before.result.Missing
}
