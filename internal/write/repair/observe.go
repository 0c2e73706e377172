package repair

import (
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// observe takes in each verdict as it is made. A queue would merge them, and hide which write brought what.
func (c *Controller) observe(change report.Change) {
	if change.After == nil {
		c.forget(change.Before.ID())
		return
	}
	id := change.After.ID()
	v, ok := c.Engine.Verdict(id)
	if !ok {
		return // it is no longer declared, and a last change will say so
	}
	o, before, unchanged := c.begin(id, v)
	edits := before
	switch {
	case v.Manifest == nil:
		edits = nil
	case v.Object.State != report.Unknown && !unchanged:
		subject := rules.Subject{Verdict: v, Comparator: c.Engine.Comparator()}
		if c.deploys(v) {
			subject.LastChange, subject.SharesFiles = v.Manifest.LastChange, v.Manifest.Origin().SharesFiles
		}
		edits = before.Next(subject, time.Now())
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.decideQueue.Add(id)
	if unchanged {
		return
	}
	c.overwrites.add(o, -1)
	startsDrifted := before == nil && len(v.Result.Findings) > 0
	o.driftedFromStart = v.Object.State != report.InSync && (o.driftedFromStart || startsDrifted)
	o.edits = edits
	o.remember(v)
	c.overwrites.add(o, 1)
	c.indexAutoscaler(id, o, v)
	c.reassess(id, o, v)
}

// begin returns an object's state and edits, and whether a verdict says nothing
// new. The engine tells of one object at a time, so the edits cannot change meanwhile.
func (c *Controller) begin(id object.ID, v engine.Verdict) (o *objectState, edits *rules.Edits, unchanged bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o = c.objects[id]
	if o == nil {
		o = &objectState{}
		c.objects[id] = o
		c.Pauses.Follow(id)
	}
	return o, o.edits, o.assessment != nil && o.assessment.isOf(v)
}

func (o *objectState) remember(v engine.Verdict) {
	live := v.Input.Live
	if v.Manifest == nil {
		o.latest = nil
		return
	}
	if v.Object.State == report.Unknown {
		return
	}
	o.latest = live
	if live == nil {
		return
	}
	if !rules.CountDrifted(live, v.Result.Findings) {
		o.lastScaled = live
	}
	if v.Object.State != report.InSync {
		return
	}
	if !live.HasManager(remediate.RepairManager) {
		o.lastInSync = live
	}
	if o.repair != nil {
		o.repair.noticed = nil // the same drift again gets a new grace period
	}
}

// indexAutoscaler keeps the declared minimums, which hold even while an autoscaler is missing or edited.
func (c *Controller) indexAutoscaler(id object.ID, o *objectState, v engine.Verdict) {
	target, minimum := rules.AutoscalerMinimum(id, v.Input.Desired)
	if old := o.scales; old != nil && (*old != target || c.minimums[target][id] != minimum) {
		o.scales = nil
		delete(c.minimums[*old], id)
		if len(c.minimums[*old]) == 0 {
			delete(c.minimums, *old)
		}
		c.reassessTarget(*old)
	}
	if o.scales == nil && minimum > 0 {
		o.scales = &target
		if c.minimums[target] == nil {
			c.minimums[target] = map[object.ID]int64{}
		}
		c.minimums[target][id] = minimum
		c.reassessTarget(target)
	}
}

func (c *Controller) reassessTarget(id object.ID) {
	if o := c.objects[id]; o != nil && o.assessment != nil {
		c.reassess(id, o, o.assessment.verdict)
		c.decideQueue.Add(id)
	}
}

func (c *Controller) reassess(id object.ID, o *objectState, v engine.Verdict) {
	c.setAssessment(id, o, c.assess(o, v))
}

func (c *Controller) setAssessment(id object.ID, o *objectState, a *assessment) {
	if a != nil || o.assessment != nil {
		c.forgetNeighbours()
	}
	c.assessed.Delete(id)
	if a != nil {
		c.assessed.Insert(id)
	}
	c.overwrites.add(o, -1)
	o.assessment = a
	c.overwrites.add(o, 1)
	if c.overwrites.update(c.Limit) {
		c.requeueWanted.Send()
	}
}

func (c *Controller) forget(id object.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.objects[id]
	if o == nil {
		return
	}
	c.Pauses.Unfollow(id)
	c.indexAutoscaler(id, o, engine.Verdict{})
	c.overwrites.add(o, -1)
	o.latest, o.driftedFromStart = nil, false
	c.setAssessment(id, o, nil)
	delete(c.objects, id)
}
