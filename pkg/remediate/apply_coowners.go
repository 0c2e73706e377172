package remediate

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// coOwners returns the controllers whose values an apply writes back inside an atomic value, such as a
// canary's weights in a list of routes. Each has the paths of those atomic values.
func (w *Writer) coOwners(t Target) (found owners) {
	if len(t.Result.Tolerated) == 0 {
		return nil
	}
	all, _ := ownersOf(t.Input.Live) // the write reports unreadable owners
	for _, f := range t.Result.Findings {
		for _, o := range all {
			holds := func(part compare.Tolerated) bool {
				return part.HandedOver && part.Manager == o.Name && len(part.Path) > len(f.Path) && within(part.Path, f.Path)
			}
			if o.Paths.Has(f.Path) && slices.ContainsFunc(t.Result.Tolerated, holds) &&
				slices.Contains([]compare.Class{compare.Controller, compare.Unlisted}, w.comparator.Classify(o.Manager)) {
				found = found.grant(o.Manager, fieldpath.NewSet(f.Path))
			}
		}
	}
	return found
}

// restoreCoOwners follows a write, which took each atomic value whole. A controller's values pass
// only while it owns them, so without this the next apply would reset them.
func (w *Writer) restoreCoOwners(ctx context.Context, t Target, outcome Outcome, dryRun bool) (Outcome, error) {
	controllers := w.coOwners(t)
	if len(controllers) == 0 {
		return outcome, nil
	}
	shared := controllers.union(anyone)
	if dryRun {
		outcome.Remaining = slices.DeleteFunc(outcome.Remaining, func(f compare.Finding) bool { return shared.Has(f.Path) })
	}
	if outcome.Live == nil {
		return outcome, nil
	}
	op, err := w.begin(t, t.Result.Findings, ApplyManager)
	if err != nil {
		return outcome, err
	}
	op.live = outcome.Live
	live, err := op.send(ctx, func() (write, error) {
		all, err := ownersOf(op.live)
		if err != nil {
			return write{}, err
		}
		for _, o := range controllers {
			all = all.grant(o.Manager, o.Paths)
		}
		return op.asOwners(all)
	}, func(live *object.Live) bool { return live.UID == outcome.Live.UID })
	if err != nil {
		return outcome, err
	}
	return op.outcome(live)
}
