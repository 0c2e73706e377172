package repair

import (
	"fmt"
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/pkg/object"
)

// The reasons for a suspension. The last two are also results.
const (
	paused   = "paused"
	tooMany  = "too_many"
	fighting = "fight"
	noEffect = "no_effect"
	refused  = "refused"
)

// decide returns the write that is due now, if any. Otherwise it notes why none
// is, and when to look again. It is called with mu held, and sends no request.
func (c *Controller) decide(id object.ID, now time.Time) *job {
	o := c.objects[id]
	v, ok := c.Engine.Verdict(id)
	switch {
	case o == nil || !ok || !c.ready:
		return nil
	case o.assessment == nil:
		c.forgetIfStable(id, o, now)
		return nil
	case !o.assessment.isOf(v):
		return nil // observe is about to hear of it
	}

	r := o.repairState()
	pause, unread := c.Pauses.Covering(id, now)
	if r.refresh(v.Input.Desired, v.Result.Findings, pause != nil) {
		c.forgetNeighbours()
	}
	j, note := c.plan(o, v, now)
	switch {
	case j == nil:
		r.note, r.noticed, r.retry, r.announced = &note, nil, retryState{}, ""
		if pause != nil && !pause.Until.IsZero() {
			c.decideQueue.AddAfter(id, pause.Until.Sub(now))
		}
		return nil
	case !v.Current && v.Object.State == report.InSync:
		c.decideQueue.AddAfter(id, firstRetry) // after a reconnect, the engine sends no Change for an object in sync
		return nil
	case !v.Current || v.Input.Live != nil && v.Input.Live.ResourceVersion == r.lastWrittenFromRV:
		return nil
	}

	before := r.note
	r.note = &note
	if c.hold(r, j, &note, pause, unread, now) {
		if !note.Until.IsZero() {
			c.decideQueue.AddAfter(id, note.Until.Sub(now))
			note.Until = note.Until.UTC().Round(time.Second)
		}
		if note.Suspended == fighting && (before == nil || before.Suspended != fighting) {
			c.Log.Warn("backing off: "+note.Message, "object", id.String(), "until", note.Until)
		}
		return nil
	}
	if c.DryRun {
		note.Message = "dry run: would " + j.String()
		if summary := fmt.Sprint(j.fingerprints()); r.announced != summary {
			r.announced = summary
			c.Log.Info("would repair (dry run)", j.attributes()...)
		}
		return nil
	}
	note.Message = "about to " + j.String()
	return j
}

// forgetIfStable drops the repair state of an object that needs nothing, but for a fight that may go on.
func (c *Controller) forgetIfStable(id object.ID, o *objectState, now time.Time) {
	r := o.repair
	if r == nil || r.writing {
		return
	}
	if left := r.fight.lastRepair.Add(fightResetAfter).Sub(now); left > 0 {
		*r = repairState{desired: r.desired, fight: r.fight}
		c.decideQueue.AddAfter(id, left)
	} else {
		o.repair = nil
	}
}

// plan returns the write that is called for, if any, and what it leaves.
func (c *Controller) plan(o *objectState, v engine.Verdict, now time.Time) (*job, report.Remediation) {
	a, r := o.assessment, o.repairState()
	if a.skip != "" {
		return nil, report.Remediation{Left: []report.Left{{Reason: a.skip}}}
	}
	selection := r.withoutRefused(a.selection)
	if a.overwrites && !r.paused && selection.HasReferences() {
		alone := len(selection.Findings())
		selection = selection.Among(c.leftNeighbours(now))
		if len(selection.Findings()) < alone {
			c.waiting.Insert(v.Input.ID)
		}
	}

	note := report.Remediation{Left: selection.Left()}
	j := &job{action: a.otherwise, target: c.target(o, v)}
	if findings := selection.Findings(); len(findings) > 0 {
		j.action, j.findings, j.selection = restore, findings, selection
		j.target.Tracking = selection.AddTracking(j.target.Tracking)
	}
	if j.action != "" {
		return j, note
	}
	if message := r.refusal(v.Result.Findings); message != "" {
		note.Suspended, note.Message = refused, message
	}
	return nil, note
}

// hold reports whether a job must wait, and notes why and until when.
func (c *Controller) hold(
	r *repairState, j *job, note *report.Remediation, pause *pause.Pause, unread error, now time.Time,
) bool {
	graceEnds := r.notice(j.taskKeys(), now)
	if j.action != transferOwnership { // the deployer may be blocked until that is done
		graceEnds = graceEnds.Add(c.Grace)
	}
	rounds, backoffUntil := r.fight.until(j.taskKeys())
	switch {
	case pause != nil:
		note.Suspended, note.Message, note.Until = paused, pauseMessage(*pause), pause.Until
	case unread != nil:
		note.Message = "nothing is repaired until the pauses can be read"
	case c.overwrites.tooMany:
		note.Suspended, note.Message = tooMany, c.overwrites.message()
	case r.retry.isTerminal(j):
		note.Suspended, note.Message = r.retry.suspension, r.retry.message
	case now.Before(backoffUntil):
		note.Suspended, note.Until = fighting, backoffUntil
		note.Message = fmt.Sprintf("%s has undone %d repairs in a row", j.conflictingManager(), rounds)
	case now.Before(r.retry.retryAt):
		note.Message, note.Until = "will try again: "+r.retry.message, r.retry.retryAt
	case now.Before(graceEnds):
		note.Message, note.Until = "after the grace period, will "+j.String(), graceEnds
		if c.DryRun {
			note.Message = "dry run: after the grace period, would " + j.String()
		}
	default:
		return false
	}
	return true
}
