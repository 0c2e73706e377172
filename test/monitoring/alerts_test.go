package monitoring

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/observer"
)

// TestEveryAlertFires scrapes several installations, each with its own troubles and its own cluster label.
func TestEveryAlertFires(t *testing.T) {
	t.Parallel()
	harness.Program(t, "prometheus")
	e := harness.New(t)
	watching, repairing, unheard := startWatching(t, e), startRepairing(t), startUnheard(t)
	p := startPrometheus(t, e,
		target(watching.Address, `cluster: watching, status_url: "http://`+watching.StatusAddress+`"`),
		target(startFailingGitSync(t), "cluster: watching, endpoint: git-sync"),
		target(repairing.Address, "cluster: repairing"),
		target(unheard.Address, "cluster: unheard"),
		target(startMisconfigured(t).Address, "cluster: misconfigured"),
		target(startWithWrongFolder(t).Address, "cluster: wrong-folder"))

	t.Log("What people did before the scan began fires nothing.")
	p.wait(`count(driftd_object_out_of_sync{state=~"edited|undeclared"})`, 2)
	p.waitAlerts("DriftdGitSyncFailing", "git-sync cannot fetch the manifests")
	// The time of a write is in whole seconds.
	p.wait(`group(time() - process_start_time_seconds{cluster="watching"} > 2)`, 1)
	e.Create("kubectl-create", configMap("new", "by hand"))
	e.Patch("ConfigMap/deployed", "k9s", `{"data":{"value":"by hand"}}`)
	user, in := e.Admin.User, " "+e.Namespace+"/"
	p.waitAlerts("DriftdUndeclaredObjectCreated", user+" (kubectl-create) created ConfigMap"+in+"new, which no manifest declares")
	p.waitAlerts("DriftdUndeclaredObjectEdited", "ConfigMap"+in+"deployed, which no manifest declares, was edited by hand; its fields were written by "+user)

	t.Log("An alert names the user, the application and the file, and its link opens the object.")
	e.Kubectl("scale", "deployment/web", "--replicas=0")
	e.Delete("ConfigMap/doomed")
	link := "/?object=Deployment.apps/" + e.Namespace + "/web"
	page := "See http://" + watching.StatusAddress
	for name, want := range map[string]string{
		"DriftdObjectEdited":  user + " scaled Deployment" + in + "web. It belongs to helm:" + e.Namespace + "/shop. " + page + link,
		"DriftdObjectDeleted": user + " deleted ConfigMap" + in + "doomed. It is declared in shop.yaml. " + page + "/?object=ConfigMap/" + e.Namespace + "/doomed",
	} {
		harness.EventuallyEqual(t, name, want, func() (got string) {
			for _, a := range p.firing(name) {
				if a.Labels["cluster"] == "watching" {
					got += a.Annotations["summary"] + ". " + a.Annotations["description"]
				}
			}
			return got
		})
	}
	if got := watching.Page(link); !strings.Contains(got, `id="field-.spec.replicas"`) {
		t.Errorf("the link gives\n%s", got)
	}

	t.Log("Every panel has data, and every metric of the reference is served.")
	p.waitEveryPanel(driftBoard)
	p.waitEveryPanel(healthBoard)
	p.checkTables(watching, e.Namespace)
	promtool(t, watching.Page("/metrics"), "check", "metrics")
	served := watching.Page("/metrics") + repairing.Page("/metrics") + unheard.Page("/metrics")
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (gauge|counter|histogram) ").FindAllStringSubmatch(read(t, "docs/reference/metrics.md"), -1) {
		// Retries need a failing server, and throttling a client with a rate limit. The test beside this one has a field in release.
		if !strings.Contains(served, "# TYPE "+row[1]+" "+row[2]) && !regexp.MustCompile("request_retries|rate_limiter|field_in_release").MatchString(row[1]) {
			t.Errorf("the reference lists %s, which is not served", row[1])
		}
	}

	for _, group := range decode[ruleFile](t, "deploy/alerts/rules.yaml").Groups {
		for _, rule := range group.Rules {
			if rule.Alert == "DriftdDown" {
				repairing.Stop()
			}
			p.wait(`group(max_over_time(ALERTS{alertname="`+rule.Alert+`", alertstate="firing", cluster!=""}[10m]))`, 1)
		}
	}

	t.Log("A cluster whose driftd is down keeps its row.")
	p.waitRows("("+findPanel(t, driftBoard, "Clusters").Targets[0].Expr+") == 0", []string{"cluster"}, "repairing")
}

