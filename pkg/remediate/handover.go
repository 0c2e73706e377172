package remediate

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// transferOwnership moves all that the writing manager owns into the newOwner's entry.
func (op *operation) transferOwnership(ctx context.Context, newOwner object.Manager) error {
	written := op.live
	live, err := op.send(ctx, op.asOwners(func(all owners) (owners, bool) {
		if op.sameContent(written) { // a newer edit stays its author's
			all = op.reclaim(all)
		}
		return all.transferFields(op.entry.Name, newOwner, op.plan.undeclaredCount())
	}), op.sameObject)
	if err != nil {
		return fmt.Errorf("hand the fields over to %s: %w", newOwner.Name, err)
	}
	// The server answers 200 to managed fields that it cannot use, and keeps the old ones.
	if newOwner.Name != op.entry.Name && live.HasManager(op.entry.Name) {
		return unprocessable("the server ignored the handover of fields to " + newOwner.Name)
	}
	op.live = live
	return nil
}

// disown leaves all that the writing manager owns with no owner, so that no deployer's next apply can conflict with it.
func (op *operation) disown(ctx context.Context) error {
	_, err := op.send(ctx, op.asOwners(func(all owners) (owners, bool) { return all.disown(op.entry) }), op.sameObject)
	if err != nil {
		return fmt.Errorf("give up the restored fields: %w", err)
	}
	return nil
}

// reclaim gives a repair's manager the deployed values that people own, to be handed on with the restored ones.
// Whoever replaces or applies a whole object also owns what they did not change, and the deployer's
// next server-side apply would conflict with that.
func (op *operation) reclaim(all owners) owners {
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
