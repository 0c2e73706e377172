package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/applyset"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// The results that suspend nothing.
const (
	repaired = "repaired"
	failed   = "failed"
)

// reconcile makes an object's write, if that is still due once the rate limit and the last checks allow it.
func (c *Controller) reconcile(ctx context.Context, id object.ID) {
	j := c.jobFor(id)
	if j == nil {
		return
	}
	defer c.decideQueue.Add(id)
	if c.limiter.Wait(ctx) != nil {
		return
	}
	// If the server would refuse to have the other half of a change undone, this half stays too.
	for _, other := range c.otherHalves(j) {
		if !c.findRefusals(ctx, other, nil) {
			reason := "it may go with " + other.id().String()
			c.updateState(id, func(r *repairState) { r.retry.postpone(reason, time.Now()) })
			return
		}
	}
	// The job is read before the checks and again after them, since they vouch only for the version that came first.
	checked := c.jobFor(id)
	if checked == nil || !c.mayWrite(ctx, checked) {
		return
	}
	j = c.jobFor(id)
	if j == nil || !j.sameAs(checked) {
		return
	}
	c.updateState(id, func(r *repairState) { r.writing = true })
	defer c.updateState(id, func(r *repairState) { r.writing = false })
	if c.BeforeRepair != nil {
		defer c.BeforeRepair(id)()
	}
	outcome, err := c.write(ctx, j)
	if ctx.Err() != nil {
		err = remediate.ErrChanged // the next leader takes it from here
	}
	c.recordResult(ctx, j, outcome, err)
}

func (c *Controller) jobFor(id object.ID) *job {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.decide(id, time.Now())
}

// updateState changes the repair state of an object, if that is still declared.
func (c *Controller) updateState(id object.ID, change func(*repairState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if o := c.objects[id]; o != nil {
		change(o.repairState())
	}
}

// mayWrite asks for what the watches may not have brought yet: a pause, a newer
// release, or the other half of a change. If it must wait, it notes why.
func (c *Controller) mayWrite(ctx context.Context, j *job) bool {
	id := j.id()
	wait, err := c.reasonToWait(ctx, j)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		c.Log.Error("repair held back", "object", id.String(), "error", err)
		c.updateState(id, func(r *repairState) { r.retry.fail(err.Error(), time.Now()) })
	case wait != "":
		c.updateState(id, func(r *repairState) { r.retry.postpone(wait, time.Now()) })
	default:
		return true
	}
	return false
}

func (c *Controller) reasonToWait(ctx context.Context, j *job) (string, error) {
	if other, found := c.unwatchedNeighbour(j); found {
		return fmt.Sprintf("it may go with a change to %s, which driftd has yet to see", other), nil
	}
	pause, err := c.Pauses.FetchCovering(ctx, j.id())
	if err != nil {
		return "", err
	}
	if pause != nil {
		return pauseMessage(*pause), nil
	}
	holder, err := applyset.NewWriter(c.Writer, c.Set).LockHolder(ctx)
	if err != nil {
		return "", err
	}
	if holder != "" {
		return "the set is being applied by " + holder, nil
	}
	return j.target.ReasonToWait(ctx)
}

func (c *Controller) write(ctx context.Context, j *job) (remediate.Outcome, error) {
	if j.action == restore || j.action == transferOwnership {
		return c.Writer.Repair(ctx, j.target, j.findings)
	}
	options := remediate.ApplyOptions{LabelOnly: j.action == addToApplySet}
	return applyset.NewWriter(c.Writer, c.setOf(j.target.Verdict)).Apply(ctx, j.target, options)
}