// startWatching has every read-only feature on, in a namespace with old drift of each sort.
func startWatching(t *testing.T, e *harness.Env) *harness.Daemon {
	e.Release(harness.Helm, `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "web:1"}]}`)
	e.Deploy("accepted.yaml", configMap("accepted", "on"))
	e.Patch("ConfigMap/accepted", "k9s", `{"data":{"value":"off"}}`)
	e.Driftd(e.Admin, "accept", "manifests", "--baseline=baseline.yaml", "--reason=a test").Exits(0)

	e.Deploy("shop.yaml", configMap("doomed", "on"), configMap("emptied", "on"), configMap("late", "on"))
	e.Patch("ConfigMap/emptied", "k9s", `{"data":null}`)
	e.Patch("ConfigMap/late", "some-operator", `{"data":{"added":"by an unlisted manager"}}`)
	e.Declare("shop.yaml", configMap("doomed", "on"), configMap("emptied", "on"), configMap("late", "next"), configMap("never", "on"),
		"apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: typo}\nsecretz: []\n")
	e.Apply("helm", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: typo}\n")
	e.Create("kubectl-create", configMap("old", "by hand"))
	e.Apply("argocd-controller", configMap("deployed", "on"))
	e.Apply("argocd-controller", configMap("old-edit", "on"))
	e.Patch("ConfigMap/old-edit", "k9s", `{"data":{"more":"by hand"}}`)
	// Linux gives its boot time in whole seconds, so a process's start time may read up to a second early.
	written := time.Now()
	harness.EventuallyEqual(t, "the writes are old", true, func() bool { return time.Since(written) > time.Second })

	return startWithWebhook(t, e, e.Namespace,
		"manifests", "--helm-releases="+e.Namespace+"/shop", "--scan="+e.Namespace, "--baseline=baseline.yaml", "--metric-users")
}

// startWithWebhook returns once the API server tells the daemon of the writes in a namespace.
func startWithWebhook(t *testing.T, e *harness.Env, namespace string, args ...string) *harness.Daemon {
	credentials, err := observer.WriteCredentials(e.Dir + "/webhook")
	must(t, err)
	address := e.Address()
	d := e.Daemon(e.Reader, append(credentials.Flags(address), args...)...)
	webhook, err := e.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().
		Create(t.Context(), credentials.Configuration(address, namespace), metav1.CreateOptions{})
	must(t, err)
	t.Cleanup(func() { e.Kubectl("delete", "validatingwebhookconfiguration", webhook.Name) })
	harness.Eventually(t, func() error {
		must(t, observer.Probe(t.Context(), e.Client, namespace))
		if n, _ := d.Metric("driftd_admission_reviews_total", "result=ignored"); n == 0 {
			return fmt.Errorf("the API server does not call the webhook")
		}
		return nil
	})
	return d
}

// startRepairing may patch ConfigMaps, one of which it has fought over, but not Services.
func startRepairing(t *testing.T) *harness.Daemon {
	e := harness.New(t)
	e.Deploy("shop.yaml", service, configMap("flags", "on"))
	id := e.Identity(
		rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps", "events"}, Verbs: []string{"create", "patch"}})
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Namespace: e.Namespace, Verb: "patch", Resource: "configmaps"}, true)
	d := e.Daemon(id, "manifests", "--remediate=edits", "--grace=0s")
	e.Patch("Service/web", "rancher", targetPortEdit)
	// The other writer goes on for as long as the test, since the suspension lifts for each new attempt.
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			_, _ = e.Client.CoreV1().ConfigMaps(e.Namespace).Patch(t.Context(), "flags", "application/merge-patch+json",
				[]byte(`{"data":{"value":"off"}}`), metav1.PatchOptions{FieldManager: "k9s"}) // a failure shows as an alert that does not fire
			time.Sleep(200 * time.Millisecond)
		}
	}()
	return d
}

// startMisconfigured may not use the Lease, has a broken file and an unknown kind, and may export no series for them.
func startMisconfigured(t *testing.T) *harness.Daemon {
	e := harness.New(t)
	e.Declare("widget.yaml", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n")
	e.Declare("broken.yaml", "kind: ConfigMap\nmetadata: {name: [never closed\n")
	return e.Daemon(e.Reader, "manifests", "--leader-elect", "--metric-max-objects=0")
}

// startUnheard has a receiver that refuses, a damaged history, and a release whose upgrade has failed.
func startUnheard(t *testing.T) *harness.Daemon {
	e := harness.New(t)
	e.Release(harness.Helm, service)
	e.Write("chart/templates/invalid.yaml", configMap("Not_A_Name", "on"))
	e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Helm, "upgrade", "shop", "./chart")).Exits(1)
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	e.Write("receiver", receiver.URL)
	e.Write("data/history.db", strings.Repeat("not a database\n", 1000))
	d := e.Daemon(e.Reader, "--helm-releases="+e.Namespace+"/shop", "--notify=webhook=receiver", "--notify-after=0s", "--data-dir=data")
	e.Patch("Service/web", "rancher", targetPortEdit)
	return d
}

func startWithWrongFolder(t *testing.T) *harness.Daemon {
	e := harness.New(t)
	for i := range 21 {
		e.Apply("helm", configMap(fmt.Sprint("config-", i), "production"))
		file := e.Declare(fmt.Sprintf("staging-%d.yaml", i), configMap(fmt.Sprint("config-", i), "staging"))
		// Only files that are newer than the release are deployed, and managedFields has whole seconds.
		if err := os.Chtimes(file, time.Time{}, time.Now().Add(time.Minute)); err != nil {
			t.Fatal(err)
		}
	}
	return e.Daemon(e.Admin, "manifests", "--remediate=all", "--grace=0s")
}

// startFailingGitSync serves the counter of git-sync v4, with one more error at each scrape.
func startFailingGitSync(t *testing.T) (address string) {
	var failures atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = fmt.Fprintf(w, "git_sync_count_total{status=\"success\"} 1\ngit_sync_count_total{status=\"error\"} %d\n", failures.Add(1))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
