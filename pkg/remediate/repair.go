package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// maxConflicts bounds the retries of one step against a busy status writer.
const maxConflicts = 10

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
func (op *repairOp) repair(ctx context.Context, outcome Outcome) (Outcome, error) {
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

// repairOp is one pass over one object.
type repairOp struct {
	*Writer
	target   Target
	findings []compare.Finding
	plan     *plan
	// entry is the Apply entry of the manager that writes.
	entry object.Manager
	// live is the newest version known.
	live *object.Live
}

// begin plans a write of those findings that are safe to undo.
func (w *Writer) begin(t Target, findings []compare.Finding, manager string) (*repairOp, error) {
	switch live := t.Input.Live; {
	case t.Result.NoWrite != "":
		return nil, errors.New(t.Result.NoWrite)
	case live == nil:
		return nil, ErrChanged
	case live.Terminating:
		return nil, rules.ErrTerminating
	}
	purpose := rules.ForApply
	if manager == RepairManager {
		purpose = rules.ForRepair
	}
	g, err := rules.NewWrite(t.Subject, purpose)
	if err != nil {
		return nil, err
	}
	findings, _ = g.Partition(findings)
	var tracking []assignment
	if purpose == rules.ForRepair && len(findings) > 0 {
		tracking = t.absentTracking()
	}
	p, err := newPlan(g, findings, tracking)
	if err != nil {
		return nil, err
	}
	entry := object.Manager{Name: manager, Operation: opApply, APIVersion: t.Input.APIVersion, Unix: time.Now().Unix()}
	return &repairOp{Writer: w, target: t, findings: findings, plan: p, entry: entry, live: t.Input.Live}, nil
}

// writeContent makes the planned change, by server-side apply where that can make it exactly.
func (op *repairOp) writeContent(ctx context.Context) (Outcome, error) {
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
func (op *repairOp) takeOwnership(ctx context.Context) (claimed bool, err error) {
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
func (op *repairOp) dryRunApply(ctx context.Context) (bool, error) {
	result, err := op.send(ctx, dry(op.asApply), op.sameContent)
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
func (op *repairOp) dryRunPatch(ctx context.Context) error {
	result, err := op.send(ctx, dry(op.asPatch), op.sameContent)
	if err != nil {
		return err
	}
	outcome, err := op.outcome(result)
	reported := compare.PathsOf(op.target.Result.Findings)
	for _, f := range outcome.Remaining {
		if !fields.Overlaps(reported, f.Path) {
			return &Error{Code: http.StatusUnprocessableEntity, Message: "the server would also change " + f.Path.String()}
		}
	}
	return err
}

// transferOwnership moves all that the writing manager owns into the newOwner's entry.
func (op *repairOp) transferOwnership(ctx context.Context, newOwner object.Manager) error {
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
		return &Error{
			Code: http.StatusUnprocessableEntity, Message: "the server ignored the handover of fields to " + newOwner.Name,
		}
	}
	op.live = live
	return nil
}

// disown leaves all that the writing manager owns with no owner, so that no deployer's next apply can conflict with it.
func (op *repairOp) disown(ctx context.Context) error {
	_, err := op.send(ctx, op.asOwners(func(all owners) (owners, bool) { return all.disown(op.entry) }), op.sameObject)
	if err != nil {
		return fmt.Errorf("give up the restored fields: %w", err)
	}
	return nil
}

func (op *repairOp) outcome(live *object.Live) (Outcome, error) {
	result, err := op.target.Judge(live)
	left := compare.PathsOf(op.target.Result.Findings).Difference(compare.PathsOf(op.findings))
	remaining := slices.DeleteFunc(slices.Clone(result.Findings), func(f compare.Finding) bool { return left.Has(f.Path) })
	return Outcome{Live: live, Remaining: remaining}, err
}

func (op *repairOp) asApply() (write, error) {
	all, err := ownersOf(op.live)
	if err != nil {
		return write{}, err
	}
	// Only the uid stops an apply from recreating an object that was just deleted.
	body, err := applyBody(op.target.Input, op.plan.configuration(all, op.entry),
		map[string]any{"uid": op.live.UID, "resourceVersion": op.live.ResourceVersion})
	return write{style: types.ApplyPatchType, manager: op.entry.Name, body: body}, err
}

func (op *repairOp) asPatch() (write, error) {
	return op.asJSONPatch(createPatch("", op.plan.live, op.plan.goal)...)
}

// asOwners returns a write of managedFields alone. If change reports false, nothing is sent.
func (op *repairOp) asOwners(change func(owners) (owners, bool)) func() (write, error) {
	return func() (write, error) {
		all, err := ownersOf(op.live)
		if err != nil {
			return write{}, err
		}
		all, changed := change(all)
		if !changed {
			return write{}, nil
		}
		entries, err := all.encode()
		if err != nil {
			return write{}, err
		}
		return op.asJSONPatch(operation{"add", "/metadata/managedFields", entries})
	}
}

// asJSONPatch returns a write that the server answers with a conflict unless op.live is still current.
func (op *repairOp) asJSONPatch(operations ...operation) (write, error) {
	precondition := operation{"replace", "/metadata/resourceVersion", op.live.ResourceVersion}
	body, err := json.Marshal(append([]operation{precondition}, operations...))
	return write{style: types.JSONPatchType, manager: op.entry.Name, body: body}, err
}

func dry(build func() (write, error)) func() (write, error) {
	return func() (write, error) {
		w, err := build()
		w.dryRun = true
		return w, err
	}
}

// applyBody gives content the object's identity and some guards.
func applyBody(in compare.Input, content, guards map[string]any) ([]byte, error) {
	metadata := section(content, "metadata")
	maps.Copy(metadata, guards)
	content["apiVersion"], content["kind"], metadata["name"] = in.APIVersion, in.ID.Kind, in.ID.Name
	delete(metadata, "namespace") // the URL has it
	return json.Marshal(content)
}

// section returns a map within a map, which it adds if need be.
func section(content map[string]any, name string) map[string]any {
	fields, ok := content[name].(map[string]any)
	if !ok {
		fields = map[string]any{}
		content[name] = fields
	}
	return fields
}

func (op *repairOp) sameContent(live *object.Live) bool { return live.SameContent(op.live) }

// sameObject is enough for a write of ownership alone, which controllers' reactions to the repair must not hold up.
func (op *repairOp) sameObject(live *object.Live) bool { return live.UID == op.live.UID }

// store sends a write that is right only while the content is as it was judged.
func (op *repairOp) store(ctx context.Context, build func() (write, error)) error {
	live, err := op.send(ctx, build, op.sameContent)
	if err == nil {
		op.live = live
	}
	return err
}

// send builds a write from op.live and sends it, unless it is empty. After a
// conflict it starts again from the current version, if that is acceptable.
func (op *repairOp) send(
	ctx context.Context, build func() (write, error), acceptable func(*object.Live) bool,
) (*object.Live, error) {
	for range maxConflicts {
		w, err := build()
		if err != nil || w.body == nil {
			return op.live, err
		}
		result, err := op.patch(ctx, op.target, w)
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return result, explain(err, op.target.Input)
		}
		current, getErr := op.Get(ctx, op.target.Resource.GroupVersionResource, op.target.Input.ID)
		switch {
		case getErr != nil:
			return nil, explain(errors.Join(err, getErr), op.target.Input)
		case current == nil || !acceptable(current):
			return nil, ErrChanged
		case current.ResourceVersion == op.live.ResourceVersion:
			// The answer was about something else, such as a role that a binding names.
			return nil, explain(err, op.target.Input)
		}
		op.live = current
	}
	return nil, ErrChanged
}
