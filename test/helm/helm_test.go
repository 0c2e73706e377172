package helm_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// The chart claims a label that Helm overwrites.
func deployment(image string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app.kubernetes.io/managed-by: the-chart}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "` + image + `", env: [{name: MODE, value: live}]}
`
}

func upgrade(e *harness.Env, serverSide string, documents ...string) {
	e.Write("chart/templates/all.yaml", strings.Join(documents, "\n---\n"))
	chart := e.Write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	e.Helm("upgrade", "--install", "shop", filepath.Dir(chart), "--server-side="+serverSide)
}

func TestRepairsLeaveHelmAbleToUpgrade(t *testing.T) {
	t.Parallel()
	for name, serverSide := range map[string]string{"update": "false", "apply": "true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			container := func() string {
				return e.Kubectl("get", "deployment/web", "-o=jsonpath={..containers[0].image} {..containers[0].env[*].name}")
			}
			upgrade(e, serverSide, deployment("web:1"), configMap("old", ""))
			d := e.Daemon(e.Admin, releasesIn(e.Namespace), "--remediate=edits", "--grace=0s")
			first := states{"Deployment/web": report.InSync, "ConfigMap/old": report.InSync}
			d.WaitStates(first)

			e.Patch("Deployment/web", "kubectl-edit",
				`{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:fix","env":[{"name":"DEBUG","value":"1"}]}]}}}}`)
			harness.EventuallyEqual(t, "the container", "web:1 MODE", container)
			d.WaitStates(first)
			logged := len(d.Stderr())

			upgrade(e, serverSide, deployment("web:2"), configMap("new", ""))
			d.WaitStates(states{"Deployment/web": report.InSync, "ConfigMap/new": report.InSync})
			if got := container(); got != "web:2 MODE" {
				t.Errorf("after the upgrade the container is %q", got)
			}
			e.Helm("rollback", "shop", "1")
			d.WaitStates(first)
			waitRevision(t, e, d, "shop", 3)
			e.Helm("uninstall", "shop")
			d.WaitStates(states{})
			if log := d.Stderr()[logged:]; strings.Contains(log, "cause=edit") {
				t.Errorf("a release was called an edit:\n%s", log)
			}
		})
	}
}

func TestConfigMapStorage(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Create("helm", configMap("canary", "key: edited"))
	store(t, e, revision(e.Namespace, "shop", 1, "deployed", canary).ConfigMap())
	withoutSecrets := e.Identity(harness.Read("", "configmaps"))
	for _, as := range []harness.Identity{e.Reader, withoutSecrets} {
		r := e.Driftd(as, "check", releasesIn(e.Namespace), "--output=json").Exits(1).Report()
		if o := harness.Find(r, "ConfigMap/canary"); o == nil || o.Application != "helm:"+e.Namespace+"/shop" {
			t.Errorf("the verdict is %+v", o)
		}
	}
}

func TestFileOutranksRecord(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	install(t, e, e.Namespace, "shop", canary)
	e.Declare("canary.yaml", configMap("canary", "key: from-the-file"))
	if o := harness.Find(e.Check(releasesIn(e.Namespace)), "ConfigMap/canary"); o.State != report.Drifted || o.Application != "" {
		t.Errorf("the verdict is %+v", o)
	}
}

func TestANamespacesCheckHidesTheReleasesSecretsFromElsewhere(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	const value = "Zebra77quartz"
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {word: " + value + "}}"
	e.Create("helm", configMap("canary", "key: "+value))
	store(t, e, revision(e.Namespace, "shop", 1, "deployed", canary, inNamespace("elsewhere", secret)).Secret())
	run := e.Driftd(e.Reader, "check", "--helm-releases", "--namespace="+e.Namespace).Exits(1).Says("(hidden)")
	if strings.Contains(run.Output(), value) {
		t.Errorf("the value shows:\n%s", run.Output())
	}
}

func TestPatternWithoutEqualsSign(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Driftd(e.Reader, "check", "--helm-releases", "shop/web").Exits(2).Says("write --helm-releases=shop/web")
}

// check lets go of a large object that is in sync, and parses only part of a manifest for a selection.
func TestLargeObjectsWholeAndSelected(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	data := "key: declared, dashboard: " + strings.Repeat("x", 64<<10)
	install(t, e, e.Namespace, "shop", canary, configMap("same", data), configMap("edited", data))
	e.Patch("ConfigMap/edited", "kubectl-edit", `{"data":{"key":"edited"}}`)
	for _, selection := range []string{"configmap/*", "configmap/edited"} {
		r := e.Driftd(e.Reader, "check", releasesIn(e.Namespace), selection, "configmap/same", "--output=json").Exits(1).Report()
		same, edited := harness.Find(r, "ConfigMap/same"), harness.Find(r, "ConfigMap/edited")
		if same == nil || same.State != report.InSync || edited == nil || len(edited.Fields) != 1 || !strings.HasSuffix(edited.Source, ":5") {
			t.Errorf("with %s the verdicts are %+v and %+v", selection, same, edited)
		}
	}
}
