package remediate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
}

// Rollout reads an object's status, and trusts it only once it describes the
// object's present generation. Ask only about a version that matches its manifest.
func Rollout(kind schema.GroupVersionKind, live *object.Live) Progress {
	if live.Terminating {
		return Progress{Message: "being deleted"}
	}
	var s rolloutStatus
	if live.Status != nil && json.Unmarshal(live.Status, &s) != nil {
		return Progress{Stage: Done, Message: "its status has a shape that driftd cannot read, and was not awaited"}
	}
	observed, tied := s.observed()
	if observed < live.Generation && (tied || observes(kind.GroupKind())) {
		return Progress{Message: fmt.Sprintf("its controller has not yet seen generation %d", live.Generation)}
	}

	progress, err := s.progress(kind, live)
	switch {
	case err != nil:
		return Progress{Stage: Failed, Message: "read its status: " + err.Error()}
	case tied || builtIn(kind.Group):
	case len(live.Status) <= len("{}"):
		progress.Silent = true
		progress.Message = "it has no status and no observedGeneration, so its rollout cannot be tied to this change"
	case progress.Stage == Done:
		progress.Message = "it has no observedGeneration, so its status cannot be tied to this change"
	default:
		// A failure may be the very one that this change mends.
		progress.Stage = Pending
		progress.Message += " (it has no observedGeneration, so this status cannot be tied to this change)"
	}
	return progress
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

type rolloutStatus struct {
	// Argo Rollouts writes its observedGeneration as a string.
	ObservedGeneration *intstr.IntOrString
	Phase              json.RawMessage
	Conditions         []condition
}

type condition struct {
	Type, Status, Reason, Message string
	ObservedGeneration            *int64
}

func (c condition) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s is %s: %s", c.Type, c.Status, cmp.Or(c.Message, c.Reason)), ": ")
}

// vital reports whether a condition is one by which an object says that it works.
func (c condition) vital() bool {
	return slices.Contains([]string{"Ready", "Available", "Accepted", "Programmed", "Synced", "Healthy"}, c.Type)
}

// observed returns the generation that the status describes, if it says.
func (s rolloutStatus) observed() (int64, bool) {
	var vital, others []int64
	if s.ObservedGeneration != nil {
		if generation, err := strconv.ParseInt(s.ObservedGeneration.String(), 10, 64); err == nil {
			vital = append(vital, generation)
		}
	}
	for _, c := range s.Conditions {
		switch {
		case c.ObservedGeneration == nil:
		case c.vital():
			vital = append(vital, *c.ObservedGeneration)
		default:
			// A condition such as Issuing may never be written again.
			others = append(others, *c.ObservedGeneration)
		}
	}
	switch {
	case len(vital) > 0:
		return slices.Min(vital), true
	case len(others) > 0:
		return slices.Max(others), true
	}
	return 0, false
}

func (s rolloutStatus) holds(conditionType string) (condition, bool) {
	i := slices.IndexFunc(s.Conditions, func(c condition) bool { return c.Type == conditionType && c.Status == "True" })
	if i < 0 {
		return condition{}, false
	}
	return s.Conditions[i], true
}

// progress asks kstatus, and is stricter where that settles for "started".
func (s rolloutStatus) progress(kind schema.GroupVersionKind, live *object.Live) (Progress, error) {
	content, err := live.Unstructured()
	if err != nil {
		return Progress{}, err
	}
	unstructured.RemoveNestedField(content, "status", "observedGeneration") // judged already, and in more shapes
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

	flag := func(name string) bool {
		set, _, _ := unstructured.NestedBool(content, "spec", name)
		return set
	}
	switch kind.GroupKind().String() {
	case "Job.batch":
		_, complete := s.holds("Complete")
		if failure, failed := s.holds("Failed"); failed {
			progress.Message = "the Job failed: " + cmp.Or(failure.Message, failure.Reason, result.Message)
		} else if !complete && flag("suspend") {
			progress = Progress{Stage: Done, Message: "it is suspended, and has not run"}
		} else if !complete {
			progress = Progress{Message: result.Message}
		}
	case "Pod":
		if string(s.Phase) == `"Failed"` {
			progress = Progress{Stage: Failed, Message: "the Pod failed"}
		}
	case "Deployment.apps":
		if failure, failed := s.holds("ReplicaFailure"); failed && progress.Stage != Done {
			progress.Message += "; " + failure.Message
		} else if flag("paused") && progress.Stage == Pending {
			progress.Message += "; its rollout is paused"
		}
	case "StatefulSet.apps":
		if strategy, _, _ := unstructured.NestedString(content, "spec", "updateStrategy", "type"); strategy == "OnDelete" {
			progress.Message = "its update strategy is OnDelete, so pods that are running keep the old version"
		}
	default:
		i := slices.IndexFunc(s.Conditions, func(c condition) bool { return c.vital() && c.Status != "True" })
		if i >= 0 && progress.Stage != Failed {
			progress = Progress{Message: s.Conditions[i].String()}
		}
	}
	return progress, nil
}
