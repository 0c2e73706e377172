package state

import (
	"cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// SetUndone implements scan.Memory. The record has the state in_sync, and stands beside any of the object's findings.
func (s *Store) SetUndone(id object.ID, live *object.Live, undone []report.Field) {
	var next *record
	if len(undone) > 0 {
		next = &record{
			Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name,
			UID: live.UID, State: report.InSync,
		}
	}
	for _, f := range undone {
		next.Fields = append(next.Fields, field{
			Path: f.Path, Change: f.Change, Manager: f.Manager, Mark: mark(f.Change, f.Manager, live),
		})
	}
	s.set(key{id, true}, next)
}

// Undone implements scan.Memory.
func (s *Store) Undone(id object.ID, live *object.Live) (undone []report.Field) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := cmp.Or(s.own[key{id, true}], s.inherited[key{id, true}])
	if r == nil || r.UID != live.UID {
		return nil
	}
	for _, f := range r.Fields {
		if mark(f.Change, f.Manager, live) == f.Mark {
			undone = append(undone, report.Field{Path: f.Path, Change: f.Change, Manager: f.Manager})
		}
	}
	return undone
}
