package daemon_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestInformersComeAndGoWithKinds(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("settings.yaml", configMap("settings", "colour: blue"))
	var open atomic.Int32
	p := proxy.Start(t, e.Admin.Config())
	p.Set(only("services", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		open.Add(1)
		defer open.Add(-1)
		next.ServeHTTP(w, r)
	}))
	d := e.Daemon(p.Identity(e.Reader), "manifests")
	equal(t, "lists of an undeclared kind", 0, count(p.Requests(), listsOf("services")))

	e.Deploy("web.yaml", service)
	d.WaitState("Service/web", report.InSync)
	equal(t, "open watches", 1, open.Load())
	e.Undeclare("web.yaml")
	d.WaitStates(states{"ConfigMap/settings": report.InSync})
	harness.EventuallyEqual(t, "open watches", 0, open.Load)
	d.Stop()
}

func TestNewlyDeclaredObjectsCostWhatTheyAre(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("a.yaml", configMap("a", ""))
	e.Create("helm", configMap("b", "colour: blue"))
	p := proxy.Start(t, e.Admin.Config())
	d := e.Daemon(p.Identity(e.Reader), "manifests")

	e.Declare("b.yaml", configMap("b", "colour: blue"), configMap("c", ""))
	d.WaitStates(states{"ConfigMap/a": report.InSync, "ConfigMap/b": report.InSync, "ConfigMap/c": report.Missing})
	equal(t, "lists after two new objects", 1, count(p.Requests(), listsOf("configmaps")))
	paint(e, "b", "red")
	d.WaitState("ConfigMap/b", report.Drifted)
	e.Delete("ConfigMap/b")
	d.WaitState("ConfigMap/b", report.Missing)

	var many []string
	for i := range 50 {
		many = append(many, configMap(fmt.Sprint("many-", i), ""))
	}
	e.Declare("many.yaml", many...)
	d.WaitMetric(52, "driftd_objects", "state=missing")
	equal(t, "lists after fifty", 2, count(p.Requests(), listsOf("configmaps")))
	equal(t, "single reads", 2, count(p.Requests(), func(r proxy.Request) bool { return strings.Contains(r.Path, "/configmaps/") }))
}

func TestManyNamespacesShareOneWatch(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	p := proxy.Start(t, e.Admin.Config())
	var namespace string
	var d *harness.Daemon
	for i := range 6 {
		namespace = e.NewNamespace()
		e.Create("helm", configMapIn(namespace, "settings"))
		if e.Declare(namespace+".yaml", configMapIn(namespace, "settings")); d == nil {
			d = e.Daemon(p.Identity(e.Reader), "manifests")
		}
		d.WaitMetric(float64(i+1), "driftd_objects", "state=in_sync")
	}
	equal(t, "lists: three of one namespace, then one of all", 4, count(p.Requests(), listsOf("configmaps")))
	e.Delete(namespace + "/ConfigMap/settings")
	d.WaitState(namespace+"/ConfigMap/settings", report.Missing)
}

func TestAtRestThereAreOnlyRenewals(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", deployment("web:1"), configMap("settings", "colour: blue"))
	e.Declare("absent.yaml", service)
	paint(e, "settings", "red")
	// This identity may read neither autoscalers nor definitions, and must not be pestered for them.
	p, d := proxied(t, e, e.Identity(harness.Read("", "configmaps", "services"), harness.Read("apps", "deployments")), "--watch-grace=30s")
	renewals := func(n int) {
		want := count(p.Requests(), watchesOf("services")) + n
		harness.EventuallyEqual(t, "renewals", true, func() bool { return count(p.Requests(), watchesOf("services")) >= want })
	}
	renewals(2)
	settled := len(p.Requests())
	renewals(3)
	if others := slices.DeleteFunc(slices.Clone(p.Requests()[settled:]), proxy.Request.IsWatch); len(others) > 0 {
		t.Errorf("requests at rest: %v", others)
	}
	d.WaitStates(states{"Deployment/web": report.InSync, "ConfigMap/settings": report.Drifted, "Service/web": report.Missing})
	if strings.Contains(d.Stderr(), "level=ERROR") {
		t.Errorf("a renewal was an error:\n%s", d.Stderr())
	}
}

