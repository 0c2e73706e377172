package rollout

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// kindRules correct kstatus, which takes "started" for "done" in several
// kinds. A rule gets the answer of kstatus, and runs only on a status that describes the present generation.
var kindRules = map[string]func(version, Progress) Progress{
	"Deployment.apps":           version.deployment,
	"StatefulSet.apps":          version.statefulSet,
	"DaemonSet.apps":            version.daemonSet,
	"ReplicationController":     version.replicationController,
	"Job.batch":                 version.job,
	"Pod":                       version.pod,
	"Service":                   version.service,
	"Ingress.networking.k8s.io": version.ingress,
}

// version is one version of an object, decoded.
type version struct {
	status
	live           *object.Live
	content        map[string]any
	kstatusMessage string
}

func (v version) number(path string) int64 { return fields.At[int64](v.content, path) }

func (v version) replicas() int64 {
	if fields.At[any](v.content, "spec.replicas") == nil {
		return 1
	}
	return v.number("spec.replicas")
}

func (v version) onDelete() bool {
	return fields.At[string](v.content, "spec.updateStrategy.type") == "OnDelete"
}

// awaitPods is done once the status counts exactly want pods in total, and as many in each of the other fields.
func (v version) awaitPods(want int64, total string, others ...string) Progress {
	for _, field := range append([]string{total}, others...) {
		if got := v.number("status." + field); got < want {
			return Progress{Message: fmt.Sprintf("%s: %d/%d", field, got, want)}
		}
	}
	if extra := v.number("status."+total) - want; extra > 0 {
		return Progress{Message: fmt.Sprintf("Pending termination: %d", extra)}
	}
	return Progress{Stage: Done}
}

func (v version) deployment(p Progress) Progress {
	switch {
	case fields.At[bool](v.content, "spec.paused"):
		// The controller leaves the Progressing condition alone while it is paused.
		p = v.awaitPods(v.replicas(), "replicas", "updatedReplicas", "availableReplicas")
		if p.Stage == Pending {
			p.Message += "; its rollout is paused"
		}
	case p.Stage == Failed && v.deadlinePredatesSpec():
		p = Progress{Message: "it has made no progress since its spec last changed, " +
			"and had exceeded its progress deadline before that"}
	case p.Stage == Failed:
		// A write that only removes fields leaves no time in managedFields.
		p.Tentative = true
	}
	if failure, failed := v.find("ReplicaFailure", "True"); failed && p.Stage != Done {
		p.Message += "; " + failure.Message
	}
	return p
}

// deadlinePredatesSpec reports whether an exceeded deadline belongs to an earlier rollout. On a rollback the
// controller raises observedGeneration at once, but keeps the old condition until it sees progress.
func (v version) deadlinePredatesSpec() bool {
	var exceeded time.Time
	c, ok := v.find("Progressing", "False")
	if !ok || json.Unmarshal(c.LastUpdateTime, &exceeded) != nil || exceeded.IsZero() {
		return false
	}
	return slices.ContainsFunc(v.live.Managers, func(m object.Manager) bool {
		return m.Subresource == "" && m.Mentions("template") && !m.Time().Before(exceeded)
	})
}

func (v version) statefulSet(p Progress) Progress {
	want, updated := v.replicas(), v.number("status.updatedReplicas")
	if p.Stage == Done {
		ready := "readyReplicas"
		if v.number("spec.minReadySeconds") > 0 {
			ready = "availableReplicas"
		}
		p = v.awaitPods(want, "replicas", ready)
	}
	if p.Stage != Done || updated >= want {
		return p
	}
	if v.onDelete() {
		return oldPodsRemain("its update strategy is OnDelete", want-updated, want)
	}
	if partition := v.number("spec.updateStrategy.rollingUpdate.partition"); partition > 0 {
		return oldPodsRemain(fmt.Sprint("its partition is ", partition), want-updated, want)
	}
	return p
}

func (v version) daemonSet(p Progress) Progress {
	want, updated := v.number("status.desiredNumberScheduled"), v.number("status.updatedNumberScheduled")
	if v.onDelete() && updated < want {
		p = v.awaitPods(want, "currentNumberScheduled", "numberAvailable")
		if p.Stage == Done {
			return oldPodsRemain("its update strategy is OnDelete", want-updated, want)
		}
	}
	if p.Stage == Done && want == 0 {
		p.Message = "no node is to run it"
	}
	return p
}

func oldPodsRemain(why string, old, all int64) Progress {
	return Progress{Stage: Done, Message: fmt.Sprintf("%s, so %d of %d pods keep the old version", why, old, all)}
}

func (v version) replicationController(Progress) Progress {
	return v.awaitPods(v.replicas(), "replicas", "availableReplicas")
}

func (v version) job(Progress) Progress {
	if failure, failed := v.find("Failed", "True"); failed {
		cause := cmp.Or(failure.Message, failure.Reason, v.kstatusMessage)
		return Progress{Stage: Failed, Message: "the Job failed: " + cause}
	}
	if _, complete := v.find("Complete", "True"); complete {
		return Progress{Stage: Done}
	}
	if v.live.Terminating {
		return Progress{Message: "being deleted"}
	}
	if fields.At[bool](v.content, "spec.suspend") {
		return Progress{Stage: Done, Message: "it is suspended, and has not run"}
	}
	return Progress{Message: v.kstatusMessage}
}

func (v version) pod(p Progress) Progress {
	switch fields.At[string](v.content, "status.phase") {
	case "Failed":
		return Progress{Stage: Failed, Message: "the Pod failed"}
	case "Pending":
		p.Stage = Pending // kstatus gives up on an unschedulable pod sooner than a cluster can add a node
	}
	var status corev1.PodStatus
	if p.Stage != Done && json.Unmarshal(v.live.Status, &status) == nil && podTrouble(status) != "" {
		p.Message = "it " + podTrouble(status)
	}
	return p
}

func (v version) hasAddress() bool {
	return len(fields.At[[]any](v.content, "status.loadBalancer.ingress")) > 0
}

func (v version) service(p Progress) Progress {
	if fields.At[string](v.content, "spec.type") == "LoadBalancer" && !v.hasAddress() &&
		len(fields.At[[]any](v.content, "spec.externalIPs")) == 0 {
		return Progress{Message: "its load balancer has no address"}
	}
	return p
}

func (v version) ingress(p Progress) Progress {
	if p.Stage == Done && !v.hasAddress() {
		p.Message = "it has no address, which was not awaited since some ingress controllers never publish one"
	}
	return p
}

// readinessConditions is the rule for all other kinds.
func (v version) readinessConditions(p Progress) Progress {
	isNotReady := func(c condition) bool { return c.isReadinessCondition() && c.Status != "True" }
	i := slices.IndexFunc(v.Conditions, isNotReady)
	if i >= 0 && p.Stage != Failed {
		return Progress{Message: v.Conditions[i].String()}
	}
	return p
}
