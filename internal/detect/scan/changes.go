package scan

import (
	"bytes"
	"cmp"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
)

// isUndone reports whether the value is back.
// The person still owns it, so the change is kept to say that it is no edit.
func (c *change) isUndone() bool { return bytes.Equal(c.before, c.after) }

// standingAfter returns what people have changed in an object once a write is added to what stood before it.
// Each change keeps the value from before the first edit, until a tool takes the field back.
func standingAfter(standing []change, w *write) (next []change) {
	byTools, byPeople := &fieldpath.Set{}, &fieldpath.Set{}
	for _, c := range w.changes {
		if c.agent.mayBePerson() {
			byPeople.Insert(c.path)
		} else {
			byTools.Insert(c.path)
		}
	}
	kept := &fieldpath.Set{}
	for _, c := range standing {
		if fields.Overlaps(byTools, c.path) || w.adopts(c) {
			continue
		}
		if fields.Touches(byPeople, c.path) {
			c = c.followedBy(w)
		} else if fields.Covers(byPeople, c.path) {
			continue
		}
		kept.Insert(c.path)
		if !c.isUndone() || c.after != nil && !c.onEdit {
			next = append(next, c)
		}
	}

	edited := &fieldpath.Set{}
	for _, e := range w.before.edits {
		edited.Insert(e.path)
	}
	for _, c := range w.changes {
		c.onEdit = fields.Covers(edited, c.path)
		takesEditBack := c.onEdit && w.after.owner(c.path) == nil && !c.path.Equals(replicasPath)
		if c.agent.mayBePerson() && !fields.Covers(kept, c.path) && !takesEditBack {
			next = append(next, c)
		}
	}
	slices.SortFunc(next, func(a, b change) int { return a.path.Compare(b.path) })
	return next
}

// adopts reports whether the deployer now asks for the edited value too, or has
// deployed without the one that was removed.
func (w *write) adopts(c change) bool {
	if c.after == nil {
		return w.deployed
	}
	owner := w.after.owner(c.path)
	return owner != nil && owner.agent() == byDeployer
}

// followedBy returns the change as it stands after a write that changed its value, or a part of it, again.
func (c change) followedBy(w *write) change {
	i, _ := slices.BinarySearchFunc(w.changes, c.path,
		func(later change, path fieldpath.Path) int { return later.path.Compare(path) })
	later := w.changes[i]
	later.path, later.before, later.after, later.onEdit = c.path, c.before, w.after.valueAt(c.path), c.onEdit
	return later
}

// withChanges replaces what ownership says of each field by what the scan saw happen to it.
func withChanges(edits []edit, changes []change) []edit {
	if len(changes) == 0 {
		return edits
	}
	seen := &fieldpath.Set{}
	for _, c := range changes {
		seen.Insert(c.path)
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool { return fields.Covers(seen, e.path) })
	for i, c := range changes {
		if !c.isUndone() {
			edits = append(edits, edit{
				path: c.path, text: c.path.String(), manager: c.manager,
				time: c.time, seen: c.seen, change: &changes[i],
			})
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.text, b.text) })
	return edits
}
