package remediate

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

const opApply = string(metav1.ManagedFieldsOperationApply)

// owners is an object's managedFields, to be rewritten. Its methods return changed copies.
type owners fields.Managed

func ownersOf(live *object.Live) (owners, error) {
	all, err := fields.ParseManaged(live)
	return owners(all), err
}

// union returns the paths of all the entries that match.
func (o owners) union(match func(object.Manager) bool) *fieldpath.Set {
	return fields.Managed(o).PathsOf(match)
}

func anyone(object.Manager) bool { return true }

// grant adds paths to an entry, which it creates if need be.
func (o owners) grant(entry object.Manager, paths *fieldpath.Set) owners {
	o = slices.Clone(o)
	i := slices.IndexFunc(o, func(e fields.Entry) bool { return e.SameEntry(entry) })
	if i < 0 {
		return append(o, fields.Entry{Manager: entry, Paths: paths})
	}
	o[i].Paths = o[i].Paths.Union(paths)
	return o
}

// takeOwnership makes an entry the sole owner of the roots and of all beneath them. It
// reports false if that is so already.
func (o owners) takeOwnership(entry object.Manager, roots []fieldpath.Path) (owners, bool) {
	claimed, everything := fieldpath.NewSet(roots...), o.union(anyone)
	claimed = claimed.Union(everything.Difference(everything.RecursiveDifference(claimed)))
	own := o.union(entry.SameEntry)
	changed := slices.ContainsFunc(roots, func(root fieldpath.Path) bool { return !fields.Touches(own, root) })
	o = slices.Clone(o)
	for i, e := range o {
		if !e.SameEntry(entry) {
			o[i].Paths = e.Paths.Difference(claimed)
			changed = changed || o[i].Paths.Size() != e.Paths.Size()
		}
	}
	return o.grant(entry, claimed), changed
}

// transferFields moves all that a manager owns into the new owner's entry, but
// for the excepted paths, which it gives up. It reports false if there is nothing to move.
func (o owners) transferFields(manager string, newOwner object.Manager, except *fieldpath.Set) (owners, bool) {
	leaving := func(m object.Manager) bool { return m.Name == manager && !m.SameEntry(newOwner) }
	staying := slices.DeleteFunc(slices.Clone(o), func(e fields.Entry) bool { return leaving(e.Manager) })
	moved := len(staying) != len(o)
	paths := o.union(leaving)
	if newOwner.Name != manager {
		paths = paths.Difference(except)
	}
	staying = staying.grant(newOwner, paths)
	for i, e := range staying {
		staying[i].Paths = e.Paths.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie(fields.RestoringField)))
	}
	return staying, moved
}

// disown drops the entries of a manager. It reports false if it has none. The server takes a list with no
// entries for no change, so if no other is left, one stays that owns nothing but a field that no object has.
func (o owners) disown(entry object.Manager) (owners, bool) {
	others := slices.DeleteFunc(slices.Clone(o), func(e fields.Entry) bool { return e.Name == entry.Name })
	changed := len(others) != len(o)
	if len(others) == 0 {
		entry.Name = RepairManager
		others = others.grant(entry, fieldpath.NewSet(fieldpath.MakePathOrDie(fields.RestoringField)))
	}
	return others, changed
}

// encode returns the entries as the server takes them. The server would take
// a list with none as "no change", so one of them must own something.
func (o owners) encode() ([]metav1.ManagedFieldsEntry, error) {
	var entries []metav1.ManagedFieldsEntry
	for _, e := range o {
		if e.Paths.Empty() {
			continue
		}
		text, err := e.Paths.ToJSON()
		if err != nil {
			return nil, fmt.Errorf("write the managed fields of %q: %w", e.Name, err)
		}
		entry := metav1.ManagedFieldsEntry{
			Manager: e.Name, Operation: metav1.ManagedFieldsOperationType(e.Operation),
			Subresource: e.Subresource, APIVersion: e.APIVersion,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(text)),
		}
		if e.Unix != 0 {
			entry.Time = &metav1.Time{Time: e.Time()}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
