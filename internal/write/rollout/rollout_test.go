package rollout

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/object"
)

func TestRollout(t *testing.T) {
	const (
		deployment, job, widget = "Deployment.v1.apps", "Job.v1.batch", "Widget.v1.example.com"
		available               = `replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]`
		overdue                 = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
	)
	const (
		daemonSet, statefulSet = "DaemonSet.v1.apps", "StatefulSet.v1.apps"
		onDelete               = "updateStrategy: {type: OnDelete}"
		onNodes                = "observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2, numberAvailable: 2, "
		managers               = `managedFields: [{manager: driftd, time: "2026-01-05T09:30:00Z", fieldsV1: {"f:spec": {"f:template": {}}}}]`
	)
	overdueAt := func(clock string) string {
		return strings.Replace(overdue, "reason:", `lastUpdateTime: "2026-01-05T`+clock+`Z", reason:`, 1)
	}
	for _, c := range []struct {
		name, kind, spec, status string
		want                     Stage
		says                     string
	}{
		{"rolled out", deployment, "", "observedGeneration: 2, " + available, Done, ""},
		{"the last rollout's success", deployment, "", "observedGeneration: 1, " + available, Pending, "generation 2"},
		{"the last rollout's failure", deployment, "", "observedGeneration: 1, " + overdue, Pending, "generation 2"},
		{"this rollout's failure", deployment, "", "observedGeneration: 2, " + overdue, Failed, "deadline"},
		{"never observed, and nothing to run", "StatefulSet.v1.apps", "replicas: 0", "", Pending, "generation 2"},
		{"paused", deployment, "paused: true", "observedGeneration: 2", Pending, "paused"},
		{"over quota", deployment, "", `observedGeneration: 2, conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]`, Pending, "exceeded quota"},
		{"paused once rolled out", deployment, "paused: true, replicas: 1", "observedGeneration: 2, " + available, Done, ""},
		{"a deadline from before the spec", deployment, "", "observedGeneration: 2, " + overdueAt("09:30:00"), Pending, "before that"},
		{"a deadline from after the spec", deployment, "", "observedGeneration: 2, " + overdueAt("09:30:01"), Failed, "deadline"},
		{"a DaemonSet", daemonSet, "", onNodes + "updatedNumberScheduled: 2", Done, ""},
		{"a DaemonSet half-way", daemonSet, "", onNodes + "updatedNumberScheduled: 1", Pending, "1/2"},
		{"a DaemonSet with OnDelete", daemonSet, onDelete, onNodes + "updatedNumberScheduled: 0", Done, "2 of 2 pods keep"},
		{"OnDelete and not ready", statefulSet, "replicas: 2, " + onDelete, "observedGeneration: 2, replicas: 2, readyReplicas: 1", Pending, "1/2"},
		{"ready and not yet available", statefulSet, "replicas: 1, minReadySeconds: 9", "observedGeneration: 2, replicas: 1, readyReplicas: 1, currentReplicas: 1", Pending, "availableReplicas: 0/1"},
		{"a load balancer on given addresses", "Service.v1.", "type: LoadBalancer, clusterIP: 10.0.0.1, externalIPs: [10.1.0.1]", "", Done, ""},
		{"an Ingress with no address", "Ingress.v1.networking.k8s.io", "", "", Done, "no address"},
		{"an unschedulable Pod", "Pod.v1.", "", `phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`, Pending, "scheduled"},
		{"a running Job", job, "", `active: 1, startTime: "2026-01-05T09:30:00Z"`, Pending, "in progress"},
		{"an unpullable Pod", "Pod.v1.", "", "phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ErrImagePull}}}]", Pending, "container c: ErrImagePull"},
		{"a suspended Job", job, "suspend: true", "", Done, "suspended"},
		{"a failed Pod", "Pod.v1.", "", "phase: Failed", Failed, "failed"},
		{"a kind that never has a status", "NetworkPolicy.v1.networking.k8s.io", "", "", Done, ""},
		{"a generation as a string", widget, "", `observedGeneration: "1"`, Pending, "generation 2"},
		{"a stale Ready beside a fresh status", widget, "", `observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 1}]`, Pending, "generation 2"},
		{"a stale minor condition", widget, "", `conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Issuing, status: "False", observedGeneration: 1}]`, Done, ""},
		{"not programmed", "Gateway.v1.gateway.networking.k8s.io", "", `conditions: [{type: Programmed, status: "False", observedGeneration: 2, message: no address}]`, Pending, "no address"},
		{"untied and ready", widget, "", `conditions: [{type: Ready, status: "True"}]`, Done, "as it was before this change"},
		{"untied and stalled", widget, "", `conditions: [{type: Stalled, status: "True"}]`, Pending, "cannot be tied"},
		{"no status", widget, "", "", Done, "no status"},
	} {
		t.Run(c.name, func(t *testing.T) {
			live, err := object.ParseLive(encode(t, "{metadata: {name: x, generation: 2, "+managers+"}, spec: {"+c.spec+"}, status: {"+c.status+"}}"))
			if err != nil {
				t.Fatal(err)
			}
			kind, _ := schema.ParseKindArg(c.kind)
			got := Of(*kind, live)
			if got.Stage != c.want || !strings.Contains(got.Message, c.says) || c.says == "" && got.Message != "" {
				t.Errorf("got %+v, want stage %d and %q", got, c.want, c.says)
			}
		})
	}
}

func encode(t *testing.T, document string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAJobsResultStandsWhileItIsDeleted(t *testing.T) {
	for condition, want := range map[string]Stage{"Complete": Done, "Failed": Failed, "Suspended": Pending} {
		live, err := object.ParseLive(encode(t, `{metadata: {name: x, deletionTimestamp: "2026-01-05T09:30:00Z"},
  status: {conditions: [{type: `+condition+`, status: "True"}]}}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := Of(schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}, live); got.Stage != want {
			t.Errorf("%s: got %+v", condition, got)
		}
	}
}
