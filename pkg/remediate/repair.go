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
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// maxConflicts bounds the retries of one step against a busy status writer.
const maxConflicts = 10

// Repair undoes these findings of t.Result and touches nothing else. It changes
// the object's content once, and leaves the restored fields with the deployer,
// so that its next release meets no conflict. With no findings, it finishes a
// repair that was cut short. It leaves what [Writer.WithheldFromRepair] names.
//
// It makes one attempt. On ErrChanged, judge the object again. If the content
// was written before an error came, the Outcome says so.
func (w *Writer) Repair(ctx context.Context, t Target, findings []compare.Finding) (Outcome, error) {
	m, err := w.begin(t, findings, RepairManager)
	if err != nil {
		return Outcome{}, err
	}
	newOwner, err := w.deployer(t)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Left: m.left}
	if len(m.findings) > 0 {
		if outcome, err = m.writeContent(ctx); err != nil {
			return outcome, err
		}
	}
	if newOwner == nil {
		newOwner = &m.entry
	}
	return outcome, m.transferOwnership(ctx, *newOwner)
}

// repairOp is one pass over one object.
type repairOp struct {
	*Writer
	target   Target
	findings []compare.Finding
	left     []Left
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
		return nil, ErrTerminating
	}
	g, err := w.newGuard(t, manager == RepairManager)
	if err != nil {
		return nil, err
	}
	findings, left := g.partition(findings)
	p, err := newPlan(g, findings)
	if err != nil {
		return nil, err
	}
	entry := object.Manager{Name: manager, Operation: opApply, APIVersion: t.Input.APIVersion, Unix: time.Now().Unix()}
	return &repairOp{Writer: w, target: t, findings: findings, left: left, plan: p, entry: entry, live: t.Input.Live}, nil
}

// writeContent makes the planned change, by server-side apply where that can make it exactly.
func (m *repairOp) writeContent(ctx context.Context) (Outcome, error) {
	original, err := ownersOf(m.live)
	if err != nil {
		return Outcome{}, err
	}
	// An apply may not keep a list's order. On an object with no managed fields,
	// it would also give every field to "before-first-apply".
	byApply := !m.plan.reordered && (len(original) > 0 || len(m.findings) == 0)

	var claimed bool
	if byApply {
		if claimed, err = m.takeOwnership(ctx); err == nil {
			byApply, err = m.dryRunApply(ctx)
		}
	}
	if err == nil && !byApply && m.entry.Name == RepairManager {
		err = m.dryRunPatch(ctx)
	}
	if err == nil {
		write := m.asPatch
		if byApply {
			write = m.asApply
		}
		err = m.store(ctx, write)
	}
	if claimed && refused(err) {
		// The additions stay, so the report should go on naming who made them.
		// If this fails too, they are still reported, only under our name.
		_ = m.store(ctx, func() (write, error) { return m.asOwners(original) })
	}
	if err != nil {
		return Outcome{}, err
	}
	return m.outcome(m.live)
}

// takeOwnership takes over the fields to drop: an apply deletes only what its manager alone owned.
func (m *repairOp) takeOwnership(ctx context.Context) (claimed bool, err error) {
	err = m.store(ctx, func() (write, error) {
		all, err := ownersOf(m.live)
		if all, claimed = all.takeOwnership(m.entry, m.plan.dropped); err != nil || !claimed {
			return write{}, err
		}
		intents := fieldpath.NewSet()
		for _, f := range m.findings {
			if f.Change != compare.Added && m.entry.Name == RepairManager {
				intents.Insert(fields.Restoring(f.Path))
			}
		}
		return m.asOwners(all.grant(m.entry, intents))
	})
	return claimed && err == nil, err
}

// dryRunApply reports whether an apply would reach the goal and change nothing
// else. Repeated list keys, and owners in another API version, can defeat it.
// Asking first keeps a repair to one rollout whichever way it is written.
func (m *repairOp) dryRunApply(ctx context.Context) (bool, error) {
	result, err := m.send(ctx, dry(m.asApply), m.sameContent)
	switch status(err) {
	case http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError:
		return false, nil
	}
	if err != nil {
		return false, err
	}
	outcome, err := m.outcome(result)
	return len(outcome.Remaining) == 0 && m.plan.reachedBy(result), err
}

