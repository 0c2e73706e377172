package repair

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// namespaceState tracks a namespace's objects, because edits to several may be one change, to be undone together.
// Cluster-scoped objects share one.
type namespaceState struct {
	// members are all its objects, and assessed those that have an assessment.
	members, assessed sets.Set[object.ID]
	// waiting are the objects whose last decision was held back by the summary.
	waiting sets.Set[object.ID]
	// summary is nil if it must be worked out again.
	summary *namespaceSummary
}

type namespaceSummary struct {
	left attribution.Neighbours
	// withUnseen counts the objects that have unseen edits to undo, and awaitingDryRun those of them whose repair is untried.
	withUnseen, awaitingDryRun int
}

func (c *Controller) namespace(name string) *namespaceState {
	if c.namespaces[name] == nil {
		c.namespaces[name] = &namespaceState{members: sets.Set[object.ID]{}, assessed: sets.Set[object.ID]{}, waiting: sets.Set[object.ID]{}}
	}
	return c.namespaces[name]
}

// invalidate is for when what is left in a namespace may have changed.
func (c *Controller) invalidate(ns *namespaceState) {
	ns.summary = nil
	for id := range ns.waiting {
		c.decideQueue.Add(id)
	}
	clear(ns.waiting)
}

func (c *Controller) summarize(ns *namespaceState, now time.Time) *namespaceSummary {
	if ns.summary != nil {
		return ns.summary
	}
	summary := &namespaceSummary{}
	var selections []attribution.Selection
	var states []*repairState
	for id := range ns.assessed {
		o := c.objects[id]
		if v := o.assessment.verdict; v.Result.Missing {
			summary.left.AddMissing(id, v.History)
			continue
		}
		selection := o.repair.withoutRefused(o.assessment.selection)
		if pause, _ := c.Pauses.Covering(id, now); pause != nil {
			selection = selection.Leave(always(paused))
		}
		selections, states = append(selections, selection), append(states, o.repair)
	}
	summary.left.Add(selections...)
	for i, selection := range selections {
		if selection = selection.Among(&summary.left); selection.HasUnseen() {
			summary.withUnseen++
			if states[i] == nil || !states[i].dryRunPassed.HasAll(fingerprints(selection.Findings())...) {
				summary.awaitingDryRun++
			}
		}
	}
	ns.summary = summary
	return summary
}

// unwatchedNeighbour returns an object in the namespace whose latest version may not have been judged.
func (c *Controller) unwatchedNeighbour(namespace string) (id object.ID, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ns := c.namespaces[namespace]; ns != nil {
		for id := range ns.members {
			if v, ok := c.Engine.Verdict(id); ok && v.Manifest != nil && (!v.Current || v.Object.State == report.Unknown) {
				return id, true
			}
		}
	}
	return object.ID{}, false
}

func (c *Controller) neighbours(namespace string) (objects []*object.Live) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ns := c.namespaces[namespace]; ns != nil {
		for id := range ns.members {
			if live := c.objects[id].latest; live != nil {
				objects = append(objects, live)
			}
		}
	}
	return objects
}
