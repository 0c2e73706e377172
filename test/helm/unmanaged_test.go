package helm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func definition(e *harness.Env, kind, field string) (ref, text string) {
	plural, group := strings.ToLower(kind)+"s", e.Namespace+".example.com"
	return "CustomResourceDefinition/" + plural + "." + group, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%[4]s: {type: string}}}}}
`, plural, group, kind, field)
}

func TestCRDsFolderThatHelmLeftBehind(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	d := e.Daemon(e.Admin, releasesIn(e.Namespace), "--remediate=all", "--grace=0s", "--helm-trust="+e.Namespace)
	pools, text := definition(e, "Pool", "size")
	e.Write("chart/crds/pools.yaml", text)
	upgrade(e, "false", canary)
	d.WaitStates(states{"ConfigMap/canary": report.InSync, pools: report.InSync})

	_, text = definition(e, "Pool", "zone")
	newer := e.Write("chart/crds/pools.yaml", text)
	lanes, text := definition(e, "Lane", "width")
	e.Write("chart/crds/lanes.yaml", text)
	upgrade(e, "false", canary)
	behind := states{"ConfigMap/canary": report.InSync, pools: report.Drifted, lanes: report.Missing}
	d.WaitStates(behind)
	repairCanary(t, e)
	d.WaitStates(behind)

	// An identity that may not read CRDs still gets a verdict on the rest.
	narrow := e.Identity(harness.Read("", "secrets", "configmaps"))
	e.Driftd(narrow, "check", releasesIn(e.Namespace)).Exits(0)

	e.Kubectl("apply", "--server-side", "--force-conflicts", "--filename", newer)
	d.WaitStates(states{"ConfigMap/canary": report.InSync})
}

func TestSkippedCRDsAreNotMissing(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	_, text := definition(e, "Pool", "size")
	e.Write("chart/crds/pools.yaml", text)
	chart := e.Write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	e.Write("chart/templates/canary.yaml", canary)
	e.Helm("install", "shop", strings.TrimSuffix(chart, "Chart.yaml"), "--skip-crds")
	r := e.Driftd(e.Reader, "check", releasesIn(e.Namespace), "--output=json").Exits(0).Report()
	if len(r.Skipped) != 1 || !strings.Contains(r.Skipped[0].Reason, "--skip-crds") {
		t.Errorf("skipped are %+v", r.Skipped)
	}
}

func TestLastingHookIsJudgedAndNeverWritten(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	hook := func(name, policy string) string {
		return strings.Replace(configMap(name, "key: declared"), "metadata: {",
			`metadata: {annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: `+policy+"}, ", 1)
	}
	upgrade(e, "true", canary, hook("lasting", "before-hook-creation"), hook("passing", "hook-succeeded"))
	e.Driftd(e.Reader, "check", releasesIn(e.Namespace)).Exits(0)

	e.Patch("ConfigMap/lasting", "kubectl-edit", `{"data":{"key":"edited"}}`)
	e.Driftd(e.Admin, "undo", releasesIn(e.Namespace), "configmap/lasting").Exits(2).Says("it is a Helm hook")
	r := e.Driftd(e.Reader, "check", releasesIn(e.Namespace), "--output=json").Exits(1).Report()
	if o := harness.Find(r, "ConfigMap/lasting"); o == nil || o.Cause != report.Edit {
		t.Errorf("the verdict is %+v", o)
	}
}

func TestFieldThatTheServerDroppedIsNoError(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Create("helm", canary)
	store(t, e, revision(e.Namespace, "shop", 1, "deployed", strings.Replace(canary, " data:", " stray: 1, data:", 1)).Secret())
	e.Driftd(e.Reader, "check", releasesIn(e.Namespace)).Exits(0)
	e.Patch("ConfigMap/canary", "kubectl-edit", `{"data":{"key":"edited"}}`)
	e.Driftd(e.Admin, "undo", releasesIn(e.Namespace), "configmap/canary").Exits(0)
	e.Driftd(e.Reader, "check", releasesIn(e.Namespace)).Exits(0)
}
