package scan

import (
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/object"
)

// membership is what the deployers say of an object that no manifest declares.
type membership struct {
	application string
	orphaned    bool
}

// Declare tells the scan of the sources' applications, whose inventories say what is theirs and what they have lost.
func (s *Scanner) Declare(snapshot *source.Snapshot) {
	owners := source.NewOwners(snapshot)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.owners = owners
	for _, w := range s.watches {
		w.followOwners()
	}
}

// membershipOf returns the application whose mark an object bears. It is called with the lock held.
func (w *watch) membershipOf(id object.ID) (m membership) {
	m.application, m.orphaned = w.scanner.owners.Of(id, w.marked[keyOf(id)].mark)
	return m
}

// markedObject is an undeclared object that bears a deployer's mark.
type markedObject struct {
	id   object.ID
	mark source.Mark
}

// followOwners brings the findings up to date with new inventories. It is called with the lock held.
func (w *watch) followOwners() {
	for id, f := range w.findings {
		now := w.membershipOf(id)
		switch {
		case now == f.membership:
		case now.orphaned || f.isFinding():
			f.membership = now
			w.publish(f)
		default:
			w.withdraw(id, report.Change{Redeclared: true})
		}
	}
	for _, m := range w.marked {
		if w.findings[m.id] == nil && w.membershipOf(m.id).orphaned {
			w.stale = true // too little of it was kept for a finding
			w.scanner.wake.Send()
		}
	}
}
