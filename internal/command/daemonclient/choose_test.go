package daemonclient

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podsOf reads "NAMESPACE/STATE ...". A pod is named after its state.
func podsOf(text string) (pods []corev1.Pod) {
	for word := range strings.FieldsSeq(text) {
		var pod corev1.Pod
		pod.Namespace, pod.Name, _ = strings.Cut(word, "/")
		pod.Status.Phase = corev1.PodRunning
		switch pod.Name {
		case "ready":
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		case "pending":
			pod.Status.Phase = corev1.PodPending
		case "terminating":
			pod.DeletionTimestamp = new(metav1.Now())
		}
		pods = append(pods, pod)
	}
	return pods
}

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		pods   string
		search Search
		want   string
	}{
		{"a/starting a/ready", Search{}, "a/ready"},
		{"a/pending a/terminating a/starting", Search{}, "a/starting"},
		{"a/terminating b/ready", Search{}, "b/ready"},
		{"a/ready b/starting", Search{Preferred: "b"}, "b/starting"},
		{"a/ready", Search{Preferred: "shop"}, "a/ready"},
		{"b/ready a/ready a/starting", Search{Preferred: "shop"}, "runs in the namespaces a, b"},
		{"a/pending", Search{}, "no running pod is labelled"},
		{"", Search{Namespace: "a"}, "no running pod in the namespace a"},
	} {
		var got string
		if pod, err := choose(podsOf(c.pods), c.search); err != nil {
			got = err.Error()
		} else {
			got = pod.Namespace + "/" + pod.Name
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("of %q with %+v: got %q, want %q", c.pods, c.search, got, c.want)
		}
	}
}

func TestStatusPort(t *testing.T) {
	for args, want := range map[string]string{
		"run": "8081", "run --status-listen=:9000": "9000", "run --status-listen [::1]:9001": "9001", "run --status-listen=": "",
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: strings.Fields(args)}}}}
		if got, err := statusPort(pod); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", args, got, err)
		}
	}
}
