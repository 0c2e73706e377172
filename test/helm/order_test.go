package helm_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

// gate holds back the events of some watches while it is locked.
type gate struct{ sync.RWMutex }

type gatedResponse struct {
	http.ResponseWriter
	gate *gate
}

func (r gatedResponse) Write(data []byte) (int, error) {
	r.gate.RLock()
	defer r.gate.RUnlock()
	return r.ResponseWriter.Write(data)
}

func (r gatedResponse) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// Records and objects come by separate watches, so either may be late by any
// number of Helm's writes. Each case holds one back from some write on, until the last.
func TestAnyOrderOfEvents(t *testing.T) {
	t.Parallel()
	v1 := []string{configMap("changed", "key: one"), configMap("shrunk", "key: one, more: one"), configMap("dropped", "key: one")}
	v2 := []string{configMap("changed", "key: two"), configMap("shrunk", "key: one"), configMap("added", "key: two")}
	for _, mode := range []string{"edits", "all"} {
		for _, late := range []string{"records", "objects"} {
			for _, from := range []int{0, 1, 2, 3} {
				t.Run(fmt.Sprintf("%s, %s late from step %d", mode, late, from), func(t *testing.T) {
					t.Parallel()
					e := harness.New(t)
					install(t, e, e.Namespace, "shop", v1...)
					install(t, e, e.Namespace, "other", canary)

					var held gate
					p := proxy.Start(t, e.Admin.Config())
					p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
						ofRecords := strings.Contains(r.URL.Query().Get("labelSelector"), "owner=helm")
						if r.URL.Query().Has("watch") && ofRecords == (late == "records") {
							w = gatedResponse{w, &held}
						}
						next.ServeHTTP(w, r)
					})
					d := e.Daemon(p.Identity(e.Admin), releasesIn(e.Namespace), "--remediate="+mode, "--grace=0s")

					record := func(number int, status string, documents []string) {
						store(t, e, revision(e.Namespace, "shop", number, status, documents...).Secret())
					}
					release := sync.OnceFunc(held.Unlock)
					for i, step := range []func(){
						func() { record(2, "pending-upgrade", v2) },
						func() { upgradeObjects(t, e, v2[2]) },
						func() { record(1, "superseded", v1) },
						func() { record(2, "deployed", v2) },
					} {
						if i == from {
							held.Lock()
							defer release()
						}
						step()
					}
					if late == "objects" {
						waitRevision(t, e, d, "shop", 2)
					} else if from <= 1 {
						// The daemon has the objects' events once it asks whether its records are current, or knows better.
						harness.Eventually(t, func() error { return noticed(d, p) })
					}
					release()

					d.WaitStates(states{
						"ConfigMap/changed": report.InSync, "ConfigMap/shrunk": report.InSync,
						"ConfigMap/added": report.InSync, "ConfigMap/canary": report.InSync,
					})
					waitRevision(t, e, d, "shop", 2)
					if log := d.Stderr(); strings.Contains(log, "cause=edit") {
						t.Errorf("a release was called an edit:\n%s", log)
					}
					repairCanary(t, e)
					if value(e, "ConfigMap/changed", "key") != "two" || value(e, "ConfigMap/shrunk", "more") != "" || e.Exists("ConfigMap/dropped") {
						t.Errorf("the release was undone:\n%s", d.Stderr())
					}
				})
			}
		}
	}
}

// upgradeObjects writes as Helm 3 does, by update, which leaves no trace of a removal.
func upgradeObjects(t *testing.T, e *harness.Env, added string) {
	t.Helper()
	e.Create("helm", added)
	for name, key := range map[string]string{"changed": "two", "shrunk": "one"} {
		_, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Update(t.Context(),
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"key": key}}, metav1.UpdateOptions{FieldManager: "helm"})
		must(t, err)
	}
	e.Delete("ConfigMap/dropped")
}

func noticed(d *harness.Daemon, p *proxy.Proxy) error {
	for _, r := range p.Requests() {
		if strings.Contains(r.Query.Get("labelSelector"), "name=shop") {
			return nil
		}
	}
	if o := harness.Find(d.Report(), "ConfigMap/dropped"); o == nil || o.State != report.InSync {
		return nil
	}
	return fmt.Errorf("the daemon has not seen the upgrade: %v", harness.States(d.Report()))
}

func TestAnEditWaitsForAFailedUpgradeToBeMended(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	install(t, e, e.Namespace, "shop", configMap("half", "key: one, more: one"), configMap("edited", "key: one"))
	install(t, e, e.Namespace, "other", canary)
	d := e.Daemon(e.Admin, releasesIn(e.Namespace), "--remediate=edits", "--grace=0s")
	next := []string{configMap("half", "key: two"), configMap("edited", "key: one")}
	store(t, e, revision(e.Namespace, "shop", 2, "failed", next...).Secret())
	e.Patch("ConfigMap/half", "helm", `{"data":{"key":"two","more":null}}`)
	e.Patch("ConfigMap/edited", "kubectl-edit", `{"data":{"key":"by-hand"}}`)
	waitLeft(t, d, "ConfigMap/edited", "revision")
	if o := d.WaitState("ConfigMap/half", report.Drifted); o.Cause != report.Release {
		t.Errorf("the cause is %q: %v", o.Cause, harness.Fields(o))
	}
	repairCanary(t, e)
	if value(e, "ConfigMap/half", "key") != "two" || value(e, "ConfigMap/half", "more") != "" {
		t.Error("the failed upgrade was undone")
	}
	store(t, e, revision(e.Namespace, "shop", 3, "deployed", next...).Secret())
	d.WaitState("ConfigMap/edited", report.InSync)
}
