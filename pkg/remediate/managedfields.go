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
func (all owners) union(match func(object.Manager) bool) *fieldpath.Set {
	if half := len(all) / 2; half > 0 { // each union copies both sides
		return all[:half].union(match).Union(all[half:].union(match))
	}
	if len(all) == 1 && match(all[0].Manager) {
		return fieldpath.NewSet().Union(all[0].Paths)
	}
	return fieldpath.NewSet()
}

func anyone(object.Manager) bool { return true }

// grant adds paths to an entry, which it creates if need be.
func (all owners) grant(entry object.Manager, paths *fieldpath.Set) owners {
	all = slices.Clone(all)
	i := slices.IndexFunc(all, func(o fields.Entry) bool { return o.SameEntry(entry) })
	if i < 0 {
		return append(all, fields.Entry{Manager: entry, Paths: paths})
	}
	all[i].Paths = all[i].Paths.Union(paths)
	return all
}

// takeOwnership makes an entry the sole owner of the roots and of all beneath them. It
// reports false if that is so already.
func (all owners) takeOwnership(entry object.Manager, roots []fieldpath.Path) (owners, bool) {
	claimed, everything := fieldpath.NewSet(roots...), all.union(anyone)
	claimed = claimed.Union(everything.Difference(everything.RecursiveDifference(claimed)))
	own := all.union(entry.SameEntry)
	changed := slices.ContainsFunc(roots, func(root fieldpath.Path) bool { return !fields.Touches(own, root) })
	all = slices.Clone(all)
	for i, o := range all {
		if !o.SameEntry(entry) {
			all[i].Paths = o.Paths.Difference(claimed)
			changed = changed || all[i].Paths.Size() != o.Paths.Size()
		}
	}
	return all.grant(entry, claimed), changed
}

// transferFields moves all that a manager owns into the new owner's entry, but
// for the excepted paths, which it gives up. It reports false if there is nothing to move.
func (all owners) transferFields(manager string, newOwner object.Manager, except *fieldpath.Set) (owners, bool) {
	leaving := func(m object.Manager) bool { return m.Name == manager && !m.SameEntry(newOwner) }
	staying := slices.DeleteFunc(slices.Clone(all), func(o fields.Entry) bool { return leaving(o.Manager) })
	moved := len(staying) != len(all)
	paths := all.union(leaving)
	if newOwner.Name != manager {
		paths = paths.Difference(except)
	}
	staying = staying.grant(newOwner, paths)
	for i, o := range staying {
		staying[i].Paths = o.Paths.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie(fields.RestoringField)))
	}
	return staying, moved
}

// disown drops the entries of a manager. It reports false if it has none. The server takes a list with no
// entries for no change, so if no other is left, one stays that owns nothing but a field that no object has.
func (all owners) disown(entry object.Manager) (owners, bool) {
	others := slices.DeleteFunc(slices.Clone(all), func(o fields.Entry) bool { return o.Name == entry.Name })
	changed := len(others) != len(all)
	if len(others) == 0 {
		entry.Name = RepairManager
		others = others.grant(entry, fieldpath.NewSet(fieldpath.MakePathOrDie(fields.RestoringField)))
	}
	return others, changed
}

// encode returns the entries as the server takes them. The server would take
// a list with none as "no change", so one of them must own something.
func (all owners) encode() ([]metav1.ManagedFieldsEntry, error) {
	var entries []metav1.ManagedFieldsEntry
	for _, o := range all {
		if o.Paths.Empty() {
			continue
		}
		text, err := o.Paths.ToJSON()
		if err != nil {
			return nil, fmt.Errorf("write the managed fields of %q: %w", o.Name, err)
		}
		entry := metav1.ManagedFieldsEntry{
			Manager: o.Name, Operation: metav1.ManagedFieldsOperationType(o.Operation),
			Subresource: o.Subresource, APIVersion: o.APIVersion,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(text)),
		}
		if o.Unix != 0 {
			entry.Time = &metav1.Time{Time: o.Time()}
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
