package gitops_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

const argo = "argocd-controller"

func application(e *harness.Env, metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {%s},
  spec: {source: {repoURL: "https://git.example/fleet", path: web}, destination: {name: in-cluster, namespace: %s}, %s}}`, metadata, e.Namespace, spec)
}

func TestAChartIsJudgedExceptForWhatVariesOrIsIgnored(t *testing.T) {
	e := newEnv(t)
	app := application(e, "name: web", `ignoreDifferences: [{kind: Pod, jqPathExpressions: ['.spec.containers[] | select(.name == "proxy") | .image']}]`)
	e.Declare("web.yaml", app)
	e.Apply(argo, app)
	pod := func(token, labels string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {` + labels + `}}, spec: {containers: [
  {name: web, image: "web:1", args: [serve, "--token=` + token + `"]}, {name: proxy, image: "proxy:1"}]}}`
	}
	e.Write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	e.Write("web/templates/pod.yaml", pod("{{ randAlpha 9 }}",
		`app.kubernetes.io/instance: front, argo: "{{ .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/Application" }}"`))
	e.Apply("test", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
	e.Apply(argo, pod("first", `app.kubernetes.io/instance: web, argo: "true"`))
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(0)

	e.Patch("Pod/web", "kubectl-set", `spec: {containers: [{name: web, image: "web:2"}, {name: proxy, image: "proxy:2"}]}`)
	want := []string{`modified .spec.containers[name="web"].image kubectl-set`}
	if got := harness.Fields(harness.Find(e.Check("--gitops"), "Pod/web")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	output := e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(1).Says("live with it").Output()
	if strings.Contains(output, "keep it") {
		t.Errorf("adopt is offered for a chart's output:\n%s", output)
	}
}

func TestTheApplicationsOfASetAreFollowed(t *testing.T) {
	e := newEnv(t)
	const set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: teams}, spec: {generators: []}}"
	e.Declare("set.yaml", set)
	owner := e.Apply(argo, set).GetUID()
	e.Write("web/web.yaml", configMap("web", "colour: blue"))
	e.Apply(argo, configMap("web", "colour: blue"))
	e.Apply(argo, application(e, "name: unrelated", ""))
	d := e.Daemon(e.Admin, "manifests", "--gitops", "--remediate=edits", "--grace=0s")
	alone := map[string]report.State{"ApplicationSet/teams": report.InSync}
	d.WaitStates(alone)
	waitApplication(t, d, "argocd:"+e.Namespace+"/teams", report.Uncovered)

	owned := fmt.Sprintf("name: made, ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: teams, uid: %s}]", owner)
	e.Apply("argocd-applicationset-controller", application(e, owned, "syncPolicy: {automated: {selfHeal: true}}"))
	d.WaitState("ConfigMap/web", report.InSync)
	e.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	waitReportSays(t, d, "self-heal")
	d.WaitState("ConfigMap/web", report.Drifted)

	e.Delete("Application/made")
	d.WaitStates(alone)
}

func TestArgoCDsOwnTrackingLabelIsNoDrift(t *testing.T) {
	e := newEnv(t)
	for name, document := range map[string]string{
		"web.yaml":      application(e, "name: web", ""),
		"settings.yaml": configMap("argocd-cm", "application.instanceLabelKey: example.com/app"),
	} {
		e.Declare(name, document)
		e.Apply(argo, document)
	}
	e.Write("web/web.yaml", configMap("web", "colour: blue"))
	e.Apply(argo, configMap("web, labels: {example.com/app: web}", "colour: blue"))
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(0)
}

func TestAProjectsWindowAndAClustersSecretHoldACheckoutsRepairs(t *testing.T) {
	e := newEnv(t)
	define(t, e, "argoproj.io", "v1alpha1", "AppProject")
	e.Declare("web.yaml", application(e, "name: web", ""))
	e.Apply(argo, application(e, "name: web", ""))
	e.Write("web/web.yaml", configMap("web", "colour: blue"))
	e.Apply(argo, configMap("web", "colour: blue"))
	const commit = "1111111111111111111111111111111111111111"
	e.Write(".git/refs/heads/main", commit+"\n")
	e.Patch("Application/web", "argocd-application-controller", `status: {history: [{revision: "`+commit+`"}]}`)
	e.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	undo := func() *harness.Process { return e.Driftd(e.Admin, "undo", "manifests", "--gitops", "ConfigMap/web") }

	e.Apply(argo, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default},
  spec: {syncWindows: [{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"]}]}}`)
	undo().Exits(2).Says("a sync window denies")
	e.Delete("AppProject/default")

	e.Apply(argo, `{apiVersion: v1, kind: Secret, stringData: {name: local, server: "https://kubernetes.default.svc"}, metadata: {name: local,
  labels: {argocd.argoproj.io/secret-type: cluster}, annotations: {argocd.argoproj.io/skip-reconcile: "True"}}}`)
	undo().Exits(2).Says("suspended by skip-reconcile")
	e.Delete("Secret/local")
	undo().Exits(0)
}

func TestWhatArgoCDsServerWritesForItselfIsNoEdit(t *testing.T) {
	e := newEnv(t)
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret}, type: Opaque}"
	e.Apply("Terraform", secret)
	e.Patch("Secret/argocd-secret", "argocd-server", "stringData: {server.secretkey: made-up, admin.password: made-up}")
	e.Create("argocd-server", "{apiVersion: v1, kind: Secret, metadata: {name: argocd-initial-admin-secret}, stringData: {password: made-up}}")
	scan := []string{"check", "--scan=" + e.Namespace, "--only=Secret/*", "--output=json"}
	if got := harness.States(e.Driftd(e.Reader, scan...).Report()); len(got) > 0 {
		t.Errorf("the scan found %v", got)
	}
	e.Declare("secret.yaml", secret)
	e.Driftd(e.Reader, "check", "manifests").Exits(0)

	e.Patch("Secret/argocd-secret", "kubectl-patch", "stringData: {admin.password: another}")
	want := []string{"added .data.admin.password kubectl-patch"}
	if got := harness.Fields(harness.Find(e.Check(), "Secret/argocd-secret")); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
