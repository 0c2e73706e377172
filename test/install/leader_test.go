package install

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestFailover(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", service)
	id := leastIdentity(t, e, "--remediate", "--leader-elect")
	replica := func(leads float64) (*harness.Daemon, *proxy.Proxy) {
		p := proxy.Start(t, e.Admin.Config())
		d := e.Daemon(p.Identity(id), "manifests", "--remediate=edits", "--grace=0s", "--leader-elect", "--leader-elect-lease-duration=6s")
		d.WaitMetric(leads, "driftd_leader")
		return d, p
	}
	writes := func(p *proxy.Proxy) int {
		return len(slices.DeleteFunc(slices.Clone(p.Requests()), func(r proxy.Request) bool {
			return r.Method != http.MethodPatch || !strings.Contains(r.Path, "/services/")
		}))
	}
	first, firstProxy := replica(1)
	second, secondProxy := replica(0)

	// Both detect, and only the leader writes.
	e.Patch("Service/web", "rancher", wrongPort)
	first.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	second.WaitMetric(1, "driftd_drift_events_total", "manager=rancher")
	if n := writes(secondProxy); n > 0 {
		t.Errorf("the follower wrote %d times", n)
	}

	// A leader that cannot renew stops writing, though it still sees and reaches everything else.
	firstProxy.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/leases") {
			http.Error(w, "unavailable", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
	first.WaitMetric(0, "driftd_leader")
	before := writes(firstProxy)
	e.Patch("Service/web", "k9s", wrongPort)
	second.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	first.WaitMetric(1, "driftd_drift_events_total", "manager=k9s")
	if n := writes(firstProxy) - before; n > 0 {
		t.Errorf("the former leader wrote %d times", n)
	}

	// It leads again when the other is killed, and repairs what was edited in between.
	firstProxy.Set(nil)
	second.Kill()
	e.Patch("Service/web", "rancher", wrongPort)
	waitRepaired(t, e)
	first.WaitMetric(1, "driftd_leader")

	first.Stop()
	if holder := e.Kubectl("get", "lease", "driftd", "--output=jsonpath={.spec.holderIdentity}"); holder != "" {
		t.Errorf("after SIGTERM the Lease is still held by %s", holder)
	}
}

func TestRefusedLeaseIsReported(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", service)
	home := e.NewNamespace()
	d := e.Daemon(e.Reader, "manifests", "--leader-elect", "--driftd-namespace", home)
	d.WaitMetric(1, "driftd_errors", "reason=LeaseRefused")
	d.WaitMetric(0, "driftd_leader")
	d.WaitState("Service/web", report.InSync)
	if errs := d.Report().Errors; len(errs) != 1 || !strings.Contains(errs[0].Message, `cannot create resource "leases"`) ||
		!strings.Contains(errs[0].Message, home+"/driftd") {
		t.Errorf("errors: %v", errs)
	}

	e.Driftd(e.Reader, "run", "manifests", "--listen="+e.Address(), "--status-listen="+e.Address(),
		"--leader-elect", "--leader-elect-lease-duration=2500ms").Exits(2).Says("whole seconds")
}
