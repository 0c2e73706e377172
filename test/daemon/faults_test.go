package daemon_test

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func refuse(code int, reason metav1.StatusReason) proxy.Hook {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		proxy.Refuse(w, code, reason, "injected")
	}
}

// hang answers with headers, and then says nothing until the client gives up or release is closed.
func hang(release <-chan struct{}) proxy.Hook {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.(http.Flusher).Flush()
		select {
		case <-r.Context().Done():
		case <-release:
		}
		panic(http.ErrAbortHandler)
	}
}

// rewind starts a watch at the beginning of time. The history of a kind that
// was defined later does not reach back there, so the real server says 410.
func rewind(w http.ResponseWriter, r *http.Request, next http.Handler) {
	query := r.URL.Query()
	query.Set("resourceVersion", "1")
	r.URL.RawQuery = query.Encode()
	next.ServeHTTP(w, r)
}

func app(t *testing.T, e *harness.Env) *harness.Env {
	t.Helper()
	e.Deploy("app.yaml", service, configMap("settings", "colour: blue"))
	return e
}

// blindThenSeeing requires the ConfigMap to be unknown for a reason, and an edit made meanwhile to show once mended.
func blindThenSeeing(t *testing.T, e *harness.Env, d *harness.Daemon, reason string, service report.State, mend func()) {
	t.Helper()
	d.WaitStates(states{"Service/web": service, "ConfigMap/settings": report.Unknown})
	waitReasons(t, d, reason)
	d.WaitMetric(0, "driftd_watch_healthy", "kind=ConfigMap")
	d.Page("/healthz")
	d.Page("/readyz")
	paint(e, "settings", "red")
	mend()
	d.WaitStates(states{"Service/web": report.InSync, "ConfigMap/settings": report.Drifted})
	d.WaitMetric(1, "driftd_watch_healthy", "kind=ConfigMap")
	waitReasons(t, d)
}

func TestServerErrors(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, d := proxied(t, e, e.Reader)
	p.Set(only("configmaps", refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError)))
	blindThenSeeing(t, e, d, "ServerError", report.InSync, func() { p.Set(nil) })
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, d := proxied(t, e, e.Reader)
	var mu sync.Mutex
	var times []time.Time
	p.Set(only("configmaps", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		mu.Lock()
		times = append(times, time.Now())
		mu.Unlock()
		w.Header().Set("Retry-After", "3")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	}))
	blindThenSeeing(t, e, d, "Throttled", report.InSync, func() {
		harness.EventuallyEqual(t, "a second try", true, func() bool { mu.Lock(); defer mu.Unlock(); return len(times) > 1 })
		p.Set(nil)
	})
	mu.Lock()
	defer mu.Unlock()
	if pause := times[1].Sub(times[0]); pause < 3*time.Second {
		t.Errorf("asked again after %s", pause)
	}
}

func TestAWatchThatHangs(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, d := proxied(t, e, e.Reader)
	release := make(chan struct{})
	p.Set(only("configmaps", hang(release)))
	blindThenSeeing(t, e, d, "Unreachable", report.InSync, func() {
		d.Says("has hung")
		p.Set(nil)
		close(release)
	})
}

func TestAccessRevokedAndGrantedAgain(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	id := e.Identity(harness.Read("", "services"))
	revoke := e.Grant(id, e.Namespace, harness.Read("", "configmaps"))
	_, d := proxied(t, e, id)
	revoke()
	blindThenSeeing(t, e, d, "Forbidden", report.InSync, func() { e.Grant(id, e.Namespace, harness.Read("", "configmaps")) })
}

func TestATokenFileRotates(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	old, id := e.Reader.Token, e.Reader.WithToken("")
	id.TokenFile = e.Write("token", old)
	p, d := proxied(t, e, id)
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.Header.Get("Authorization"), old) {
			r.Header.Set("Authorization", "Bearer expired")
		}
		next.ServeHTTP(w, r)
	})
	blindThenSeeing(t, e, d, "Unauthorized", report.Unknown, func() { e.Write("token", e.Identity(harness.Read("*", "*")).Token) })
}

func TestBriefFaultsDoNotFlap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault proxy.Hook
		lists int
	}{
		"history compacted": {rewind, 2},
		"one 500":           {refuse(http.StatusInternalServerError, metav1.StatusReasonInternalError), 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			e.Apply("helm", widgetCRD(e, "v1 true teeth: {type: integer}"))
			applyWhenServed(t, e, widget(e, "teeth: 12"))
			e.Declare("gear.yaml", widget(e, "teeth: 12"))
			p, d := proxied(t, e, e.Reader, "--watch-renewal=10m", "--watch-grace=1m")
			e.Patch("Widget."+e.Namespace+".example/gear", "k9s", "spec: {teeth: 13}") // a watch that has had an event is resumed rather than distrusted
			d.WaitState("Widget/gear", report.Drifted)

			var struck atomic.Bool
			edited := make(chan struct{})
			p.Set(only("widgets", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				<-edited
				if struck.Swap(true) {
					next.ServeHTTP(w, r)
				} else {
					c.fault(w, r, next)
				}
			}))
			p.Cut()
			e.Patch("Widget."+e.Namespace+".example/gear", "k9s", "spec: {teeth: 12}")
			close(edited)
			d.WaitState("Widget/gear", report.InSync)
			equal(t, "lists", c.lists, count(p.Requests(), listsOf("widgets")))
			if d.Stop(); strings.Contains(d.Stderr(), "level=ERROR") {
				t.Errorf("the fault was reported:\n%s", d.Stderr())
			}
		})
	}
}

