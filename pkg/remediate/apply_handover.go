package remediate

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// handoverMark is put in the managedFields entry of the deployer that is to get the fields
// of an apply. It also keeps that entry from vanishing when the apply takes its last field.
func handoverMark() fieldpath.Path { return fieldpath.MakePathOrDie(fields.RestoringField, "handover") }

// markedDeployer returns the entry that bears handoverMark, or nil.
func markedDeployer(all owners) *object.Manager {
	if i := slices.IndexFunc(all, func(o fields.Entry) bool { return o.Paths.Has(handoverMark()) }); i >= 0 {
		return &all[i].Manager
	}
	return nil
}

// awaitingHandover returns the deployer that an interrupted apply has yet to give its fields to, or nil.
func awaitingHandover(live *object.Live) *object.Manager {
	if !live.HasManager(ApplyManager) || len(live.Managers) < 2 || isMember(live) {
		return nil
	}
	all, _ := ownersOf(live) // a write would report unreadable entries
	return markedDeployer(all)
}

// applyResumably is applyContent, such that the next call can finish the handover to
// another server-side applier if this one is killed before it.
func (w *Writer) applyResumably(ctx context.Context, t Target, options ApplyOptions) (Outcome, error) {
	if options.Set.Name != "" || isMember(t.Input.Live) {
		return w.applyContent(ctx, t, options)
	}
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return Outcome{}, err
	}
	if deployer := awaitingHandover(op.live); deployer != nil {
		if err := op.transferOwnership(ctx, *deployer); err != nil {
			return Outcome{}, err
		}
		if len(t.Result.Findings) == 0 {
			return Outcome{Live: op.live}, nil
		}
		return Outcome{}, ErrChanged // the findings have other owners now
	}

	deployer, err := t.deployer()
	if err != nil {
		return Outcome{}, err
	}
	if deployer != nil && deployer.IsApply() && deployer.Name != ApplyManager && !t.leavesAll() {
		t, err = w.storeMarks(ctx, t, func(all owners) (owners, bool) {
			return all.grant(*deployer, fieldpath.NewSet(handoverMark())), markedDeployer(all) == nil
		})
		if err != nil {
			return Outcome{}, err
		}
	}
	return w.applyContent(ctx, t, options)
}
