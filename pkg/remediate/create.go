package remediate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/object"
)

// NeverCurrent makes an apply create-only: the server ignores a resourceVersion
// when it creates, and no stored object has this one.
const NeverCurrent = "1"

// serverMetadata is what a manifest has if it was exported from a cluster, and a creation must not.
var serverMetadata = []string{
	"uid", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
	"selfLink", "managedFields",
}

// Recreate brings back a deleted object on its deployer's behalf: with t.Tracking, and with fields that
// the deployer's next release will not conflict with. It returns ErrChanged if the object exists.
func (w *Writer) Recreate(ctx context.Context, t Target) (Outcome, error) {
	outcome, err := w.create(ctx, t, ApplyOptions{restore: true})
	if err != nil {
		return outcome, err
	}
	t.Input.Live = outcome.Live
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return outcome, err
	}
	return outcome, op.disown(ctx)
}

func (w *Writer) create(ctx context.Context, t Target, options ApplyOptions) (Outcome, error) {
	if t.Result.NoWrite != "" {
		return Outcome{}, errors.New(t.Result.NoWrite)
	}
	purpose := rules.ForApply
	if options.restore || t.Former != nil {
		purpose = rules.ForRepair
	}
	weighed, err := rules.NewWrite(t.Subject, purpose)
	if err != nil {
		return Outcome{}, err
	}
	if reason := weighed.ReasonNotToCreate(); reason != "" {
		return Outcome{}, errors.New(reason)
	}
	content := weighed.Declared
	metadata := childMap(content, "metadata")
	for _, name := range serverMetadata {
		delete(metadata, name)
	}
	t.Former = cmp.Or(t.Former, options.Sibling)
	if release := knowntools.HelmReleaseOf(t.Former.Metadata()); release.Name != "" {
		t.Tracking = knowntools.HelmTracking(release)
	}
	put(content, nil, t.absentTracking()...)

	if options.restore {
		t.recordAsApplied(content)
	}

	// An applier gets the object back, so that its next release meets no conflict.
	var applier *object.Manager
	if options.Set.Name != "" {
		childMap(metadata, "labels")[membership.MemberLabel] = options.Set.ID()
	} else if former, err := t.deployer(); err != nil {
		return Outcome{}, err
	} else if former != nil && former.IsApply() {
		applier = former
	}
	manager := ApplyManager
	if count := weighed.InitialCount(); count > 1 {
		put(content, nil, assignment{rules.ReplicasPath, count})
	} else if applier != nil {
		manager, applier = applier.Name, nil // which hands it over in the same request
	}

	live, err := w.sendNew(ctx, t, content, manager, options.DryRun)
	if err != nil {
		return Outcome{}, err
	}
	result, err := t.Judge(live)
	if options.DryRun {
		return Outcome{Remaining: result.Findings}, err
	}
	outcome := Outcome{Live: live, Remaining: result.Findings}
	if err != nil || applier == nil {
		return outcome, err
	}
	// The applier gets all of the new object but its undeclared replica count.
	t.Input.Live, t.Result = live, result
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return outcome, err
	}
	return outcome, op.transferOwnership(ctx, *applier)
}

// recordAsApplied adds the last-applied annotation if the deployer may be kubectl or Argo CD, whose client-side
// apply removes only the fields that it finds there. A Secret's values are not copied to an annotation.
func (t Target) recordAsApplied(content map[string]any) {
	mayBeClientSide := t.Object.Application == "" || appname.ToolOf(t.Object.Application) == appname.ArgoCD
	applied, _ := json.Marshal(content) // it was decoded from JSON
	// The annotations must hold the record, and themselves, which it includes.
	fits := 2*len(applied) < apivalidation.TotalAnnotationSizeLimitB
	if mayBeClientSide && fits && !secret.Is(t.Input.ID) {
		childMap(childMap(content, "metadata"), "annotations")[corev1.LastAppliedConfigAnnotation] = string(applied)
	}
}

// sendNew creates the object, or returns ErrChanged if it exists.
func (w *Writer) sendNew(
	ctx context.Context, t Target, content map[string]any, manager string, dryRun bool,
) (*object.Live, error) {
	body, err := applyBody(t.Input, content, map[string]any{"resourceVersion": NeverCurrent})
	if err != nil {
		return nil, err
	}
	live, err := w.patch(ctx, t, write{types.ApplyPatchType, manager, body, dryRun})
	if hasRepeats(err) {
		delete(childMap(content, "metadata"), "resourceVersion")
		live, err = w.post(ctx, t, content, dryRun)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil, ErrChanged
	}
	return live, explain(err, t.Input)
}
