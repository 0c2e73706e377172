package gitops_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestABuildThatWaitsLeavesNothingInSync(t *testing.T) {
	e := newEnv(t)
	e.Write("apps/web.yaml", configMap("web", "host: example.com"))
	e.Apply(flux, configMap("web", "host: example.com"))
	e.Apply(flux, configMap("settings", "domain: example.com"))
	deployKustomization(e, "prune: true")
	p, release := proxy.Start(t, e.Admin.Config()), make(chan struct{})
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Query().Get("fieldSelector"), "=settings") {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		next.ServeHTTP(w, r)
	})
	d := e.Daemon(p.Identity(e.Reader), "manifests", "--gitops")
	d.WaitState("ConfigMap/web", report.InSync)

	deployKustomization(e, "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}")
	if o := d.WaitState("ConfigMap/web", report.Unknown); o.Reason != "VerdictOverdue" {
		t.Errorf("got the reason %s", o.Reason)
	}
	if o := harness.Find(d.Report(), "Kustomization/apps"); o.State != report.InSync {
		t.Errorf("an object of another source is %s", o.State)
	}
	close(release)
	d.WaitState("ConfigMap/web", report.InSync)
}
