package remediate

import (
	"context"
	"net/http"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// Repair undoes these findings of t.Result and touches nothing else. It changes
// the object's content once, and leaves the restored fields with the deployer,
// so that its next release meets no conflict. With no findings, it finishes a
// repair that was cut short. It leaves what [rules.Subject.Withheld] names.
//
// It makes one attempt. On ErrChanged, judge the object again. If the content
// was written before an error came, the Outcome says so.
func (w *Writer) Repair(ctx context.Context, t Target, findings []compare.Finding) (outcome Outcome, err error) {
	resizes, findings := splitResizes(t, findings)
	if len(resizes) > 0 {
		t, outcome, err = w.resize(ctx, t, resizes)
	}
	if err != nil {
		return outcome, err
	}
	op, err := w.begin(t, findings, RepairManager)
	if err != nil {
		return outcome, err
	}
	return op.repair(ctx, outcome)
}

// RestoreTracking puts back the absent labels and annotations of t.Tracking, and touches nothing else.
func (w *Writer) RestoreTracking(ctx context.Context, t Target) (Outcome, error) {
	op, err := w.begin(t, nil, RepairManager)
	if err != nil {
		return Outcome{}, err
	}
	op.plan.store(t.absentTracking()...)
	return op.repair(ctx, Outcome{})
}

// repair writes the plan and hands its fields to the deployer. With nothing to write, it returns the outcome so far.
func (op *operation) repair(ctx context.Context, outcome Outcome) (Outcome, error) {
	newOwner, err := op.target.deployer()
	if err != nil {
		return outcome, err
	}
	if len(op.findings) > 0 || len(op.plan.stored) > 0 {
		outcome, err = op.writeContent(ctx)
	}
	if err != nil {
		return outcome, err
	}
	if newOwner == nil {
		return outcome, op.disown(ctx)
	}
	return outcome, op.transferOwnership(ctx, *newOwner)
}

// writeContent makes the planned change, by server-side apply where that can make it exactly.
func (op *operation) writeContent(ctx context.Context) (Outcome, error) {
	original, err := ownersOf(op.live)
	if err != nil {
		return Outcome{}, err
	}
	// An apply may not keep a list's order. On an object with no managed fields,
	// it would also give every field to "before-first-apply".
	onlyJoinsSet := len(op.findings) == 0 && op.entry.Name == ApplyManager
	byApply := !op.plan.reordered && (len(original) > 0 || onlyJoinsSet)

	var claimed bool
	if byApply {
		claimed, err = op.takeOwnership(ctx)
	}
	if err == nil && byApply {
		byApply, err = op.dryRunApply(ctx)
	}
	if err == nil && !byApply && op.entry.Name == RepairManager {
		err = op.dryRunPatch(ctx)
	}
	if err == nil {
		write := op.asPatch
		if byApply {
			write = op.asApply
		}
		err = op.store(ctx, write)
	}
	if claimed && refused(err) {
		// The additions stay, so the report should go on naming who made them.
		// If this fails too, they are still reported, only under our name.
		_ = op.store(ctx, op.asOwners(func(owners) (owners, bool) { return original, true }))
	}
	if err != nil {
		return Outcome{}, err
	}
	return op.outcome(op.live)
}

// takeOwnership takes over the fields to drop: an apply deletes only what its manager alone owned.
func (op *operation) takeOwnership(ctx context.Context) (claimed bool, err error) {
	intents := fieldpath.NewSet()
	for _, f := range op.findings {
		if f.Change != compare.Added && op.entry.Name == RepairManager {
			intents.Insert(fields.Restoring(f.Path))
		}
	}
	err = op.store(ctx, op.asOwners(func(all owners) (owners, bool) {
		all, claimed = all.takeOwnership(op.entry, op.plan.dropped)
		return all.grant(op.entry, intents), claimed
	}))
	return claimed && err == nil, err
}

// dryRunApply reports whether an apply would reach the goal and change nothing
// else. Repeated list keys, and owners in another API version, can defeat it.
// Asking first keeps a repair to one rollout whichever way it is written.
func (op *operation) dryRunApply(ctx context.Context) (bool, error) {
	result, err := op.send(ctx, asDryRun(op.asApply), op.sameContent)
	switch status(err) {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return false, nil
	}
	if err != nil {
		return false, err
	}
	outcome, err := op.outcome(result)
	return len(outcome.Remaining) == 0 && op.plan.reachedBy(result), err
}

// dryRunPatch returns an error if the server would refuse the change, or if it
// would make a difference at a path that was not reported.
func (op *operation) dryRunPatch(ctx context.Context) error {
	result, err := op.send(ctx, asDryRun(op.asPatch), op.sameContent)
	if err != nil {
		return err
	}
	outcome, err := op.outcome(result)
	reported := compare.PathsOf(op.target.Result.Findings)
	for _, f := range outcome.Remaining {
		if !fields.Overlaps(reported, f.Path) {
			return unprocessable("the server would also change " + f.Path.String())
		}
	}
	return err
}