// dryRunPatch returns an error if the server would refuse the change, or if it
// would make a difference at a path that was not reported.
func (m *repairOp) dryRunPatch(ctx context.Context) error {
	result, err := m.send(ctx, dry(m.asPatch), m.sameContent)
	if err != nil {
		return err
	}
	outcome, err := m.outcome(result)
	reported := pathsOf(m.target.Result.Findings)
	for _, f := range outcome.Remaining {
		if !fields.Overlaps(reported, f.Path) {
			return &Error{Code: http.StatusUnprocessableEntity, Message: "the server would also change " + f.Path.String()}
		}
	}
	return err
}

// transferOwnership moves all that the writing manager owns into the newOwner's entry.
func (m *repairOp) transferOwnership(ctx context.Context, newOwner object.Manager) error {
	// The write just made sets controllers going, and nothing here depends on content.
	sameObject := func(live *object.Live) bool { return live.UID == m.live.UID }
	live, err := m.send(ctx, func() (write, error) {
		all, err := ownersOf(m.live)
		all, moved := all.transferFields(m.entry.Name, newOwner, m.plan.undeclaredCount())
		if err != nil || !moved {
			return write{}, err
		}
		return m.asOwners(all)
	}, sameObject)
	if err != nil {
		return fmt.Errorf("hand the fields over to %s: %w", newOwner.Name, err)
	}
	// The server answers 200 to managed fields that it cannot use, and keeps the old ones.
	if newOwner.Name != m.entry.Name && slices.ContainsFunc(live.Managers, named(m.entry.Name)) {
		return &Error{Code: http.StatusUnprocessableEntity, Message: "the server ignored the handover of fields to " + newOwner.Name}
	}
	m.live = live
	return nil
}

func (m *repairOp) outcome(live *object.Live) (Outcome, error) {
	result, err := m.target.Judge(live)
	left := pathsOf(m.target.Result.Findings).Difference(pathsOf(m.findings))
	remaining := slices.DeleteFunc(slices.Clone(result.Findings), func(f compare.Finding) bool { return left.Has(f.Path) })
	return Outcome{Live: live, Remaining: remaining, Left: m.left}, err
}

func (m *repairOp) asApply() (write, error) {
	all, err := ownersOf(m.live)
	if err != nil {
		return write{}, err
	}
	// Only the uid stops an apply from recreating an object that was just deleted.
	body, err := applyBody(m.target.Input, m.plan.configuration(all, m.entry),
		map[string]any{"uid": m.live.UID, "resourceVersion": m.live.ResourceVersion})
	return write{style: types.ApplyPatchType, manager: m.entry.Name, body: body}, err
}

func (m *repairOp) asPatch() (write, error) {
	body, err := guarded(m.live, createPatch("", m.plan.live, m.plan.goal))
	return write{style: types.JSONPatchType, manager: m.entry.Name, body: body}, err
}

func (m *repairOp) asOwners(all owners) (write, error) {
	operations, err := all.patch()
	if err != nil {
		return write{}, err
	}
	body, err := guarded(m.live, operations)
	return write{style: types.JSONPatchType, manager: m.entry.Name, body: body}, err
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

func (m *repairOp) sameContent(live *object.Live) bool { return live.SameContent(m.live) }

// store sends a write that is right only while the content is as it was judged.
func (m *repairOp) store(ctx context.Context, build func() (write, error)) error {
	live, err := m.send(ctx, build, m.sameContent)
	if err == nil {
		m.live = live
	}
	return err
}

// send builds a write from m.live and sends it, unless it is empty. After a
// conflict it starts again from the current version, if that is acceptable.
func (m *repairOp) send(ctx context.Context, build func() (write, error), acceptable func(*object.Live) bool) (*object.Live, error) {
	for range maxConflicts {
		w, err := build()
		if err != nil || w.body == nil {
			return m.live, err
		}
		result, err := m.patch(ctx, m.target, w)
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return result, explain(err, m.target.Input)
		}
		current, getErr := m.get(ctx, m.target)
		switch {
		case getErr != nil:
			return nil, explain(errors.Join(err, getErr), m.target.Input)
		case current == nil || !acceptable(current):
			return nil, ErrChanged
		case current.ResourceVersion == m.live.ResourceVersion:
			// The answer was about something else, such as a role that a binding names.
			return nil, explain(err, m.target.Input)
		}
		m.live = current
	}
	return nil, ErrChanged
}
