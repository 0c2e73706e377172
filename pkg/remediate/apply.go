package remediate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/applyset"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// ApplyOptions says how to apply.
type ApplyOptions struct {
	// Set, if it has a name, is the set that the object must end up in. Record
	// the object's kind and namespace with the set first.
	Set applyset.Set
	// DryRun has the server check the write and store nothing.
	DryRun bool
}

// Settled reports whether Apply has nothing to write.
func Settled(t Target, set applyset.Set) bool {
	return t.Input.Live != nil && !t.Input.Live.Terminating && len(t.Result.Findings) == 0 && !outside(set, t.Input.Live)
}

// Apply creates an absent object, or undoes all the findings on a present one.
// It makes one attempt. After any error, the write may or may not have been
// made: Refresh the target, and Apply again.
func (w *Writer) Apply(ctx context.Context, t Target, options ApplyOptions) (Outcome, error) {
	if t.Input.Live == nil {
		return w.create(ctx, t, options)
	}
	if other := metadataOf(t.Input.Live).Labels[applyset.MemberLabel]; options.Set.Name != "" && other != "" && other != options.Set.ID() {
		return Outcome{}, fmt.Errorf("it belongs to another set (%s): remove its label %s to move it", other, applyset.MemberLabel)
	}
	m, err := w.begin(t, t.Result.Findings, ApplyManager)
	if err != nil {
		return Outcome{}, err
	}
	if outside(options.Set, m.live) {
		m.plan.store(memberLabel(), options.Set.ID())
	}
	if options.DryRun {
		result, err := m.send(ctx, dry(m.asPatch), m.unmoved)
		if err != nil {
			return Outcome{}, err
		}
		outcome, err := m.outcome(result)
		return Outcome{Remaining: outcome.Remaining}, err
	}

	// Another applier's next release would conflict with what is written here.
	// It gets those fields, unless a set says that driftd is the deployer now.
	heir, err := w.deployer(t)
	if err != nil {
		return Outcome{}, err
	}
	if heir == nil || heir.Operation != opApply || options.Set.Name != "" || isMember(m.live) {
		heir = &m.entry
	}
	outcome := Outcome{Live: m.live}
	if !Settled(t, options.Set) {
		outcome, err = m.mend(ctx)
	}
	if err == nil {
		err = m.handOver(ctx, *heir)
	}
	if err == nil && len(m.findings) > 0 && len(outcome.Remaining) == 0 && outside(options.Set, m.live) {
		// A patch records no owner for the label on an object with no managed fields.
		t.Input.Live, t.Result.Findings = m.live, nil
		return w.Apply(ctx, t, options)
	}
	return outcome, err
}

// Refresh reads the object again and judges it.
func (w *Writer) Refresh(ctx context.Context, t Target) (Target, error) {
	live, err := w.get(ctx, t)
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

// neverCurrent makes an apply create-only: the server ignores a resourceVersion
// when it creates, and no stored object has this one.
const neverCurrent = "1"

func (w *Writer) create(ctx context.Context, t Target, options ApplyOptions) (Outcome, error) {
	content, err := compare.Declared(t.Input)
	if err != nil {
		return Outcome{}, err
	}
	metadata := section(content, "metadata")
	// A manifest may have been exported from a cluster.
	for _, name := range []string{"uid", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "selfLink", "managedFields"} {
		delete(metadata, name)
	}
	markForHelm(metadata, t.Former)

	manager := ApplyManager
	if options.Set.Name != "" {
		section(metadata, "labels")[applyset.MemberLabel] = options.Set.ID()
	} else if former, err := w.deployer(t); err != nil {
		return Outcome{}, err
	} else if former != nil && former.Operation == opApply {
		// Writing in its name hands the object back to its deployer in the same request.
		manager = former.Name
	}

	body, err := applyBody(t.Input, content, map[string]any{"resourceVersion": neverCurrent})
	if err != nil {
		return Outcome{}, err
	}
	live, err := w.patch(ctx, t, write{types.ApplyPatchType, manager, body, options.DryRun})
	if hasRepeats(err) {
		delete(metadata, "resourceVersion")
		live, err = w.post(ctx, t, content, options.DryRun)
	}
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return Outcome{}, ErrChanged
	case err != nil:
		return Outcome{}, explain(err, t.Input)
	}
	result, err := t.Judge(live)
	if options.DryRun {
		live = nil
	}
	return Outcome{Live: live, Remaining: result.Findings}, err
}

func metadataOf(live *object.Live) metav1.ObjectMeta {
	var content metav1.PartialObjectMetadata
	if live != nil {
		_ = json.Unmarshal(live.Body, &content) // the server has validated it
	}
	return content.ObjectMeta
}

func memberLabel() fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "labels", applyset.MemberLabel)
}

func isMember(live *object.Live) bool { return metadataOf(live).Labels[applyset.MemberLabel] != "" }

// outside reports whether an object has yet to be given the set's label by driftd.
func outside(set applyset.Set, live *object.Live) bool {
	if set.Name == "" {
		return false
	}
	all, _ := ownersOf(live) // the write that follows reports unreadable owners
	return metadataOf(live).Labels[applyset.MemberLabel] != set.ID() ||
		!slices.ContainsFunc(all, func(o owner) bool { return o.Name == ApplyManager && o.paths.Has(memberLabel()) })
}
