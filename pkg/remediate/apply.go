package remediate

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// ApplyOptions says how to apply.
type ApplyOptions struct {
	// Set, if it has a name, is the set that the object must end up in. Record
	// the object's kind and namespace with the set first.
	Set membership.Set
	// DryRun has the server check the write and store nothing.
	DryRun bool
	// LabelOnly gives a present object the set's label, and leaves its findings.
	LabelOnly bool
	// Sibling, if set, is of the Helm release that deployed a missing object, which gets its marks and its deployer.
	Sibling *object.Live

	// restore is set when a deletion is undone.
	restore bool
}

// Settled reports whether Apply has nothing to write. The target may have findings that Apply would leave.
func (t Target) Settled(set membership.Set) bool {
	_, unmarked := droppedCount(t)
	return InSet(t.Input.Live, set) && !unmarked && t.leavesAll() && !hasCoOwnerMark(t.Input.Live) &&
		(set.Name != "" || awaitingHandover(t.Input.Live) == nil)
}

// InSet reports whether an object exists, is not being deleted, and needs no write to be a member of the set.
func InSet(live *object.Live, set membership.Set) bool {
	return live != nil && !live.Terminating && !needsSetLabel(set, live)
}

// leavesAll reports whether Apply would undo none of the findings.
func (t Target) leavesAll() bool {
	left, _ := t.Withheld(rules.ForApply) // Apply reports the error
	return len(left) == len(t.Result.Findings)
}

// Apply creates an absent object, or undoes the findings on a present one, but
// for those that [rules.Subject.Withheld] names. If the server refuses only to undo
// someone's edit, such as that of a claim's size, Apply writes the rest and
// returns the refusal.
//
// It makes one attempt. After any error, the write may or may not have been
// made: Refresh the target, and Apply again.
func (w *Writer) Apply(ctx context.Context, t Target, options ApplyOptions) (Outcome, error) {
	switch {
	case options.DryRun:
		outcome, err := w.applyContent(ctx, t, options)
		shared := t.coOwners().union(anyone) // which a real apply would give back
		isShared := func(f compare.Finding) bool { return shared.Has(f.Path) }
		outcome.Remaining = slices.DeleteFunc(outcome.Remaining, isShared)
		return outcome, err
	case t.Input.Live == nil || options.LabelOnly || rules.CheckSet(t.Input.Live, options.Set) != nil:
		return w.applyContent(ctx, t, options)
	}
	t, err := w.prepare(ctx, t)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := w.applyResumably(ctx, t, options)
	if !hasCoOwnerMark(outcome.Live) {
		return outcome, err
	}
	t.Input.Live = outcome.Live
	t, restoreErr := w.restoreCoOwners(ctx, t)
	if restoreErr != nil {
		return outcome, cmp.Or(err, restoreErr)
	}
	remaining := compare.PathsOf(t.Result.Findings)
	outcome.Live = t.Input.Live
	hasEnded := func(f compare.Finding) bool { return !remaining.Has(f.Path) }
	outcome.Remaining = slices.DeleteFunc(outcome.Remaining, hasEnded)
	return outcome, err
}

// prepare finishes what a killed apply left to do, and records what this one is about to do. It changes no content.
func (w *Writer) prepare(ctx context.Context, t Target) (_ Target, err error) {
	if hasCoOwnerMark(t.Input.Live) {
		t, err = w.restoreCoOwners(ctx, t)
	}
	if err == nil {
		t, err = w.markKeptCount(ctx, t)
	}
	if err == nil {
		t, err = w.markCoOwners(ctx, t)
	}
	return t, err
}

func (w *Writer) applyContent(ctx context.Context, t Target, options ApplyOptions) (Outcome, error) {
	if t.Input.Live == nil {
		return w.create(ctx, t, options)
	}
	if options.LabelOnly {
		return w.update(ctx, t, nil, options)
	}
	outcome, err := w.update(ctx, t, t.Result.Findings, options)
	if !refused(err) || options.DryRun || outcome.Live != nil {
		return outcome, err
	}
	// The refused attempt may have changed the managed fields and changed them back.
	if t, refreshErr := w.Refresh(ctx, t); refreshErr == nil && t.Input.Live != nil {
		if rest := w.withoutRefusedEdits(ctx, t); len(rest) > 0 {
			outcome, restErr := w.update(ctx, t, rest, options)
			return outcome, cmp.Or(restErr, err)
		}
	}
	return outcome, err
}

func (w *Writer) update(
	ctx context.Context, t Target, findings []compare.Finding, options ApplyOptions,
) (Outcome, error) {
	if err := rules.CheckSet(t.Input.Live, options.Set); err != nil {
		return Outcome{}, err
	}
	op, err := w.begin(t, findings, ApplyManager)
	if err != nil {
		return Outcome{}, err
	}
	if needsSetLabel(options.Set, op.live) {
		op.plan.store(assignment{memberLabel(), options.Set.ID()})
	}
	if options.DryRun {
		result, err := op.send(ctx, asDryRun(op.asPatch), op.sameContent)
		if err != nil {
			return Outcome{}, err
		}
		outcome, err := op.outcome(result)
		return Outcome{Remaining: outcome.Remaining}, err
	}

	// Another applier's next release would conflict with what is written here.
	// It gets those fields, unless a set says that driftd is the deployer now.
	newOwner, err := t.deployer()
	if err != nil {
		return Outcome{}, err
	}
	if newOwner == nil || !newOwner.IsApply() || options.Set.Name != "" || isMember(op.live) {
		newOwner = &op.entry
	}
	outcome := Outcome{Live: op.live}
	if len(op.findings) > 0 || needsSetLabel(options.Set, op.live) {
		outcome, err = op.writeContent(ctx)
	}
	if err == nil {
		err = op.transferOwnership(ctx, *newOwner)
	}
	if err == nil && len(op.findings) > 0 && len(outcome.Remaining) == 0 && needsSetLabel(options.Set, op.live) {
		// A patch records no owner for the label on an object with no managed fields.
		t.Input.Live = op.live
		return w.update(ctx, t, nil, options)
	}
	return outcome, err
}

// Refresh reads the object again and judges it.
func (w *Writer) Refresh(ctx context.Context, t Target) (Target, error) {
	live, err := w.Get(ctx, t.Resource.GroupVersionResource, t.Input.ID)
	if err != nil {
		return t, explain(err, t.Input)
	}
	result, err := t.Judge(live)
	if err != nil {
		return t, err
	}
	t.Input.Live, t.Result = live, result
	return t, nil
}

func memberLabel() fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "labels", membership.MemberLabel)
}

func isMember(live *object.Live) bool { return live.Metadata().Labels[membership.MemberLabel] != "" }

// needsSetLabel reports whether an object has yet to be given the set's label by driftd.
func needsSetLabel(set membership.Set, live *object.Live) bool {
	if set.Name == "" {
		return false
	}
	all, _ := ownersOf(live) // the write that follows reports unreadable owners
	ownsLabel := func(o fields.Entry) bool { return o.Name == ApplyManager && o.Paths.Has(memberLabel()) }
	return live.Metadata().Labels[membership.MemberLabel] != set.ID() || !slices.ContainsFunc(all, ownsLabel)
}
