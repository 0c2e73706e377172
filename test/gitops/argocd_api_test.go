package gitops_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/argocd"
	"github.com/driftd/driftd/test/harness"
)

// failOnObjects passes applications that are uncovered or behind. Those of other tests share the cluster, and one
// that has no inventory might deploy to any namespace.
const failOnObjects = "--fail-on=edit,unclear,missing,orphaned"

// hub starts an Argo CD that has synced these documents as version 1 of shop, and returns the flags for it.
func hub(t *testing.T, e *harness.Env, spec string, documents ...string) (*argocd.Server, []string) {
	server := argocd.Start()
	t.Cleanup(server.Stop)
	server.Render("shop", "1", documents...)
	server.Put("shop", argocd.Spec(e.Namespace)+", "+spec, argocd.Synced(0, "1"))
	token := e.Write("token", argocd.Token)
	return server, []string{
		"--gitops", "--namespace", e.Namespace, "--argocd-server", server.URL, "--argocd-token-file", token, "--argocd-destination", "prod",
	}
}

func TestOnlyPeoplesChangesToWhatArgoCDRenderedAreDrift(t *testing.T) {
	e := newEnv(t)
	secret := func(value string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: "` + value + `"}}`
	}
	service := func(ports string) string {
		return `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: None, ports: [` + ports + `]}}`
	}
	hook := configMap("hook, annotations: {helm.sh/hook: pre-install}", "colour: blue")
	_, flags := hub(t, e, `ignoreDifferences: [{kind: Service, jqPathExpressions: ['.spec.ports[] | select(.name == "debug")']}]`,
		configMap("web", "nonce: second, colour: blue"), secret("++++++++"), service("{name: http, port: 80}"), hook)
	for _, document := range []string{configMap("web", "nonce: first, colour: blue"), secret("b25l"), service("{name: http, port: 80}"), hook} {
		e.Apply(argo, document)
	}
	check := append([]string{"check", "--output=json", failOnObjects}, flags...)
	e.Patch("Service/web", "kubectl-edit", "spec: {ports: [{name: debug, port: 6060}]}")
	e.Driftd(e.Reader, check...).Exits(0)

	e.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	e.Patch("ConfigMap/hook", "kubectl-edit", "data: {colour: red}")
	e.Patch("Secret/db", "kubectl-edit", "data: {password: dHdv}")
	r := e.Driftd(e.Reader, check...).Exits(1).Report()
	for ref, path := range map[string]string{"ConfigMap/web": ".data.colour", "ConfigMap/hook": ".data.colour", "Secret/db": ".data.password"} {
		if got, want := harness.Fields(harness.Find(r, ref)), []string{"modified " + path + " kubectl-edit"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", ref, got, want)
		}
	}
	for command, want := range map[string]string{"render": "nonce: second", "rbac": "- configmaps"} {
		if got := e.Driftd(e.Reader, append([]string{command}, flags...)...).Exits(0).Stdout(); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", command, want, got)
		}
	}
	e.Driftd(e.Reader, append([]string{"accept", "--reason=test", "ConfigMap/*", "Secret/db"}, flags...)...).Exits(0)
	e.Driftd(e.Reader, check...).Exits(0)
}

func TestASyncOfArgoCDIsARelease(t *testing.T) {
	e := newEnv(t)
	names := []string{"changed", "replaced", "deleted"}
	var documents []string
	for _, name := range names {
		documents = append(documents, configMap(name, "colour: blue"))
		e.Apply(argo, configMap(name, "colour: blue"))
	}
	server, flags := hub(t, e, "", documents...)
	listed := fmt.Sprintf(`, resources: [{kind: ConfigMap, namespace: %[1]s, name: changed},
		{kind: ConfigMap, namespace: %[1]s, name: replaced}, {kind: ConfigMap, namespace: %[1]s, name: deleted}]`, e.Namespace)
	d := e.Daemon(e.Reader, flags...)

	documents[0] = configMap("changed", "colour: green")
	server.Render("shop", "2", documents...)
	server.Put("shop", argocd.Spec(e.Namespace), argocd.History(0, "1")+listed+`, operationState: {phase: Running, operation: {sync: {revision: "2"}}}`)
	e.Apply(argo, documents[0])
	for _, name := range names[1:] {
		e.Delete("ConfigMap/" + name)
		if o := d.WaitState("ConfigMap/"+name, report.Missing); o.Cause != report.Release {
			t.Errorf("during the sync, the deletion of %s has the cause %s", name, o.Cause)
		}
	}
	e.Apply(argo, documents[1])
	d.WaitState("ConfigMap/replaced", report.InSync)

	server.Put("shop", argocd.Spec(e.Namespace), argocd.Synced(1, "2")+listed)
	harness.EventuallyEqual(t, "the cause of what stays deleted", report.Unclear,
		func() report.Cause { return d.WaitState("ConfigMap/deleted", report.Missing).Cause })
	harness.EventuallyEqual(t, "the events", []string{"release release 2"}, func() []string { return eventsOf(t, d, "changed") })
}

func TestUndoWaitsForArgoCDsSyncWindow(t *testing.T) {
	e := newEnv(t)
	server, flags := hub(t, e, "", configMap("web", "colour: blue"))
	e.Apply(argo, configMap("web", "colour: blue"))
	e.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	undo := append([]string{"undo", "ConfigMap/web"}, flags...)

	server.Override("/syncwindows", argocd.Answer(http.StatusOK, `{"activeWindows": [{"kind": "deny"}]}`))
	e.Driftd(e.Admin, undo...).Exits(2).Says("a sync window denies")
	server.Override("/syncwindows", nil)
	e.Driftd(e.Admin, undo...).Exits(0)
	e.Driftd(e.Reader, append([]string{"check", failOnObjects}, flags...)...).Exits(0)
}

func TestArgoCDsOwnClusterIsThisOneOnlyIfItRunsHere(t *testing.T) {
	e := newEnv(t)
	server, flags := hub(t, e, "", configMap("web", "colour: blue"))
	server.Put("shop", strings.Replace(argocd.Spec(e.Namespace), "prod", "in-cluster", 1), argocd.Synced(0, "1"))
	e.Apply(argo, configMap("web", "colour: blue"))
	check := append([]string{"check", "--output=json", failOnObjects}, flags[:len(flags)-2]...)
	e.Driftd(e.Reader, check...).Exits(2).Says("no Application is for this cluster")

	e.Apply(argo, "{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}")
	e.Apply(argo, application(e, "name: shop, namespace: argocd", ""))
	if got := harness.States(e.Driftd(e.Reader, check...).Exits(0).Report())["ConfigMap/web"]; got != report.InSync {
		t.Errorf("got %q", got)
	}
}

func TestWhatArgoCDNeverPrunedIsOrphaned(t *testing.T) {
	e := newEnv(t)
	web, old := configMap("web", "colour: blue"), configMap("old", "")
	server, flags := hub(t, e, "", web, old)
	e.Apply(argo, web)
	e.Apply(argo, old)
	d := e.Daemon(e.Reader, append(flags, "--scan="+e.Namespace)...)
	d.WaitState("ConfigMap/old", report.InSync)

	server.Render("shop", "2", web)
	resources := `, resources: [{kind: ConfigMap, name: web, namespace: NS},
  {kind: ConfigMap, name: old, namespace: NS, status: OutOfSync, requiresPruning: true}]`
	server.Put("shop", argocd.Spec(e.Namespace), argocd.Synced(1, "2")+strings.ReplaceAll(resources, "NS", e.Namespace))
	if got := d.WaitState("ConfigMap/old", report.Orphaned).Application; got != "argocd:argocd/shop" {
		t.Errorf("its application is %q", got)
	}
}
