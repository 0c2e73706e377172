package repair

import (
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/remediate"
)

// assessment is what one verdict calls for, whatever the time and the other objects.
type assessment struct {
	verdict engine.Verdict
	// skip, if set, is why nothing at all may be repaired.
	skip string
	// selection is of the verdict's findings, if it has any.
	selection  rules.Selection
	overwrites bool
	// otherwise is the write to make when no finding is to be undone, if any.
	otherwise action
}

// isOf reports whether a verdict differs from the assessed one only in the object's status.
func (a *assessment) isOf(v engine.Verdict) bool {
	old := a.verdict
	return old.Object == v.Object && old.History == v.History && old.Manifest == v.Manifest && old.Policy == v.Policy &&
		old.Input.Live.SameContent(v.Input.Live)
}

// assess returns nil if there is nothing to write or to say. It is called with mu held.
func (c *Controller) assess(o *objectState, v engine.Verdict) *assessment {
	if v.Object.State == report.Unknown {
		return nil
	}
	if v.Manifest == nil {
		return &assessment{verdict: v, skip: "the daemon never deletes: use `driftd apply --prune`"}
	}
	a := &assessment{verdict: v}
	t := c.target(o, v)
	switch {
	case v.Result.Missing:
		a.otherwise = create
	case v.Input.Live == nil: // a Job that has been cleaned up
	case t.Unfinished():
		a.otherwise = transferOwnership
	case c.setOf(v).Name != "" && !remediate.InSet(v.Input.Live, c.Set):
		a.otherwise = addToApplySet
	}
	if v.Object.State == report.InSync && a.otherwise == "" {
		return nil
	}
	a.skip = t.DaemonRefusal(c.Set, c.deploys(v))
	if len(v.Result.Findings) > 0 {
		a.selection = c.selectFindings(o, v, t, a.skip)
		a.overwrites = len(a.selection.Findings()) > 0
	}
	return a
}

// deploys reports whether the daemon makes an object match its manifest, and does not only undo
// people's edits. It does so for plain files alone: any other source has a deployer of its own.
func (c *Controller) deploys(v engine.Verdict) bool {
	return c.Mode == All && v.Object.Application == "" && v.Result.NoApply == ""
}

// setOf returns the set that an object is made a member of, if that has a name.
func (c *Controller) setOf(v engine.Verdict) membership.Set {
	if !c.deploys(v) {
		return membership.Set{}
	}
	return c.Set
}

func (c *Controller) target(o *objectState, v engine.Verdict) remediate.Target {
	t := remediate.NewTarget(c.Engine, v)
	t.Former, t.Previous = o.lastInSync, o.lastScaled
	for _, minimum := range c.minimums[v.Input.ID] {
		t.MinReplicas = max(t.MinReplicas, minimum)
	}
	return t
}

// selectFindings picks the findings that the mode covers and that are safe to undo.
func (c *Controller) selectFindings(o *objectState, v engine.Verdict, t remediate.Target, skip string) rules.Selection {
	selection := o.edits.Revertible()
	if c.deploys(v) {
		selection = o.edits.Everything()
	}
	if skip != "" {
		return selection.LeaveAll(skip)
	}
	selection = selection.WithoutHarm(t.Subject)
	if healer := v.Policy.HealedBy; healer != "" {
		return selection.LeaveToHealer(healer)
	}
	return selection
}
