package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/remediate"
)

// task is one object to write.
type task struct {
	target remediate.Target
	// refusal, if set, says why it must not be written now.
	refusal string
	// outcome is empty after a failure.
	outcome, remark, uid string
	warnings             []string
	left                 []report.Left
}

func (a *applier) newTask(v engine.Verdict) *task {
	t := &task{target: remediate.NewTarget(a.Engine, v)}
	t.target.MinReplicas, t.target.Overwrite = a.minReplicas[v.Input.ID], a.overwritten[v.Manifest]
	t.target.Warn = func(warning string) {
		if !slices.Contains(t.warnings, warning) {
			t.warnings = append(t.warnings, warning)
		}
	}
	return t
}

// plannedOutcome says what writing the target would do.
func (t *task) plannedOutcome(set membership.Set) string {
	switch {
	case t.target.ReasonNotToApply() != "":
		return skipped
	case t.target.Settled(set):
		return unchanged
	case t.target.Input.Live == nil:
		return created
	case len(t.target.Result.Findings) > 0:
		return updated
	case set.Name != "":
		return adopted
	}
	return handedOver
}

func (a *applier) write(ctx context.Context, t *task) {
	defer func() { a.out.status(fmt.Sprintf("applying: %d of %d", a.handled.Add(1), len(a.snapshot.Objects))) }()
	if a.stale {
		if err := a.do(ctx, func() (err error) { t.target, err = a.refresh(ctx, t.target); return err }); err != nil {
			a.failWrite(t, err)
			return
		}
	}
	t.outcome, t.left = t.plannedOutcome(a.Set), heldByOthers(t.target.Result)
	withheld, _ := t.target.Withheld(rules.ForApply) // the write reports the error
	for _, l := range withheld {
		id := t.target.Input.ID
		if l.Reason == rules.ReasonPlaceholder || secret.Is(id) && strings.HasPrefix(l.Path.String(), ".data") {
			l.Reason += "; --overwrite " + id.Kind + "/" + id.Name + " applies the manifest anyway"
		}
		t.left = append(t.left, report.Left{Path: l.Path.String(), Reason: l.Reason})
	}
	switch {
	case t.refusal != "":
		a.failWrite(t, errors.New(t.refusal))
		return
	case t.outcome != skipped && slices.ContainsFunc(withheld, rules.Left.BlocksRelease):
		a.failWrite(t, fmt.Errorf("it was not written: %s; "+
			"fill it in, or add --overwrite %s/%s if it is meant as it stands",
			rules.ReasonVariable, t.target.Input.ID.Kind, t.target.Input.ID.Name))
		return
	case t.outcome == skipped && t.target.Result.Missing:
		a.failWrite(t, errors.New("it is missing, and was not created: "+t.target.ReasonNotToApply()))
		return
	case t.outcome == skipped:
		t.remark = ": " + t.target.ReasonNotToApply()
		return
	case t.outcome == unchanged:
		return
	}

	target, attempted := t.target, false
	var outcome remediate.Outcome
	err := a.do(ctx, func() (err error) {
		if attempted { // the write may have been made, and only its answer lost
			target, err = a.refresh(ctx, target)
			if err != nil || target.Result.NoWrite != "" {
				return err
			}
		}
		attempted = true
		outcome, err = a.set.Apply(ctx, target,
			remediate.ApplyOptions{DryRun: a.DryRun, Sibling: a.helmMembers[target.Input.ID]})
		if a.DryRun && err != nil && a.needsDryRunCreated(t.target.Manifest, err) {
			t.remark, err = " (not checked: what it needs comes first)", nil
		}
		return err
	})
	switch {
	case err != nil:
		a.failWrite(t, err)
	case len(outcome.Remaining) > 0 && !a.ConfirmWithDryRun:
		a.failWrite(t, noEffect(outcome.Remaining))
	case outcome.Live != nil:
		t.uid = outcome.Live.UID
	}
}

func (a *applier) refresh(ctx context.Context, target remediate.Target) (remediate.Target, error) {
	target, err := a.writer.Refresh(ctx, target)
	if err == nil && target.Result.Undecided && len(target.Result.Findings) == 0 {
		err = errors.New("the replica count differs, and the autoscalers that may be why cannot be read")
	}
	return target, err
}

// podPrerequisites are the fields of a pod's spec whose objects admission looks up, with their resources.
var podPrerequisites = map[string]string{
	"serviceAccountName": "serviceaccounts", "serviceAccount": "serviceaccounts",
	"priorityClassName": "priorityclasses", "runtimeClassName": "runtimeclasses",
}

// needsDryRunCreated reports whether a dry run failed only for want of something that the real run creates first.
func (a *applier) needsDryRunCreated(m *manifest.Object, err error) bool {
	var pod struct{ Spec map[string]any }
	if m.GroupVersionKind().GroupKind().String() == "Pod" && json.Unmarshal(m.JSON(), &pod) == nil {
		for field, resource := range podPrerequisites {
			if name, ok := pod.Spec[field].(string); ok && a.dryRunCreated[resource+"/"+name] &&
				remediate.AdmissionLacks(err, name) {
				return true
			}
		}
	}
	return a.dryRunCreated[remediate.MissingDependency(err)]
}

func (a *applier) failWrite(t *task, err error) {
	var steps []string
	if failure, ok := errors.AsType[*remediate.Error](err); ok {
		steps = failure.Steps
	}
	t.outcome = ""
	a.failObject(t.target.Verdict, steps, withoutEchoedObject(err.Error()))
}

// echoedObject matches the whole object, which the server quotes before the
// cause when it cannot decode a patch's result.
var echoedObject = regexp.MustCompile(` ?"" is invalid: patch: Invalid value: "(?:[^"\\]|\\.)*": `)

func withoutEchoedObject(message string) string { return echoedObject.ReplaceAllString(message, "") }

func noEffect(remaining []compare.Finding) error {
	var paths []string
	for _, f := range remaining {
		paths = append(paths, f.Path.String())
	}
	return fmt.Errorf("the server accepted the write, but the object still differs at %s; "+
		"if a mutating webhook is why, ignore the field or use --confirm-with-dry-run", strings.Join(paths, ", "))
}
