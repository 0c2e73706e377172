package living

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func TestTheDefaultBaselineCountsWhileItExists(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("a"))
	paint(e, "a", "red")
	d := e.Daemon(e.Reader, "manifests")
	d.WaitState("ConfigMap/a", report.Drifted)
	expect(t, "the baseline before there is one", nil, d.Report().Baseline)

	driftd(e, "accept").Exits(0).Says("driftd-baseline.yaml: 1 accepted")
	driftd(e, "check").Exits(0)
	driftd(e, "check", "--baseline=").Exits(1)
	d.WaitState("ConfigMap/a", report.InSync)

	if err := os.Remove(filepath.Join(e.Dir, "driftd-baseline.yaml")); err != nil {
		t.Fatal(err)
	}
	d.WaitState("ConfigMap/a", report.Drifted)
}

func TestABaselineInTheClusterReachesTheDaemon(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	inCluster := "--baseline=configmap:" + e.Namespace + "/accepted"
	e.Deploy("app.yaml", configMap("a"), configMap("canary"))
	paint(e, "a", "red")
	d := e.Daemon(e.Reader, "manifests", inCluster)
	d.WaitState("ConfigMap/a", report.Drifted)
	driftd(e, "accept", inCluster).Exits(2).Says("write the baseline", "forbidden")

	e.Driftd(e.Admin, "accept", "manifests", inCluster, "--reason=an incident").Exits(0).Says("1 accepted")
	got := d.WaitState("ConfigMap/a", report.InSync).Tolerated[0].Acceptance
	if got.AcceptedBy == "" || got.AcceptedAt.IsZero() || got.Why != "an incident" || string(got.Live) != `"red"` {
		t.Errorf("the acceptance is %+v", got)
	}
	driftd(e, "check", inCluster, "--verbose").Exits(0).Says("accepted by "+got.AcceptedBy, "red")
	driftd(e, "rbac", "--baseline=configmap:elsewhere/accepted").Exits(0).Says("namespace: elsewhere", "- accepted")
	if page := d.Page("/?object=ConfigMap/" + e.Namespace + "/a"); !strings.Contains(page, "accepted by") || !strings.Contains(page, `class="sides"`) {
		t.Errorf("the page does not show the accepted values:\n%s", page)
	}
	d.Stop()

	paint(e, "canary", "red")
	d = e.Daemon(e.Admin, "manifests", inCluster, "--remediate=all", "--grace=0s")
	d.WaitState("ConfigMap/canary", report.InSync)
	expect[any](t, "the accepted colour", "red", e.Get("ConfigMap/a").Object["data"].(map[string]any)["colour"])

	e.Patch("ConfigMap/accepted", "kubectl-edit", "data: {baseline.yaml: '[oops'}")
	d.WaitMetric(1, "driftd_errors", "reason=BaselineInvalid")
	expect(t, "the state under a broken baseline", report.InSync, harness.Find(d.Report(), "ConfigMap/a").State)
	driftd(e, "check", "--baseline=configmap:"+e.Namespace+"/a").Exits(2).Says("is not a baseline")
	driftd(e, "check", "--baseline=configmap:accepted").Exits(2).Says("want configmap:NAMESPACE/NAME")
}