func TestNothingIsRepairedFromAStaleCache(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, d := proxied(t, e, e.Admin, "--remediate=edits", "--grace=0s")
	release := make(chan struct{})
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/services") {
			hang(release)(w, r, next)
		}
		next.ServeHTTP(w, r)
	})
	d.WaitState("Service/web", report.Unknown)
	e.Patch("Service/web", "rancher", `{"spec":{"ports":[{"port":80,"targetPort":8081}]}}`)
	paint(e, "settings", "red")
	d.WaitMetric(1, "driftd_remediations_total", "kind=ConfigMap", "result=repaired")
	equal(t, "requests for the unknown object", 0, count(p.Requests(), func(r proxy.Request) bool { return strings.HasSuffix(r.Path, "/services/web") }))
	p.Set(nil)
	close(release)
	d.WaitMetric(1, "driftd_remediations_total", "kind=Service", "result=repaired")
}

func TestTheAPIServerIsKilled(t *testing.T) {
	t.Parallel()
	e := app(t, harness.NewIsolated(t, controlplane.Options{}))
	d := e.Daemon(e.Reader, "manifests", "--watch-grace=1s")
	e.Cluster.KillAPIServer()
	late := e.Daemon(e.Reader, "manifests") // one that starts during the outage
	for _, d := range []*harness.Daemon{d, late} {
		d.WaitStates(states{"Service/web": report.Unknown, "ConfigMap/settings": report.Unknown})
		waitReasons(t, d, "Unreachable")
		d.Page("/healthz")
	}
	if err := e.Cluster.StartAPIServer(context.Background()); err != nil {
		t.Fatal(err)
	}
	paint(e, "settings", "red")
	for _, d := range []*harness.Daemon{d, late} {
		d.WaitStates(states{"Service/web": report.InSync, "ConfigMap/settings": report.Drifted})
		waitReasons(t, d)
	}
}

func TestAnIdentityConfinedToSomeNamespaces(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	id, want := e.Identity(), states{}
	for i := range 5 {
		namespace := e.NewNamespace()
		e.Create("helm", configMapIn(namespace, "settings"))
		e.Declare(namespace+".yaml", configMapIn(namespace, "settings"))
		if want[namespace+"/ConfigMap/settings"] = report.Unknown; i > 0 {
			want[namespace+"/ConfigMap/settings"] = report.InSync
			e.Grant(id, namespace, harness.Read("", "configmaps"))
		}
	}
	r := e.Driftd(id, "check", "manifests", "-o", "json").Exits(2).Report()
	equal(t, "check's states", want, harness.States(r))
	equal(t, "check's reasons", []string{"Forbidden"}, reasons(r))
	e.Daemon(id, "manifests").WaitStates(want)
}

func TestTheLifeOfACustomResourceDefinition(t *testing.T) {
	t.Parallel()
	for _, access := range []string{"watching definitions", "confined"} {
		t.Run(access, func(t *testing.T) {
			t.Parallel()
			e := app(t, harness.New(t))
			id := e.Reader
			if access == "confined" {
				id = e.Identity()
				e.Grant(id, e.Namespace, harness.Read("*", "*"))
			}
			const teeth = "teeth: {type: integer}"
			e.Declare("gear.yaml", widget(e, "teeth: 12"))
			d := e.Daemon(id, "manifests")
			unknown := func(reason string) {
				t.Helper()
				d.WaitStates(states{"Widget/gear": report.Unknown, "Service/web": report.InSync, "ConfigMap/settings": report.InSync})
				waitReasons(t, d, reason)
			}
			inSync := func() {
				t.Helper()
				d.WaitState("Widget/gear", report.InSync)
				waitReasons(t, d)
			}
			unknown("UnknownKind")
			e.Apply("helm", widgetCRD(e, "v1 true "+teeth))
			applyWhenServed(t, e, widget(e, "teeth: 12"))
			inSync()

			t.Log("the schema gains a field, with a default that no event announces")
			e.Declare("gear.yaml", widget(e, "teeth: 12, metal: brass"))
			waitReasons(t, d, "UnknownField")
			e.Apply("helm", widgetCRD(e, "v1 true "+teeth+", metal: {type: string, default: brass}"))
			inSync()

			t.Log("the declared version is withdrawn")
			e.Apply("helm", widgetCRD(e, "v1 false "+teeth, "v2 true "+teeth))
			unknown("VersionNotServed")
			d.Says(e.Namespace + ".example/v2")

			t.Log("the definition is deleted and made again")
			e.Declare("gear.yaml", widget(e, "teeth: 12"))
			e.Kubectl("delete", "crd", "widgets."+e.Namespace+".example")
			unknown("UnknownKind")
			e.Apply("helm", widgetCRD(e, "v1 true "+teeth))
			d.WaitState("Widget/gear", report.Missing)
			applyWhenServed(t, e, widget(e, "teeth: 12"))
			inSync()
		})
	}
}
