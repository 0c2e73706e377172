package remediate

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// reclaim gives a repair's manager the deployed values that people own, to be handed on with the restored ones.
// Whoever replaces or applies a whole object also owns what they did not change, and the deployer's
// next server-side apply would conflict with that.
func (op *repairOp) reclaim(all owners) owners {
	t := op.target
	if op.entry.Name != RepairManager || !t.Input.Deployed || t.Result.Partial {
		return all
	}
	classes := t.Comparator.ClassesOf(t.Input)
	differing := compare.PathsOf(t.Result.Findings)
	for _, tolerated := range t.Result.Tolerated {
		differing.Insert(tolerated.Path)
	}

	all, reclaimed := slices.Clone(all), fieldpath.NewSet()
	for i, o := range all {
		if classes.Of(o.Manager) != compare.Person || o.APIVersion != t.Input.APIVersion {
			continue
		}
		o.Paths.Iterate(func(path fieldpath.Path) {
			if _, ok := op.plan.declaredAt(path); ok && !fields.Overlaps(differing, path) {
				reclaimed.Insert(path.Copy())
			}
		})
		all[i].Paths = o.Paths.Difference(reclaimed)
	}
	if reclaimed.Empty() {
		return all
	}
	return all.grant(op.entry, reclaimed)
}
