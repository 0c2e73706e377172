package remediate

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

const opApply = string(metav1.ManagedFieldsOperationApply)

// owner is one entry of managedFields. Its Fields text is stale once paths changes.
type owner struct {
	object.Manager
	paths *fieldpath.Set
}

// owners is an object's managedFields. Its methods return changed copies.
type owners []owner

func ownersOf(live *object.Live) (owners, error) {
	if live == nil {
		return nil, nil
	}
	all := make(owners, len(live.Managers))
	for i, m := range live.Managers {
		all[i] = owner{m, fieldpath.NewSet()}
		if err := all[i].paths.FromJSON(strings.NewReader(m.Fields.Value())); err != nil {
			return nil, fmt.Errorf("read the managed fields of %q: %w", m.Name, err)
		}
	}
	return all, nil
}

// union returns the paths of all the entries that match.
func (all owners) union(match func(object.Manager) bool) *fieldpath.Set {
	if half := len(all) / 2; half > 0 { // each union copies both sides
		return all[:half].union(match).Union(all[half:].union(match))
	}
	if len(all) == 1 && match(all[0].Manager) {
		return fieldpath.NewSet().Union(all[0].paths)
	}
	return fieldpath.NewSet()
}

func anyone(object.Manager) bool { return true }

func named(name string) func(object.Manager) bool {
	return func(m object.Manager) bool { return m.Name == name }
}

// grant adds paths to an entry, which it creates if need be.
func (all owners) grant(entry object.Manager, paths *fieldpath.Set) owners {
	all = slices.Clone(all)
	i := slices.IndexFunc(all, func(o owner) bool { return o.SameEntry(entry) })
	if i < 0 {
		return append(all, owner{entry, paths})
	}
	all[i].paths = all[i].paths.Union(paths)
	return all
}

// takeOwnership makes an entry the sole owner of the roots and of all beneath them. It
// reports false if that is so already.
func (all owners) takeOwnership(entry object.Manager, roots []fieldpath.Path) (owners, bool) {
	claimed, everything := fieldpath.NewSet(roots...), all.union(anyone)
	claimed = claimed.Union(everything.Difference(everything.RecursiveDifference(claimed)))
	own := all.union(entry.SameEntry)
	changed := slices.ContainsFunc(roots, func(root fieldpath.Path) bool { return !touches(own, root) })
	all = slices.Clone(all)
	for i, o := range all {
		if !o.SameEntry(entry) {
			all[i].paths = o.paths.Difference(claimed)
			changed = changed || all[i].paths.Size() != o.paths.Size()
		}
	}
	return all.grant(entry, claimed), changed
}

// transferFields moves all that a manager owns into the new owner's entry, but
// for the excepted paths, which it gives up. It reports false if there is nothing to move.
func (all owners) transferFields(manager string, newOwner object.Manager, except *fieldpath.Set) (owners, bool) {
	leaving := func(m object.Manager) bool { return m.Name == manager && !m.SameEntry(newOwner) }
	staying := slices.DeleteFunc(slices.Clone(all), func(o owner) bool { return leaving(o.Manager) })
	moved := len(staying) != len(all)
	paths := all.union(leaving)
	if newOwner.Name != manager {
		paths = paths.Difference(except)
	}
	staying = staying.grant(newOwner, paths)
	for i, o := range staying {
		staying[i].paths = o.paths.RecursiveDifference(fieldpath.NewSet(fieldpath.MakePathOrDie(intentsField)))
	}
	return staying, moved
}

// patch returns the operation that stores these entries. The server would take
// a list with none as "no change", so one of them must own something.
func (all owners) patch() ([]operation, error) {
	var entries []metav1.ManagedFieldsEntry
	for _, o := range all {
		if o.paths.Empty() {
			continue
		}
		fields, err := o.paths.ToJSON()
		if err != nil {
			return nil, fmt.Errorf("write the managed fields of %q: %w", o.Name, err)
		}
		entry := metav1.ManagedFieldsEntry{
			Manager: o.Name, Operation: metav1.ManagedFieldsOperationType(o.Operation),
			Subresource: o.Subresource, APIVersion: o.APIVersion,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(fields)),
		}
		if o.Unix != 0 {
			entry.Time = &metav1.Time{Time: o.Time()}
		}
		entries = append(entries, entry)
	}
	return []operation{{"add", "/metadata/managedFields", entries}}, nil
}

// beneath returns what the set holds under path, relative to it.
func beneath(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return set
}

// touches reports whether the set holds path or anything under it.
func touches(set *fieldpath.Set, path fieldpath.Path) bool {
	for i, step := range path {
		if i == len(path)-1 && set.Members.Has(step) {
			return true
		}
		var ok bool
		if set, ok = set.Children.Get(step); !ok {
			return false
		}
	}
	return !set.Empty()
}

// overlaps reports whether the set holds path, one that leads to it, or one beneath it.
func overlaps(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, step := range path {
		if set.Members.Has(step) {
			return true
		}
		set = set.WithPrefix(step)
	}
	return !set.Empty()
}

// intentsField exists in no object. Under it, a repair that takes more than one
// write lists the fields that it is about to restore: only the daemon that saw
// them change knows that this was by hand, and it may not live to finish.
// Listing the fields themselves would read as "written, and dropped by the server".
const intentsField = "driftd-restoring"

func intent(path fieldpath.Path) fieldpath.Path {
	return fieldpath.MakePathOrDie(intentsField, path.String())
}

// Ownership answers questions about the managed fields of one version of an object.
type Ownership struct{ all owners }

// ReadOwnership parses an object's managed fields.
func ReadOwnership(live *object.Live) (Ownership, error) {
	all, err := ownersOf(live)
	return Ownership{all}, err
}

// All yields each entry with the paths that it owns, which must not be modified.
func (o Ownership) All() iter.Seq2[object.Manager, *fieldpath.Set] {
	return func(yield func(object.Manager, *fieldpath.Set) bool) {
		for _, entry := range o.all {
			if !yield(entry.Manager, entry.paths) {
				return
			}
		}
	}
}

// Of returns the entries that own path or anything beneath it.
func (o Ownership) Of(path fieldpath.Path) []object.Manager {
	var found []object.Manager
	for _, entry := range o.all {
		if touches(entry.paths, path) {
			found = append(found, entry.Manager)
		}
	}
	return found
}

// Begun reports whether a repair that was cut short had set out to undo a finding.
func (o Ownership) Begun(f compare.Finding) bool {
	return slices.ContainsFunc(o.all, func(entry owner) bool {
		return entry.Name == RepairManager &&
			(f.Change == compare.Added && touches(entry.paths, f.Path) || entry.paths.Has(intent(f.Path)))
	})
}
