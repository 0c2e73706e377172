// Package rollout reads from an object's status whether a change has rolled out. It does no I/O.
package rollout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/driftd/driftd/pkg/object"
)

// Stage is how far a change has come.
type Stage int

// The stages of a rollout.
const (
	Pending Stage = iota
	Done
	Failed
)

// Progress says how far the version of an object that is live has rolled out.
type Progress struct {
	Stage Stage
	// Message says what is awaited, or what failed. For Done, it is a caveat or empty.
	Message string
	// Silent is set for a custom resource that has no status, and so counts as
	// done. Its controller, if it has one, may be about to write one.
	Silent bool
	// Stale is set for a custom resource whose good status may be from before the change. Its
	// controller may be about to replace it, or may have found nothing to correct.
	Stale bool
	// Tentative is set for a failure that the controller may be about to withdraw.
	// Believe it if it lasts a few seconds.
	Tentative bool
}

// Of reads an object's status, and trusts it only once it describes the
// object's present generation. Ask only about a version that matches its manifest.
func Of(kind schema.GroupVersionKind, live *object.Live) Progress {
	// A Job's result stands while it is cleaned up.
	if live.Terminating && kind.GroupKind().String() != "Job.batch" {
		return Progress{Message: "being deleted"}
	}
	var s status
	if live.Status != nil && json.Unmarshal(live.Status, &s) != nil {
		return Progress{Stage: Done, Message: "its status has a shape that driftd cannot read, and was not awaited"}
	}
	observed, hasObservedGeneration := s.observed()
	if observed < live.Generation && (hasObservedGeneration || observes(kind.GroupKind())) {
		return Progress{Message: fmt.Sprintf("its controller has not yet seen generation %d", live.Generation)}
	}

	progress, err := s.progress(kind, live)
	switch {
	case err != nil:
		return Progress{Stage: Failed, Message: "read its status: " + err.Error()}
	case hasObservedGeneration || builtIn(kind.Group):
	case len(live.Status) <= len("{}"):
		progress.Silent = true
		progress.Message = "it has no status and no observedGeneration, so its rollout cannot be tied to this change"
	case live.Generation <= 1 || statusFollowsSpec(live):
	case progress.Stage == Done:
		progress.Stale = true
		progress.Message = "it has no observedGeneration, " +
			"and its controller has left its status as it was before this change"
	default:
		// A failure may be the very one that this change fixes.
		progress.Stage = Pending
		progress.Message += " (it has no observedGeneration, so this status cannot be tied to this change)"
	}
	return progress
}

// statusFollowsSpec reports whether the status was written in a later second than the spec.
func statusFollowsSpec(live *object.Live) bool {
	return lastWrite(live, "status").After(SpecChanged(live))
}

// SpecChanged returns when a writer of the spec last changed the object.
func SpecChanged(live *object.Live) time.Time { return lastWrite(live, "spec") }

func lastWrite(live *object.Live, field string) (last time.Time) {
	for _, m := range live.Managers {
		if m.Mentions(field) && m.Time().After(last) {
			last = m.Time()
		}
	}
	return last
}

// observes reports whether a kind's controller is sure to write observedGeneration.
func observes(kind schema.GroupKind) bool {
	return slices.Contains([]string{"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps",
		"ReplicationController", "PodDisruptionBudget.policy"}, kind.String())
}

// builtIn tells Kubernetes' own groups from those of its projects, such as gateway.networking.k8s.io.
func builtIn(group string) bool {
	name, own := strings.CutSuffix(group, ".k8s.io")
	return !strings.Contains(group, ".") || own && !strings.Contains(name, ".") ||
		name == "rbac.authorization" || name == "flowcontrol.apiserver"
}

type status struct {
	// Argo Rollouts writes its observedGeneration as a string.
	ObservedGeneration *intstr.IntOrString
	Conditions         []condition
}

type condition struct {
	Type, Status, Reason, Message string
	ObservedGeneration            *int64
	LastUpdateTime                json.RawMessage
}

func (c condition) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", c.Type, c.Status, cmp.Or(c.Message, c.Reason)), ": ")
}

// isReadinessCondition reports whether a condition is one by which an object says that it works.
func (c condition) isReadinessCondition() bool {
	return slices.Contains([]string{"Ready", "Available", "Accepted", "Programmed", "Synced", "Healthy"}, c.Type)
}

// observed returns the generation that the status describes, if it says.
func (s status) observed() (int64, bool) {
	var readiness, others []int64
	if s.ObservedGeneration != nil {
		if generation, err := strconv.ParseInt(s.ObservedGeneration.String(), 10, 64); err == nil {
			readiness = append(readiness, generation)
		}
	}
	for _, c := range s.Conditions {
		switch {
		case c.ObservedGeneration == nil:
		case c.isReadinessCondition():
			readiness = append(readiness, *c.ObservedGeneration)
		default:
			// A condition such as Issuing may never be written again.
			others = append(others, *c.ObservedGeneration)
		}
	}
	switch {
	case len(readiness) > 0:
		return slices.Min(readiness), true
	case len(others) > 0:
		return slices.Max(others), true
	}
	return 0, false
}

func (s status) find(conditionType, value string) (condition, bool) {
	i := slices.IndexFunc(s.Conditions, func(c condition) bool { return c.Type == conditionType && c.Status == value })
	if i < 0 {
		return condition{}, false
	}
	return s.Conditions[i], true
}

// progress asks kstatus, and then corrects its answer for the kinds that it gets wrong.
func (s status) progress(kind schema.GroupVersionKind, live *object.Live) (Progress, error) {
	content, err := live.Unstructured()
	if err != nil {
		return Progress{}, err
	}
	if s.ObservedGeneration != nil {
		// The generation was checked already, in more shapes than kstatus reads.
		if err := unstructured.SetNestedField(content, live.Generation, "status", "observedGeneration"); err != nil {
			return Progress{}, err
		}
	}
	u := &unstructured.Unstructured{Object: content}
	u.SetGroupVersionKind(kind)
	result, err := kstatus.Compute(u)
	if err != nil {
		return Progress{}, err
	}
	progress := Progress{Message: result.Message}
	switch result.Status {
	case kstatus.FailedStatus:
		progress.Stage = Failed
	case kstatus.CurrentStatus:
		progress = Progress{Stage: Done}
	}
	v := version{status: s, live: live, content: content, kstatusMessage: result.Message}
	if correct, ok := kindRules[kind.GroupKind().String()]; ok {
		return correct(v, progress), nil
	}
	return v.readinessConditions(progress), nil
}
