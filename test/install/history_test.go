package install

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/harness"
)

func TestChartKeepsHistoryAndNotifies(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	r := newRelease(t, e)
	r.upgrade("")
	r.upgrade("{persistence: {enabled: true}, notifications: {receivers: [{type: slack, secretRef: {name: slack}}]}}")
	deployment, err := e.Client.AppsV1().Deployments(r.namespace).Get(t.Context(), r.name, metav1.GetOptions{})
	must(t, err)
	pod := deployment.Spec.Template.Spec
	if !slices.Contains(pod.Containers[0].Args, "--notify=slack=/etc/driftd-notify/0") || pod.SecurityContext.FSGroup == nil {
		t.Errorf("the pod has the arguments %q, and the context %v", pod.Containers[0].Args, pod.SecurityContext)
	}
	e.Get(r.namespace + "/PersistentVolumeClaim/" + r.name + "-history")
	e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Helm, "template", chart(t), "--set=persistence.enabled=true,replicas=2")).
		Exits(1).Says("needs replicas: 1")
}

func TestANewRuleRestartsAPodThatRepairs(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	deployment := func(values ...string) string {
		return e.Helm("template", chart(t), "--show-only=templates/deployment.yaml", "--set="+strings.Join(values, ","))
	}
	const rule = "config.ignore[0].kind=Service"
	for repairs, restarts := range map[string]bool{"remediation.enabled=true": true, "remediation.enabled=false": false} {
		if got := deployment(repairs) != deployment(repairs, rule); got != restarts {
			t.Errorf("with %s, a new rule restarts the pod: %t", repairs, got)
		}
	}
}