// recordResult records how a write went. It may have both an outcome and, from its last step, an error.
func (c *Controller) recordResult(ctx context.Context, j *job, outcome remediate.Outcome, err error) {
	id := j.id()
	if outcome.Live != nil {
		c.recordWritten(j, outcome)
		j = &job{action: transferOwnership, target: j.target}
	}
	switch {
	case err == nil:
		if outcome.Live == nil {
			c.Log.Info("finished a repair that was cut short", "object", id.String())
			c.updateState(id, func(r *repairState) { r.lastWrittenFromRV = j.target.Input.Live.ResourceVersion })
		}
	case c.recordRetryable(j, err):
	case j.action == restore:
		c.findRefusals(ctx, j, err)
	default:
		c.updateState(id, func(r *repairState) {
			r.retry = retryState{terminal: j.fingerprints(), suspension: refused, message: err.Error()}
		})
		c.announce(j, j.target.Input.Live, refused, err.Error())
	}
}

func (c *Controller) recordWritten(j *job, outcome remediate.Outcome) {
	result, message := repaired, j.done()
	remaining := &job{action: restore, findings: outcome.Remaining}
	if len(outcome.Remaining) > 0 {
		result = noEffect
		message = "the server accepted the write but did not " + remaining.String() +
			"; a mutating webhook may be rewriting it"
	}
	c.updateState(j.id(), func(r *repairState) {
		r.desired, r.noticed = j.target.Input.Desired, nil
		r.retry = retryState{terminal: remaining.fingerprints(), suspension: noEffect, message: message}
		r.fight.repaired(j.taskKeys(), time.Now())
		if live := j.target.Input.Live; live != nil && live.ResourceVersion != outcome.Live.ResourceVersion {
			r.lastWrittenFromRV = live.ResourceVersion
		}
	})
	c.announce(j.asWritten(outcome.Live), outcome.Live, result, message)
}

// recordRetryable schedules another attempt if the error may pass, and reports whether it did.
func (c *Controller) recordRetryable(j *job, err error) bool {
	switch {
	case errors.Is(err, remediate.ErrChanged):
		// A new verdict is on its way. The delay is for a watch that is slow to bring it.
		c.updateState(j.id(), func(r *repairState) { r.retry.postpone(remediate.ErrChanged.Error(), time.Now()) })
	case remediate.Retryable(err) || remediate.MissingDependency(err) != "":
		c.updateState(j.id(), func(r *repairState) { r.retry.fail(err.Error(), time.Now()) })
		c.announce(j, j.target.Input.Live, failed, err.Error())
	default:
		return false
	}
	return true
}

// findRefusals finds out by dry runs which of a job's groups the server refuses, so that the others can go
// ahead. Refusal is its answer to the whole job, if that was sent. It reports false if the server gave no answer.
func (c *Controller) findRefusals(ctx context.Context, j *job, refusal error) bool {
	groups := j.groups()
	var refusals []error
	if refusal == nil || len(groups) > 1 {
		var err error
		refusals, err = c.Writer.Refusals(ctx, j.target, groups)
		if ctx.Err() != nil || err != nil && c.recordRetryable(j, err) {
			return false
		}
		refusal = cmp.Or(refusal, err)
	}
	if errors.Join(refusals...) == nil {
		refusals = slices.Repeat([]error{refusal}, len(groups)) // no one group is to blame
	}

	blamed, messages := &job{action: restore, target: j.target}, map[string]string{}
	for i, group := range groups {
		if refusals[i] == nil {
			continue
		}
		blamed.findings, refusal = append(blamed.findings, group...), refusals[i]
		for _, f := range group {
			messages[fingerprint(f)] = refusal.Error()
		}
	}
	if refusal == nil {
		return true
	}
	c.updateState(j.id(), func(r *repairState) {
		maps.Copy(messages, r.refusals)
		r.refusals = messages
		c.forgetNeighbours()
	})
	c.announce(blamed, j.target.Input.Live, refused, refusal.Error())
	return true
}

func (c *Controller) announce(j *job, live *object.Live, result, message string) {
	if result == repaired {
		c.Log.Info("repaired", j.attributes()...)
	} else {
		c.Log.Error("not repaired", append(j.attributes(), "result", result, "error", message)...)
	}
	var uid string
	if live != nil {
		uid = live.UID
	}
	c.OnRepair(report.Repair{Object: j.target.Object, Result: result, Paths: j.paths(), Message: message}, uid)
}
