package daemon_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestNamesThatNoObjectCanHave(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("good.yaml", service)
	e.Declare("nowhere.yaml", configMapIn("no-such-namespace", "lost"))
	e.Declare("slash.yaml", configMap("a/b", ""))
	e.Declare("space.yaml", strings.Replace(deployment("web:1"), "{name: web}", "{name: web, namespace: team/shop}", 1))
	for _, r := range []*report.Report{e.Check(), e.Daemon(e.Reader, "manifests").Report()} {
		equal(t, "states", states{
			"Service/web": report.InSync, "ConfigMap/lost": report.Missing, "ConfigMap/a/b": report.Unknown, "Deployment/web": report.Unknown,
		}, harness.States(r))
		equal(t, "reasons", []string{"ManifestInvalid"}, reasons(r))
	}
}

func TestAnErrorFollowsItsManifest(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("settings", ""))
	typo := configMap("settings", "") + "dtaa: {a: b}\n"
	e.Declare("app.yaml", typo)
	d := e.Daemon(e.Reader, "manifests")
	waitErrors := func(want ...string) {
		t.Helper()
		harness.EventuallyEqual(t, "errors", want, func() (all []string) {
			for _, err := range d.Report().Errors {
				all = append(all, err.Reason+" "+err.Source)
			}
			return all
		})
	}
	waitErrors("UnknownField app.yaml:5")
	e.Declare("app.yaml", "# One line more.\n"+typo)
	waitErrors("UnknownField app.yaml:6")
	e.Declare("rival.yaml", configMap("settings", "a: b"))
	waitErrors("DuplicateObject rival.yaml:1")
}

func TestASetIsReadEvenIfNothingIsDeclared(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("app.yaml", service)
	e.Driftd(e.Admin, "apply", "manifests", "--set=shop").Exits(0)
	e.Declare("app.yaml", "# Nothing is left.\n")
	if r := e.Check("--set=shop"); harness.Find(r, "Service/web") == nil {
		t.Errorf("the set's member is not in the report: %+v", r)
	}
}

// The definition's events come while its group is of no interest yet, and after discovery has been read.
func TestAKindThatIsDefinedJustAsItIsDeclared(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p := proxy.Start(t, e.Admin.Config())
	d := e.Daemon(p.Identity(e.Reader), "manifests")
	harness.EventuallyEqual(t, "watches of definitions", 2, func() int {
		return count(p.Requests(), watchesOf("customresourcedefinitions")) + count(p.Requests(), watchesOf("apiservices"))
	})
	held, release := make(chan struct{}), make(chan struct{})
	var once sync.Once
	p.Set(only("openapi", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		once.Do(func() { close(held) })
		select {
		case <-release:
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	e.Declare("gear.yaml", widget(e, "teeth: 12"))
	<-held
	e.Apply("helm", strings.Replace(widgetCRD(e, "v1 true teeth: {type: integer}"), "Namespaced", "Cluster", 1))
	applyWhenServed(t, e, widget(e, "teeth: 12"))
	close(release)
	equal(t, "its namespace", "", d.WaitState("Widget/gear", report.InSync).Namespace)
}

// An API server that has just started refuses everyone, until it has read its roles.
func TestDefinitionsAreWatchedAgainAfterARefusal(t *testing.T) {
	t.Parallel()
	e := app(t, harness.New(t))
	p, _ := proxied(t, e, e.Reader)
	const definitions = "customresourcedefinitions"
	harness.EventuallyEqual(t, "a renewal", true, func() bool { return count(p.Requests(), watchesOf(definitions)) > 1 })
	lists := count(p.Requests(), listsOf(definitions))
	p.Set(only(definitions, refuse(http.StatusForbidden, metav1.StatusReasonForbidden)))
	harness.EventuallyEqual(t, "another try", true, func() bool { return count(p.Requests(), listsOf(definitions)) > lists })
}

func TestANamespaceDeclaredDuringAnOutageIsUnknownAtOnce(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	for _, namespace := range []string{"a", "b", "c", "d"} {
		e.Declare(namespace+".yaml", configMapIn(namespace, "settings"))
	}
	p, d := proxied(t, e, e.Reader)
	p.Set(only("configmaps", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", "600")
		http.Error(w, "Too many requests, please try again later.", http.StatusTooManyRequests)
	}))
	d.WaitMetric(4, "driftd_objects", "state=unknown")
	for i, namespace := range []string{"e", "f", "g"} {
		e.Declare(namespace+".yaml", configMapIn(namespace, "settings"))
		d.WaitMetric(float64(5+i), "driftd_objects", "state=unknown")
	}
}

func TestOneWatchServesAllNamespacesAgainAfterARefusal(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	for _, namespace := range []string{"a", "b", "c", "d"} {
		e.Declare(namespace+".yaml", configMapIn(namespace, "settings"))
	}
	p, d := proxied(t, e, e.Reader)
	p.Set(only("configmaps", refuse(http.StatusForbidden, metav1.StatusReasonForbidden)))
	d.WaitMetric(4, "driftd_objects", "state=unknown")
	before := len(p.Requests())
	p.Set(nil)
	harness.EventuallyEqual(t, "a watch of the whole cluster", true, func() bool {
		return count(p.Requests()[before:], watchesOf("v1/configmaps")) > 0
	})
	d.WaitMetric(4, "driftd_objects", "state=missing")
}
