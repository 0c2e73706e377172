package remediate

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// coOwners returns the controllers whose values an apply writes back inside an atomic value, such as a
// canary's weights in a list of routes. Each has the paths of those atomic values.
func (t Target) coOwners() (found owners) {
	if len(t.Result.Tolerated) == 0 {
		return nil
	}
	all, _ := ownersOf(t.Input.Live) // the write reports unreadable owners
	controllers := []compare.Class{compare.Controller, compare.Unlisted}
	for _, f := range t.Result.Findings {
		for _, o := range all {
			holds := func(part compare.Tolerated) bool {
				isInside := len(part.Path) > len(f.Path) && fields.Within(part.Path, f.Path)
				return isInside && part.HandedOver && part.Manager == o.Name
			}
			if o.Paths.Has(f.Path) && slices.ContainsFunc(t.Result.Tolerated, holds) &&
				slices.Contains(controllers, t.Comparator.Classify(o.Manager)) {
				found = found.grant(o.Manager, fieldpath.NewSet(f.Path))
			}
		}
	}
	return found
}

// coOwnerMark exists in no object. Beneath it, a controller's entry lists the atomic values that an apply
// is about to take from it, so that the next apply can give them back if this one is killed.
var coOwnerMark = fieldpath.MakePathOrDie("driftd-co-owned", "v1")

// hasCoOwnerMark reports whether an apply has yet to give a controller its share back.
func hasCoOwnerMark(live *object.Live) bool {
	return live != nil && slices.ContainsFunc(live.Managers, func(m object.Manager) bool {
		return m.Mentions(*coOwnerMark[0].FieldName)
	})
}

// markCoOwners records which atomic values a controller shares, before a write takes each of them whole.
// It changes no content.
func (w *Writer) markCoOwners(ctx context.Context, t Target) (Target, error) {
	controllers := t.coOwners()
	if len(controllers) == 0 {
		return t, nil
	}
	return w.storeMarks(ctx, t, func(all owners) (owners, bool) {
		for _, o := range controllers {
			marks := fieldpath.NewSet()
			o.Paths.Iterate(func(path fieldpath.Path) { marks.Insert(slices.Concat(coOwnerMark, path)) })
			all = all.grant(o.Manager, marks)
		}
		return all, true
	})
}

// restoreCoOwners gives each marked controller its share back, and judges the result. A controller's
// values are tolerated only while it owns them, so without this the next apply would reset them.
func (w *Writer) restoreCoOwners(ctx context.Context, t Target) (Target, error) {
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return t, err
	}
	live, err := op.send(ctx, op.asOwners(func(all owners) (owners, bool) {
		for i, o := range all {
			shared := fields.Beneath(o.Paths, coOwnerMark)
			all[i].Paths = o.Paths.RecursiveDifference(fieldpath.NewSet(coOwnerMark[:1])).Union(shared)
		}
		return all, true
	}), op.sameObject)
	if err != nil {
		return t, err
	}
	t.Input.Live = live
	t.Result, err = t.Judge(live)
	return t, err
}

// storeMarks writes an object's managedFields as mark returns them, and returns the target at the version that results.
func (w *Writer) storeMarks(ctx context.Context, t Target, mark func(owners) (owners, bool)) (Target, error) {
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return t, err
	}
	err = op.store(ctx, op.asOwners(mark))
	t.Input.Live = op.live
	return t, err
}
