package remediate

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// droppedCount returns the replica count that a deployer set and the manifest no longer
// declares. Apply keeps it, and it is a finding until it bears compare.KeptCountMark.
func droppedCount(t Target) (count int64, ok bool) {
	if !slices.ContainsFunc(t.Result.Findings, func(f compare.Finding) bool {
		return f.Change == compare.Added && f.Class == compare.Deployer && f.Path.Equals(rules.ReplicasPath)
	}) {
		return 0, false
	}
	content, _ := object.Decode(t.Input.Live.Body) // the comparison has read it
	count, ok = fields.At[any](content, "spec.replicas").(int64)
	return count, ok
}

// markKeptCount records that an apply has kept a dropped count on purpose. It changes no content.
func (w *Writer) markKeptCount(ctx context.Context, t Target) (Target, error) {
	count, ok := droppedCount(t)
	if !ok {
		return t, nil
	}
	return w.storeMarks(ctx, t, func(all owners) (owners, bool) {
		for i, o := range all {
			if o.Paths.Has(rules.ReplicasPath) {
				all[i].Paths = o.Paths.Union(fieldpath.NewSet(compare.KeptCountMark(count)))
			}
		}
		return all, true
	})
}
