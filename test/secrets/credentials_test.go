package secrets_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/helmrecord"
	"github.com/driftd/driftd/test/proxy"
)

// application has a credential of each kind outside its Secret. Each has its own value, so that none hides another.
var application = strings.ReplaceAll(`apiVersion: v1
kind: Secret
metadata: {name: db, labels: {team: shop}}
stringData: {login: VALUE1declared, blank: ""}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  url: postgres://app:VALUE2url@db1/app
  api-key: VALUE3key
  app.ini: |
    password = VALUE4line
    pool = 5
  command: connect -pVALUE1declared --to db1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web:1
        args: [--token, VALUE5flag, --port=80]
        env: [{name: DB_PASSWORD, value: VALUE6env}]
`, "VALUE", marker)

const helmReleaseCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
spec:
  group: helm.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases}
  versions:
    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// installByFlux makes a release whose one value, a plain word, came from a Secret by valuesFrom.
func installByFlux(t *testing.T, e *harness.Env) {
	t.Helper()
	e.Apply("test", helmReleaseCRD)
	e.Apply("kustomize-controller", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app}, "+
		"spec: {valuesFrom: [{kind: Secret, name: values}]}}")
	released := "{apiVersion: v1, kind: ConfigMap, metadata: {name: released}, data: {dsn: u=" + marker + "word h=db1}}"
	record, err := json.Marshal(helmrecord.Release{
		Name: "app", Namespace: e.Namespace, Version: 1, Info: helmrecord.Info{Status: "deployed"},
		Config: map[string]string{"login": marker + "word"}, Manifest: released,
	}.Secret())
	if err != nil {
		t.Fatal(err)
	}
	e.Create("helm", string(record))
	e.Create("helm-controller", released)
}

func editBesideCredentials(e *harness.Env) {
	edit := func(ref, patch string) { e.Patch(ref, "kubectl-edit", strings.ReplaceAll(patch, "VALUE", marker)) }
	edit("Secret/db", "stringData: {added: VALUE7live}")
	edit("ConfigMap/settings", `data: {url: "postgres://app:VALUE2url@db2/app", api-key: VALUE8new, pasted: VALUE7live,
		app.ini: "password = VALUE4line\npool = 50\n", command: connect -pVALUE9next --to db3}`)
	edit("ConfigMap/released", "data: {dsn: u=VALUEword h=db2}")
	e.Kubectl("patch", "deployment/web", "--patch", strings.ReplaceAll(`{"spec": {"template": {"spec": {"containers": [{"name": "web",
		"args": ["--token", "VALUE5flag", "--port=81"], "env": [{"name": "DB_PASSWORD", "value": "VALUE10env"}]}]}}}}`, "VALUE", marker))
}

func TestCredentialsOutsideSecretsAreHidden(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", application)
	installByFlux(t, e)
	editBesideCredentials(e)
	sources := []string{"manifests", "--helm-releases=" + e.Namespace + "/app", "--log-level=debug"}
	run := func(command string, flags ...string) *harness.Process {
		return e.Driftd(e.Admin, append(append([]string{command}, sources...), flags...)...)
	}

	// What was edited beside a credential stays readable.
	readable := []string{"pool = 50", "@db2/app", "--to db3", "--port=81", "released", "DB_PASSWORD"}
	for _, format := range []string{"text", "json", "markdown", "junit", "sarif"} {
		search(t, format, run("check", "--verbose", "--output="+format).Exits(1).Output(), readable...)
	}
	masked := 0
	for _, o := range run("check", "--output=json").Report().Objects {
		for _, f := range o.Fields {
			if f.Masked {
				masked++
			}
		}
	}
	if masked != 9 {
		t.Errorf("%d findings say that they are masked, want 9", masked)
	}
	search(t, "render", run("render").Exits(0).Output(), "pool = 5", "name: released")
	search(t, "undo", run("undo", "--dry-run", "cm/settings", "deploy/web", "secret/db").Output(), "app.ini", "DB_PASSWORD")
	search(t, "adopt", e.Driftd(e.Admin, "adopt", "manifests", "--dry-run").Output(), "app.ini")
	search(t, "apply", e.Driftd(e.Admin, "apply", "manifests", "--dry-run").Output(), "settings")

	run("accept", "--baseline=baseline.yaml").Exits(0).Says("9 accepted")
	baseline, err := os.ReadFile(filepath.Join(e.Dir, "baseline.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	search(t, "the baseline", string(baseline), readable...)
	search(t, "accepted findings", run("check", "--baseline=baseline.yaml", "--output=json").Exits(0).Output(), readable...)

	d := e.Daemon(e.Admin, append(sources, "--remediate=all", "--grace=0s", "--events", "--state-configmap=state")...)
	d.WaitState("Deployment/web", report.InSync)
	d.WaitState("ConfigMap/settings", report.InSync)
	search(t, "the page", d.Page("/"), "settings")
	search(t, "the history", d.Page("/api/v1/history"), "pool = 50")
	d.Stop()
	search(t, "the log", d.Output(), "pool = 50", "repaired")
	search(t, "the Events", e.Kubectl("get", "events", "--output=yaml"))
}

func TestRenderedManifestsGiveNoDriftAndAreNeverWritten(t *testing.T) {
	t.Parallel()
	for _, deployer := range harness.Deployers() {
		t.Run(fmt.Sprint(deployer), func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			e.Declare("app.yaml", application)
			e.Release(deployer, application)
			e.Write("rendered.yaml", e.Driftd(e.Admin, "render", "manifests").Exits(0).Stdout())
			e.Driftd(e.Admin, "check", "rendered.yaml").Exits(0)

			e.Patch("Secret/db", "kubectl-edit", "stringData: {login: other}")
			e.Patch("ConfigMap/settings", "a-script", `data: {app.ini: "password = x\npool = 50\n"}`)
			e.Delete("Deployment/web")
			e.Driftd(e.Admin, "check", "rendered.yaml").Exits(1).Says(".data.login", ".data.app.ini")
			e.Driftd(e.Admin, "apply", "rendered.yaml").Says("masks in place")
			if live := e.Kubectl("get", "secrets,configmaps,deployments", "--output=yaml"); strings.Contains(live, "(hidden)") ||
				strings.Contains(live, "KGhpZGRlbik=") || e.Exists("Deployment/web") {
				t.Errorf("a mask was written:\n%s", live)
			}
		})
	}
}

func TestADaemonRecordsNothingBeforeItHasReadTheScannedSecrets(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: x, b: x}}")
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {login: %[2]s1%[1]s}}"
	e.Create("Terraform", fmt.Sprintf(secret, "deployed", marker))
	e.Create("external-secrets", fmt.Sprintf(secret, "fetched", marker))
	e.Patch("ConfigMap/settings", "kubectl-edit", fmt.Sprintf("data: {a: %[1]s1deployed, b: %[1]s1fetched}", marker))

	d := e.Daemon(e.Admin, "manifests", "--scan="+e.Namespace, "--log-format=json", "--data-dir=data")
	d.WaitState("ConfigMap/settings", report.Drifted)
	d.Stop()
	search(t, "the log", d.Output(), "drift detected", "(hidden)")
	files, _ := filepath.Glob(filepath.Join(e.Dir, "data", "*"))
	if len(files) != 1 {
		t.Fatalf("the history is in %q", files)
	}
	stored, err := os.ReadFile(files[0])
	if err != nil {
		t.Fatal(err)
	}
	search(t, "the history's file", string(stored), "settings")
}

