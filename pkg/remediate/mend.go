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

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// maxConflicts bounds the retries of one step against a busy status writer.
const maxConflicts = 10

// Repair undoes these findings of t.Result and touches nothing else. It changes
// the object's content once, and leaves the restored fields with the deployer,
// so that its next release meets no conflict. With no findings, it finishes a
// repair that was cut short.
//
// It makes one attempt. On ErrChanged, judge the object again. If the content
// was written before an error came, the Outcome says so.
func (w *Writer) Repair(ctx context.Context, t Target, findings []compare.Finding) (Outcome, error) {
	m, err := w.begin(t, findings, RepairManager)
	if err != nil {
		return Outcome{}, err
	}
	heir, err := w.deployer(t)
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	if len(findings) > 0 {
		if outcome, err = m.mend(ctx); err != nil {
			return outcome, err
		}
	}
	if heir == nil {
		heir = &m.entry
	}
	return outcome, m.handOver(ctx, *heir)
}

// mending is one pass over one object.
type mending struct {
	*Writer
	target   Target
	findings []compare.Finding
	plan     *plan
	// entry is the Apply entry of the manager that writes.
	entry object.Manager
	// live is the newest version known.
	live *object.Live
}

func (w *Writer) begin(t Target, findings []compare.Finding, manager string) (*mending, error) {
	switch live := t.Input.Live; {
	case live == nil:
		return nil, ErrChanged
	case live.Terminating:
		return nil, ErrTerminating
	}
	p, err := newPlan(t, findings)
	if err != nil {
		return nil, err
	}
	entry := object.Manager{Name: manager, Operation: opApply, APIVersion: t.Input.APIVersion, Unix: time.Now().Unix()}
	return &mending{Writer: w, target: t, findings: findings, plan: p, entry: entry, live: t.Input.Live}, nil
}

// mend writes the goal.
func (m *mending) mend(ctx context.Context) (Outcome, error) {
	original, err := ownersOf(m.live)
	if err != nil {
		return Outcome{}, err
	}
	// An apply cannot be trusted with order, and would have an object with no
	// managed fields credit all of them to "before-first-apply".
	byApply := !m.plan.reordered && (len(original) > 0 || len(m.findings) == 0)

	var claimed bool
	if byApply {
		if claimed, err = m.claim(ctx); err == nil {
			byApply, err = m.rehearse(ctx)
		}
	}
	if err == nil {
		write := m.asPatch
		if byApply {
			write = m.asApply
		}
		err = m.commit(ctx, write)
	}
	if claimed && refused(err) {
		// The additions stay, so the report should go on naming who made them.
		// If this fails too, they are still reported, only under our name.
		_ = m.commit(ctx, func() (write, error) { return m.asOwners(original) })
	}
	if err != nil {
		return Outcome{}, err
	}
	return m.outcome(m.live)
}

// claim takes over the fields to drop: an apply deletes only what its manager alone owned.
func (m *mending) claim(ctx context.Context) (claimed bool, err error) {
	err = m.commit(ctx, func() (write, error) {
		all, err := ownersOf(m.live)
		if all, claimed = all.claim(m.entry, m.plan.dropped); err != nil || !claimed {
			return write{}, err
		}
		intents := fieldpath.NewSet()
		for _, f := range m.findings {
			if f.Class == compare.Nobody && f.Change != compare.Added && m.entry.Name == RepairManager {
				intents.Insert(intent(f.Path))
			}
		}
		return m.asOwners(all.grant(m.entry, intents))
	})
	return claimed && err == nil, err
}

// rehearse reports whether an apply would reach the goal and change nothing
// else. Repeated list keys, and owners in another API version, can defeat it.
// Asking first keeps a repair to one rollout whichever way it is written.
func (m *mending) rehearse(ctx context.Context) (bool, error) {
	result, err := m.send(ctx, dry(m.asApply), m.unmoved)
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

// handOver moves all that the writing manager owns into the heir's entry.
func (m *mending) handOver(ctx context.Context, heir object.Manager) error {
	// The write just made sets controllers going, and nothing here depends on content.
	sameObject := func(live *object.Live) bool { return live.UID == m.live.UID }
	live, err := m.send(ctx, func() (write, error) {
		all, err := ownersOf(m.live)
		all, moved := all.bequeath(m.entry.Name, heir)
		if err != nil || !moved {
			return write{}, err
		}
		return m.asOwners(all)
	}, sameObject)
	if err != nil {
		return fmt.Errorf("hand the fields over to %s: %w", heir.Name, err)
	}
	// The server answers 200 to managed fields that it cannot use, and keeps the old ones.
	if heir.Name != m.entry.Name && slices.ContainsFunc(live.Managers, named(m.entry.Name)) {
		return &Error{Code: http.StatusUnprocessableEntity, Message: "the server ignored the handover of fields to " + heir.Name}
	}
	m.live = live
	return nil
}

func (m *mending) outcome(live *object.Live) (Outcome, error) {
	result, err := m.target.Judge(live)
	left := pathsOf(m.target.Result.Findings).Difference(pathsOf(m.findings))
	remaining := slices.DeleteFunc(slices.Clone(result.Findings), func(f compare.Finding) bool { return left.Has(f.Path) })
	return Outcome{Live: live, Remaining: remaining}, err
}

func (m *mending) asApply() (write, error) {
	all, err := ownersOf(m.live)
	if err != nil {
		return write{}, err
	}
	// Only the uid stops an apply from recreating an object that was just deleted.
	body, err := applyBody(m.target.Input, m.plan.configuration(all, m.entry),
		map[string]any{"uid": m.live.UID, "resourceVersion": m.live.ResourceVersion})
	return write{style: types.ApplyPatchType, manager: m.entry.Name, body: body}, err
}

func (m *mending) asPatch() (write, error) {
	body, err := guarded(m.live, difference("", m.plan.live, m.plan.goal))
	return write{style: types.JSONPatchType, manager: m.entry.Name, body: body}, err
}

func (m *mending) asOwners(all owners) (write, error) {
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

func (m *mending) unmoved(live *object.Live) bool { return live.SameContent(m.live) }

// commit sends a write that stands on the content that was judged.
func (m *mending) commit(ctx context.Context, build func() (write, error)) error {
	live, err := m.send(ctx, build, m.unmoved)
	if err == nil {
		m.live = live
	}
	return err
}

// send builds a write from m.live and sends it, unless it is empty. After a
// conflict it starts again from the current version, if that is acceptable.
func (m *mending) send(ctx context.Context, build func() (write, error), acceptable func(*object.Live) bool) (*object.Live, error) {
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
