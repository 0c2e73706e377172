package files

import (
	"slices"

	"github.com/driftd/driftd/pkg/manifest"
)

// publish makes the draft the current tree. A new unit reuses the unchanged
// objects of those that it replaces, and keeps them all if it has errors.
func (r *root) publish() {
	replaced := r.replaced()
	var earlier []*manifest.Object
	for _, u := range replaced {
		earlier = append(earlier, u.Objects...)
	}
	byUnit := map[string][]*manifest.Object{}
	for _, o := range earlier {
		byUnit[o.Unit] = append(byUnit[o.Unit], o)
	}
	for _, u := range r.draft.units {
		if u.published {
			continue
		}
		u.published = true
		previous := byUnit[u.name]
		if len(u.Errors) > 0 && u.kind != fileUnit {
			previous = slices.DeleteFunc(slices.Clone(earlier), func(o *manifest.Object) bool { return !u.covers(o.Unit) })
		}
		if len(previous) > 0 {
			u.Snapshot = u.After(&manifest.Snapshot{Objects: previous})
		}
	}
	if r.draft.info != nil {
		r.revision = r.draft.checkout.Revision
	}
	r.current = r.draft
}

// replaced returns the current units that the draft lacks.
func (r *root) replaced() []*unit {
	// After a small edit the two lists differ only in the middle.
	old, next := r.current.units, r.draft.units
	for len(old) > 0 && len(next) > 0 && old[0] == next[0] {
		old, next = old[1:], next[1:]
	}
	for len(old) > 0 && len(next) > 0 && old[len(old)-1] == next[len(next)-1] {
		old, next = old[:len(old)-1], next[:len(next)-1]
	}
	if len(old) == 0 {
		return nil
	}
	kept := make(map[*unit]bool, len(next))
	for _, u := range next {
		kept[u] = true
	}
	return slices.DeleteFunc(slices.Clone(old), func(u *unit) bool { return kept[u] })
}
