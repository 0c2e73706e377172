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
	return w.storeMarks(ctx, t, func(all owners) owners {
		for i, o := range all {
			if o.Paths.Has(replicasPath) {
				all[i].Paths = o.Paths.Union(fieldpath.NewSet(compare.KeptCountMark(count)))
			}
		}
		return all
	})
}