func TestAStatusUpdateCostsNoComparison(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", deployment("web:1"))
	d := e.Daemon(e.Reader, "manifests")
	for i := range 5 {
		e.Patch("Deployment/web", "kube-controller-manager", fmt.Sprintf("status: {replicas: %d}", i+1), "status")
	}
	e.Patch("Deployment/web", "kubectl-label", "metadata: {labels: {debug: x}}")
	d.WaitState("Deployment/web", report.Drifted)
	d.WaitMetric(1, "driftd_verdict_latency_seconds")
}

func TestAnEditThatIsUndoneAtOnceIsStillCounted(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("settings", "colour: blue"))
	d := e.Daemon(e.Reader, "manifests")
	for range 10 {
		paint(e, "settings", "red")
		paint(e, "settings", "blue")
	}
	d.WaitMetric(10, "driftd_drift_events_total", "manager=kubectl-patch")
	d.WaitState("ConfigMap/settings", report.InSync)
}

func TestCause(t *testing.T) {
	t.Parallel()
	const ref = "ConfigMap/settings"
	original := configMap("settings", "colour: blue, shape: round")
	for name, c := range map[string]struct {
		act         func(*harness.Env)
		seen, later report.Cause // by the daemon, and by a check afterwards
	}{
		"a person changes a value": {func(e *harness.Env) { paint(e, "settings", "red") }, report.Edit, report.Edit},
		"a person removes a key":   {func(e *harness.Env) { e.Patch(ref, "kubectl-patch", "data: {shape: null}") }, report.Edit, report.Unclear},
		"the deployer removes a key": {
			func(e *harness.Env) { e.Release(harness.ClientSide, configMap("settings", "colour: blue")) }, report.Release, report.Unclear,
		},
		"the deployer runs ahead": {
			func(e *harness.Env) {
				e.Release(harness.ClientSide, configMap("settings", "colour: red, shape: round"))
			}, report.Release, report.Release,
		},
		"the manifest gains a key": {
			func(e *harness.Env) {
				e.Declare("app.yaml", configMap("settings", "colour: blue, shape: round, size: big"))
			}, report.Release, report.Unclear,
		},
		"the manifest moves past an adopted hotfix": {func(e *harness.Env) {
			e.Declare("app.yaml", configMap("settings", "colour: green, shape: round"))
		}, report.Release, report.Edit},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			e.Deploy("app.yaml", original)
			if strings.Contains(name, "hotfix") {
				paint(e, "settings", "red")
				paint(e, "settings", "blue")
			}
			d := e.Daemon(e.Reader, "manifests")
			c.act(e)
			equal(t, "the daemon's cause", c.seen, d.WaitState(ref, report.Drifted).Cause)
			equal(t, "check's cause", c.later, harness.Find(e.Check(), ref).Cause)
		})
	}
}

func TestAnEditIsAnEditOnANewlyDeclaredObject(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", service)
	e.Release(harness.ServerSide, configMap("settings", "colour: blue"))
	paint(e, "settings", "red")
	d := e.Daemon(e.Reader, "manifests")
	e.Declare("settings.yaml", configMap("settings", "colour: blue"), configMap("new", ""))
	equal(t, "the edited one's cause", report.Edit, d.WaitState("ConfigMap/settings", report.Drifted).Cause)
	equal(t, "the missing one's cause", report.Release, d.WaitState("ConfigMap/new", report.Missing).Cause)
}

func TestAutoscalersAreFollowed(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", deployment("web:1"))
	id := e.Identity(harness.Read("apps", "deployments"))
	d := e.Daemon(id, "manifests")
	d.WaitState("Deployment/web", report.InSync)
	waitReasons(t, d)

	e.Patch("Deployment/web", "kubectl", "spec: {replicas: 0}", "scale")
	equal(t, "why it is unknown", "Forbidden", d.WaitState("Deployment/web", report.Unknown).Reason)
	e.Grant(id, e.Namespace, harness.Read("autoscaling", "horizontalpodautoscalers"), harness.Read("keda.sh", "scaledobjects"))
	d.WaitState("Deployment/web", report.Drifted)

	e.Patch("Deployment/web", "kubectl", "spec: {replicas: 4}", "scale")
	e.Create("helm", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 5}}`)
	d.WaitState("Deployment/web", report.InSync)
	e.Patch("HorizontalPodAutoscaler/web", "helm", "spec: {maxReplicas: 3}")
	d.WaitState("Deployment/web", report.Drifted)
}