func TestANarrowedCheckHidesTheSecretsThatItLeavesOut(t *testing.T) {
	t.Parallel()
	e := harness.NewIsolated(t, controlplane.Options{}) // with no source flag, every namespace's records are read
	const settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {near: x, far: x, plain: x}}"
	e.Declare("app.yaml", settings)
	e.Release(harness.Helm, settings)
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: %s}, stringData: {login: %s}}"
	e.Create("Terraform", fmt.Sprintf(secret, e.Namespace, marker+"1near"))
	e.Patch("ConfigMap/settings", "kubectl-edit", fmt.Sprintf("data: {near: %s1near, plain: readable}", marker))

	// With no right to read the others, the Secrets of the object's own namespace are still read.
	tenant := e.Identity()
	e.Grant(tenant, e.Namespace, harness.Read("", "configmaps", "secrets"))
	search(t, "a tenant's check", e.Driftd(tenant, "check", "-n", e.Namespace, "cm/settings").Exits(1).Output(), "readable")
	search(t, "a check of files", e.Driftd(e.Admin, "check", "manifests", "cm/settings").Exits(1).Output(), "readable")
	e.Driftd(e.Identity(harness.Read("", "configmaps")), "check", "manifests", "cm/settings").Exits(1)

	e.Create("Terraform", fmt.Sprintf(secret, e.NewNamespace(), marker+"2far"))
	e.Patch("ConfigMap/settings", "kubectl-edit", fmt.Sprintf("data: {far: %s2far}", marker))
	for _, args := range [][]string{{"check"}, {"check", "cm/settings"}, {"undo", "--dry-run", "cm/settings"}} {
		search(t, fmt.Sprint(args), e.Driftd(e.Admin, append(args, "-n", e.Namespace)...).Output(), ".data.far")
	}
	e.Driftd(e.Admin, "accept", "-n", e.Namespace, "cm/settings").Exits(0)
	baseline, err := os.ReadFile(filepath.Join(e.Dir, "driftd-baseline.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	search(t, "the baseline", string(baseline), "readable")
	accepted := e.Driftd(e.Admin, "check", "-n", e.Namespace, "cm/settings", "--output=json").Exits(0)
	search(t, "accepted findings", accepted.Output(), "readable")
}

func TestANarrowedCheckShowsNoTextIfTheSecretsFailToLoad(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {login: x}}")
	p := proxy.Start(t, e.Admin.Config())
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/secrets") {
			proxy.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError, "cannot decrypt")
			return
		}
		next.ServeHTTP(w, r)
	})
	e.Driftd(p.Identity(e.Admin), "check", "manifests", "cm/settings").Exits(0)

	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {login: "+marker+"}")
	search(t, "the error", e.Driftd(p.Identity(e.Admin), "check", "manifests", "cm/settings").Exits(2).Output(), "cannot decrypt")
}
