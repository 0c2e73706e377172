package repair_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func patch(resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: resources, Verbs: []string{"patch"}}
}

func TestPauseOutlivesReplaceAndRestart(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", deployment("web:1"))
	d := remediate(e, "all")
	e.Driftd(e.Admin, "pause", "deploy/web", "--for", "2h", "--reason", "rolling back").Exits(0).Says("Deployment", "paused until")
	e.Kubectl("set", "image", "deployment/web", "web=web:0")
	d.WaitState("Deployment/web", report.Drifted)
	until := waitNote(t, d, "Deployment/web", "paused", "rolling back").Until
	if left := time.Until(until); left < time.Hour || left > 2*time.Hour+time.Minute {
		t.Errorf("the pause ends in %s", left)
	}
	equal[any](t, "the image after the edit", "web:0", image(e))

	e.Kubectl("replace", "--filename", e.Write("hotfix.yaml", deployment("web:hotfix")))
	d.Stop()
	e.Deploy("canary.yaml", configMap("canary"))
	paint(e, "canary", "kubectl-edit")
	d = remediate(e, "all")
	waitBlue(t, e, "canary")
	d.WaitMetric(1, "driftd_remediation_suspended", "name=web", "reason=paused")
	equal[any](t, "the image after the restart", "web:hotfix", image(e))

	e.Driftd(e.Admin, "resume", "deployment/web").Exits(0).Says("has ended")
	harness.EventuallyEqual[any](t, "the image once resumed", "web:1", func() any { return image(e) })
}

func TestPauseScopes(t *testing.T) {
	e := parallel(t)
	home := e.NewNamespace()
	role := "ClusterRole/system:" + group(e)
	e.Deploy("app.yaml", configMap("settings"),
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'system:"+group(e)+"', labels: {team: shop}}}")
	d := remediate(e, "edits", "--driftd-namespace", home)

	// This is the only test with such a Deployment.
	e.Driftd(e.Admin, "pause", "--all").Exits(2).Says("--driftd-namespace")
	e.Driftd(e.Admin, "resume", "--all", "-n", e.Namespace).Exits(0).Says("warning: found no Deployment", "there was no pause")
	e.Kubectl("create", "deployment", "driftd", "--image=driftd", "--replicas=0", "--namespace", home)
	e.Kubectl("label", "deployment", "driftd", "app.kubernetes.io/name=driftd", "--namespace", home)

	for _, scope := range []string{"--all", "namespace/" + e.Namespace} {
		e.Driftd(e.Admin, "pause", scope, "-n", e.Namespace, "--reason", "a freeze").Exits(0)
		paint(e, "settings", "kubectl-edit")
		waitNote(t, d, "ConfigMap/settings", "paused", "until resumed: a freeze")
		equal(t, "a note tells of it", true, slices.ContainsFunc(d.Report().Notes, func(note string) bool { return strings.Contains(note, "a freeze") }))
		isRed(t, e, "settings")
		e.Driftd(e.Admin, "resume", scope).Exits(0)
		waitBlue(t, e, "settings")
	}

	e.Driftd(e.Admin, "pause", role).Exits(0).Says(home)
	e.Patch(role, "kubectl-label", "metadata: {labels: {team: other}}")
	d.WaitState(role, report.Drifted)
	waitNote(t, d, role, "paused")
	e.Driftd(e.Admin, "resume", role).Exits(0)
	d.WaitState(role, report.InSync)
}

func TestPausesMadeWithKubectl(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("loose"), configMap("brief"))
	d := remediate(e, "edits")
	end := time.Now().Add(3 * time.Second).Truncate(time.Second)
	e.Kubectl("create", "configmap", "driftd-pauses", "--from-literal=ConfigMap.loose=until the storm is over",
		"--from-literal=cm.loose=a typo", "--from-literal=configmap.brief="+end.Format(time.RFC3339)+" a moment")
	paint(e, "loose", "kubectl-edit")
	paint(e, "brief", "kubectl-edit")
	waitBlue(t, e, "brief")
	if time.Now().Before(end) {
		t.Error("repaired before the pause had ended")
	}
	waitNote(t, d, "ConfigMap/loose", "paused", "the storm")
	equal[any](t, "the colour", "red", colour(e, "loose"))
	if notes := fmt.Sprint(d.Report().Notes); !strings.Contains(notes, `"cm.loose"`) {
		t.Errorf("the notes do not mention the key that matches nothing: %s", notes)
	}
}

// mute passes on a response's header, and none of its body.
type mute struct{ http.ResponseWriter }

func (m mute) Write(p []byte) (int, error) { return len(p), nil }
func (m mute) Unwrap() http.ResponseWriter { return m.ResponseWriter }

func TestPauseHoldsBeforeItsWatchTellsOfIt(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("settings"), configMap("canary"))
	p, via := through(t, e)
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if query := r.URL.Query(); query.Has("watch") && strings.Contains(query.Get("fieldSelector"), "driftd-pauses") {
			if query.Has("sendInitialEvents") {
				http.Error(w, "no streaming lists", http.StatusBadRequest)
				return
			}
			w = mute{w}
		}
		next.ServeHTTP(w, r)
	})
	d := remediate(e, "edits", via...)
	paint(e, "canary", "kubectl-edit")
	waitBlue(t, e, "canary")
	e.Driftd(e.Admin, "pause", "configmap/settings").Exits(0)
	paint(e, "settings", "kubectl-edit")
	paint(e, "canary", "kubectl-edit")
	waitBlue(t, e, "canary")
	waitNote(t, d, "ConfigMap/settings", "will try again: paused")
	isRed(t, e, "settings")
}

func TestConfinedIdentityRepairsOnceItCanReadPauses(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", service)
	identity := e.Identity()
	e.Grant(identity, e.Namespace, harness.Read("", "services"), patch("services"))
	d := e.Daemon(identity, "manifests", "--remediate=edits", "--grace=0s")
	e.Patch("Service/web", "rancher", "spec: {ports: [{port: 80, targetPort: 8081}]}")
	waitNote(t, d, "Service/web", "until the pauses can be read")
	d.WaitMetric(1, "driftd_errors", "reason=PausesUnreadable")
	d.WaitState("Service/web", report.Drifted)

	pauses := harness.Read("", "configmaps")
	pauses.ResourceNames = []string{"driftd-pauses"}
	e.Grant(identity, e.Namespace, pauses)
	d.WaitState("Service/web", report.InSync)
	equal(t, "errors", []report.Error{}, d.Report().Errors)
}
