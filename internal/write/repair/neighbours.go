package repair

import (
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/object"
)

// Edits to several objects may be one change, as a ConfigMap's renamed key and the reference to
// it are. This file keeps such edits together: all of them are undone, or all are left.

// forgetNeighbours drops the cached neighbours, and has the objects that they held back decided again.
// It is called with mu held, whenever what is left in some object may have changed.
func (c *Controller) forgetNeighbours() {
	c.neighbours = nil
	for id := range c.waiting {
		c.decideQueue.Add(id)
	}
	clear(c.waiting)
}

// leftNeighbours returns what is left in all objects. It is called with mu held.
func (c *Controller) leftNeighbours(now time.Time) rules.Neighbours {
	if c.neighbours != nil {
		return c.neighbours
	}
	var missing []object.ID
	var selections []rules.Selection
	for id := range c.assessed {
		o := c.objects[id]
		if o.assessment.verdict.Result.Missing {
			missing = append(missing, id)
			continue
		}
		selection := o.repair.withoutRefused(o.assessment.selection)
		if pause, _ := c.Pauses.Covering(id, now); pause != nil && o.assessment.overwrites {
			selection = selection.LeaveAll(paused)
		}
		selections = append(selections, selection)
	}
	c.neighbours = rules.NewNeighbours(missing, selections)
	return c.neighbours
}

// otherHalves returns the repairs of other objects that may undo the rest of the change that a job undoes.
func (c *Controller) otherHalves(j *job) (jobs []*job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !j.selection.HasReferences() {
		return nil
	}
	for id := range c.assessed {
		o := c.objects[id]
		if id == j.id() || !o.assessment.overwrites || !j.selection.GoesWith(o.assessment.selection) {
			continue
		}
		if other, _ := c.plan(o, o.assessment.verdict, time.Now()); other != nil && other.action == restore {
			jobs = append(jobs, other)
		}
	}
	return jobs
}

// unwatchedNeighbour returns an object that a job's edits may go with, and
// whose latest version may not have been judged.
func (c *Controller) unwatchedNeighbour(j *job) (id object.ID, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !j.selection.HasReferences() {
		return object.ID{}, false
	}
	for id := range c.objects {
		if id.Namespace != j.id().Namespace {
			continue
		}
		// An object that stays unknown must not hold back its namespace for ever, so only a passing delay counts.
		if v, ok := c.Engine.Verdict(id); ok && v.Manifest != nil && !v.Current && v.Object.State != report.Unknown {
			return id, true
		}
	}
	return object.ID{}, false
}
