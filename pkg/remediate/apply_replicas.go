package remediate

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
)

// droppedCount returns the replica count that a deployer set and the manifest no longer
// declares. Apply keeps it, and it is a finding until it bears compare.KeptCountMark.
func droppedCount(t Target) (count int64, ok bool) {
	if !slices.ContainsFunc(t.Result.Findings, func(f compare.Finding) bool {
		return f.Change == compare.Added && f.Class == compare.Deployer && f.Path.Equals(replicasPath)
	}) {
		return 0, false
	}
	content, _ := contentOf(t.Input.Live) // the comparison has read it
	return countAt(content, replicasPath)
}

// markKeptCount records that an apply has kept a dropped count on purpose. It changes no content.
func (w *Writer) markKeptCount(ctx context.Context, t Target) (Target, error) {
	count, ok := droppedCount(t)
	if !ok {
		return t, nil
	}
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return t, err
	}
	err = op.store(ctx, func() (write, error) {
		all, err := ownersOf(op.live)
		if err != nil {
			return write{}, err
		}
		for i, o := range all {
			if o.Paths.Has(replicasPath) {
				all[i].Paths = o.Paths.Union(fieldpath.NewSet(compare.KeptCountMark(count)))
			}
		}
		return op.asOwners(all)
	})
	t.Input.Live = op.live
	return t, err
}
