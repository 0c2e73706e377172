package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// maxConflicts bounds the retries of one step against a busy status writer.
const maxConflicts = 10

// operation is one repair or apply of one object, which may take several requests.
type operation struct {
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
func (w *Writer) begin(t Target, findings []compare.Finding, manager string) (*operation, error) {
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
	weighed, err := rules.NewWrite(t.Subject, purpose)
	if err != nil {
		return nil, err
	}
	findings, _ = weighed.Partition(findings)
	var tracking []assignment
	if purpose == rules.ForRepair && len(findings) > 0 {
		tracking = t.absentTracking()
	}
	p, err := newPlan(weighed, findings, tracking)
	if err != nil {
		return nil, err
	}
	entry := t.applyEntry(manager)
	return &operation{Writer: w, target: t, findings: findings, plan: p, entry: entry, live: t.Input.Live}, nil
}

func (op *operation) outcome(live *object.Live) (Outcome, error) {
	result, err := op.target.Judge(live)
	left := compare.PathsOf(op.target.Result.Findings).Difference(compare.PathsOf(op.findings))
	isLeft := func(f compare.Finding) bool { return left.Has(f.Path) }
	remaining := slices.DeleteFunc(slices.Clone(result.Findings), isLeft)
	return Outcome{Live: live, Remaining: remaining}, err
}

func (op *operation) asApply() (write, error) {
	all, err := ownersOf(op.live)
	if err != nil {
		return write{}, err
	}
	// Only the uid stops an apply from recreating an object that was just deleted.
	body, err := applyBody(op.target.Input, op.plan.configuration(all, op.entry),
		map[string]any{"uid": op.live.UID, "resourceVersion": op.live.ResourceVersion})
	return write{style: types.ApplyPatchType, manager: op.entry.Name, body: body}, err
}

func (op *operation) asPatch() (write, error) {
	return op.asJSONPatch(createPatch("", op.plan.live, op.plan.goal)...)
}

// asOwners returns a write of managedFields alone. If change reports false, nothing is sent.
func (op *operation) asOwners(change func(owners) (owners, bool)) func() (write, error) {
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
		return op.asJSONPatch(patchStep{"add", "/metadata/managedFields", entries})
	}
}

// asJSONPatch returns a write that the server answers with a conflict unless op.live is still current.
func (op *operation) asJSONPatch(operations ...patchStep) (write, error) {
	precondition := patchStep{"replace", "/metadata/resourceVersion", op.live.ResourceVersion}
	body, err := json.Marshal(append([]patchStep{precondition}, operations...))
	return write{style: types.JSONPatchType, manager: op.entry.Name, body: body}, err
}

func asDryRun(build func() (write, error)) func() (write, error) {
	return func() (write, error) {
		w, err := build()
		w.dryRun = true
		return w, err
	}
}

// applyBody gives content the object's identity and some guards.
func applyBody(in compare.Input, content, guards map[string]any) ([]byte, error) {
	metadata := childMap(content, "metadata")
	maps.Copy(metadata, guards)
	content["apiVersion"], content["kind"], metadata["name"] = in.APIVersion, in.ID.Kind, in.ID.Name
	delete(metadata, "namespace") // the URL has it
	return json.Marshal(content)
}

// childMap returns a map within a map, which it adds if need be.
func childMap(content map[string]any, name string) map[string]any {
	child, ok := content[name].(map[string]any)
	if !ok {
		child = map[string]any{}
		content[name] = child
	}
	return child
}

func (op *operation) sameContent(live *object.Live) bool { return live.SameContent(op.live) }

// sameObject accepts any later version of the object. That is enough for a write of ownership
// alone, which must go ahead although controllers change the object after a repair.
func (op *operation) sameObject(live *object.Live) bool { return live.UID == op.live.UID }

// store sends a write that is right only while the content is as it was judged.
func (op *operation) store(ctx context.Context, build func() (write, error)) error {
	live, err := op.send(ctx, build, op.sameContent)
	if err == nil {
		op.live = live
	}
	return err
}

// send builds a write from op.live and sends it, unless it is empty. After a
// conflict it starts again from the current version, if that is acceptable.
func (op *operation) send(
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
