package rollout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/object"
)

// PodSelector returns the label selector of a workload's pods, or "" for any other object.
func PodSelector(kind schema.GroupKind, live *object.Live) string {
	if kind.String() == "ReplicationController" {
		var controller corev1.ReplicationController
		_ = json.Unmarshal(live.Body, &controller) // the server has validated it
		return labels.Set(controller.Spec.Selector).String()
	}
	var workload struct {
		Spec struct {
			Selector *metav1.LabelSelector
			Template struct {
				Spec struct{ Containers []struct{} }
			}
		}
	}
	if json.Unmarshal(live.Body, &workload) != nil || len(workload.Spec.Template.Spec.Containers) == 0 {
		return ""
	}
	selector, err := metav1.LabelSelectorAsSelector(workload.Spec.Selector)
	if err != nil {
		return ""
	}
	return selector.String()
}

// Stuck names the newest pod that cannot run, with the reason, or returns "". The newest are the change's own.
func Stuck(pods []corev1.Pod) string {
	pods = slices.SortedFunc(slices.Values(pods), func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, pod := range pods {
		if reason := podTrouble(pod.Status); reason != "" && pod.DeletionTimestamp == nil {
			return fmt.Sprintf("the pod %s %s", pod.Name, reason)
		}
	}
	return ""
}

// podTrouble says what keeps a pod from running, as a verb phrase, or returns "".
func podTrouble(status corev1.PodStatus) string {
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if trouble := containerTrouble(c); trouble != "" {
			return fmt.Sprintf("cannot run its container %s: %s", c.Name, trouble)
		}
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return "cannot be scheduled: " + cmp.Or(c.Message, c.Reason)
		}
	}
	return ""
}

// containerTrouble leaves out a termination's message, which is the program's own text and may hold a credential.
func containerTrouble(c corev1.ContainerStatus) string {
	waiting, exit := c.State.Waiting, cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	switch {
	case c.Ready:
	case waiting != nil && waiting.Reason == "CrashLoopBackOff" && exit != nil:
		return fmt.Sprintf("CrashLoopBackOff, after exit status %d (%s)", exit.ExitCode, exit.Reason)
	case waiting != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, waiting.Reason):
		return strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
	case exit != nil && exit.ExitCode != 0:
		return fmt.Sprintf("it exited with status %d (%s)", exit.ExitCode, exit.Reason)
	}
	return ""
}

// OfDeletedJob reads from a Job's Events how its latest run ended. It is Pending if they do not say.
func OfDeletedJob(events []corev1.Event) Progress {
	progress := Progress{Message: "it does not exist, and no Event says that it has run"}
	if len(events) == 0 {
		return progress
	}
	byTime := func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }
	latest := slices.MaxFunc(events, byTime)
	for _, e := range events {
		if e.InvolvedObject.UID != latest.InvolvedObject.UID {
			continue
		}
		switch e.Reason {
		case "Completed":
			progress = Progress{Stage: Done,
				Message: "it completed at " + e.LastTimestamp.UTC().Format(time.RFC3339) + ", and has been cleaned up"}
		case batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded,
			batchv1.JobReasonPodFailurePolicy, batchv1.JobReasonFailedIndexes,
			batchv1.JobReasonMaxFailedIndexesExceeded:
			progress = Progress{Stage: Failed,
				Message: "the Job failed, and has been cleaned up: " + cmp.Or(e.Message, e.Reason)}
		}
	}
	return progress
}
