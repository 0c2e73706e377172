package remediate

import (
	"cmp"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// deployer picks the entry that will ship the object's next release: the
// deployer that owns the most declared fields, in any of these versions. Of
// equals an applier comes first, since only appliers meet conflicts.
//
// An unlisted manager is never chosen. If it were a controller that applies
// only its own few fields, its next apply would delete what it had been given.
func (w *Writer) deployer(declared map[string]any, versions ...*object.Live) (object.Manager, bool, error) {
	type candidate struct {
		object.Manager
		fields int
	}
	var candidates []candidate
	for _, live := range versions {
		all, err := ownersOf(live)
		if err != nil {
			return object.Manager{}, false, err
		}
		for _, o := range all {
			if !w.deploys(o.Manager) {
				continue
			}
			c := candidate{Manager: o.Manager}
			o.paths.Leaves().Iterate(func(path fieldpath.Path) {
				if _, ok := compare.Lookup(declared, path); ok {
					c.fields++
				}
			})
			candidates = append(candidates, c)
		}
	}
	if len(candidates) == 0 {
		return object.Manager{}, false, nil
	}
	return slices.MaxFunc(candidates, func(a, b candidate) int {
		// "Apply" sorts before "Update".
		return cmp.Or(cmp.Compare(a.fields, b.fields), cmp.Compare(b.Operation, a.Operation), cmp.Compare(a.Unix, b.Unix))
	}).Manager, true, nil
}

func (w *Writer) deploys(m object.Manager) bool {
	return m.Subresource == "" && m.Name != RepairManager && w.comparator.Classify(m) == compare.Deployer
}

// Unfinished reports whether a repair was cut short before it gave the deployer its fields back.
func (w *Writer) Unfinished(t Target) bool {
	if t.Input.Live == nil || !slices.ContainsFunc(t.Input.Live.Managers, named(RepairManager)) {
		return false
	}
	return slices.ContainsFunc(t.Input.Live.Managers, w.deploys) ||
		t.Former != nil && slices.ContainsFunc(t.Former.Managers, w.deploys)
}
