package metrics

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/version"
)

type fixture struct {
	*Metrics
	tb     testing.TB
	report *report.Report
}

func newFixture(tb testing.TB, options Options, objects ...*report.Object) *fixture {
	tb.Helper()
	m, err := New(options)
	if err != nil {
		tb.Fatal(err)
	}
	return &fixture{m, tb, &report.Report{Objects: objects}}
}

// scrape acts as the Prometheus at an address, or as curl if that is empty.
func (f *fixture) scrape(address string) string {
	request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	if address != "" {
		request.RemoteAddr = address + ":1234"
		request.Header.Set("X-Prometheus-Scrape-Timeout-Seconds", "10")
	}
	var logged strings.Builder
	f.Handler(func() *report.Report { return f.report }, func() bool { return false }, slog.New(slog.NewTextHandler(&logged, nil))).ServeHTTP(response, request)
	if response.Code != http.StatusOK || logged.Len() > 0 {
		f.tb.Fatalf("status %d, log %q", response.Code, logged.String())
	}
	return response.Body.String()
}

func (f *fixture) expect(exposition string, lines ...string) {
	f.tb.Helper()
	for _, line := range lines {
		if !strings.Contains(exposition, "\n"+line+"\n") {
			name, _, _ := strings.Cut(strings.Fields(line)[0], "{")
			f.tb.Errorf("no line %s among\n%s", line, strings.Join(series(exposition, name), "\n"))
		}
	}
}

func series(exposition, name string) []string {
	return regexp.MustCompile(`(?m)^`+name+`[{ ].*$`).FindAllString(exposition, -1)
}

func drifted(namespace, name string, cause report.Cause, managers ...string) *report.Object {
	o := &report.Object{APIVersion: "v1", Kind: "Service", Namespace: namespace, Name: name, State: report.Drifted, Cause: cause, Since: time.Unix(1000, 0)}
	for i, manager := range managers {
		o.Fields = append(o.Fields, report.Field{Path: fmt.Sprint(".f", i), Change: "modified", Manager: manager, Cause: cause, Live: []byte(`"hunter2"`)})
	}
	return o
}

func edit(o *report.Object) *history.Event {
	e := &history.Event{Type: history.Opened, APIVersion: o.APIVersion, Kind: o.Kind, State: o.State}
	for _, f := range o.Fields {
		e.Fields = append(e.Fields, history.Field{Path: f.Path, Author: report.Author{Manager: f.Manager}})
	}
	return e
}

func TestExposition(t *testing.T) {
	web := drifted("shop", "web", report.Edit, "rancher", "rancher")
	web.Labels = map[string]string{"example.com/Team": "checkout"}
	web.Remediation = &report.Remediation{Suspended: "fight"}
	f := newFixture(t, Options{Limits: DefaultLimits(), Labels: []string{"example.com/Team"}, Build: version.Info{Version: "1.2", Commit: "abc", GoVersion: "go1"}},
		&report.Object{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: "view", State: report.InSync}, web)
	f.report.Revision, f.report.LoadedAt = "c0ffee", time.Unix(500, 0)
	f.report.Watches = []report.Watch{{Kind: "Service", Healthy: true}, {Kind: "Secret"}}
	f.report.Errors = []report.Error{{Reason: "Forbidden", Source: "a:1", Object: "Secret a"}, {Reason: "InvalidYAML", Source: "b:1"}}
	f.Count(edit(web))
	f.Observe(report.Change{Latency: time.Millisecond})
	f.Count(&history.Event{Type: history.Opened, Kind: "Service", State: report.Missing, Found: true})
	f.Count(&history.Event{Type: history.Changed, Kind: "Service", State: report.Missing})
	f.Count(&history.Event{Type: history.Closed, Kind: "Service", State: report.Missing})
	f.ObserveRepair(report.Repair{Object: web, Result: "repaired"})
	f.SetLeader(false)

	got := f.scrape("")
	f.expect(got,
		`driftd_objects{group="",kind="Service",namespace="shop",state="drifted"} 1`,
		`driftd_objects{group="",kind="Service",namespace="shop",state="in_sync"} 0`,
		`driftd_objects{group="rbac.authorization.k8s.io",kind="ClusterRole",namespace="",state="in_sync"} 1`,
		`driftd_object_out_of_sync{application="",cause="edit",group="",kind="Service",label_example_com_team="checkout",name="web",namespace="shop",state="drifted"} 1`,
		`driftd_object_out_of_sync_since_timestamp_seconds{application="",group="",kind="Service",label_example_com_team="checkout",name="web",namespace="shop"} 1000`,
		`driftd_field_drift{application="",change="modified",group="",kind="Service",label_example_com_team="checkout",manager="rancher",name="web",namespace="shop",path=".f1"} 1`,
		`driftd_remediation_suspended{application="",group="",kind="Service",label_example_com_team="checkout",name="web",namespace="shop",reason="fight"} 1`,
		`driftd_drift_events_total{group="",kind="Service",manager="rancher"} 1`,
		`driftd_drift_events_total{group="",kind="Service",manager=""} 1`,
		`driftd_remediations_total{group="",kind="Service",result="repaired"} 1`,
		`driftd_errors{reason="Forbidden"} 1`, `driftd_manifest_load_errors 1`,
		`driftd_watch_healthy{group="",kind="Secret"} 0`, `driftd_watch_healthy{group="",kind="Service"} 1`,
		`driftd_build_info{commit="abc",goversion="go1",version="1.2"} 1`, `driftd_leader 0`, `driftd_ready 0`,
		`driftd_manifest_revision_info{revision="c0ffee"} 1`, `driftd_manifest_last_load_timestamp_seconds 500`,
		`driftd_verdict_latency_seconds_count 1`, `driftd_series_cut{metric="driftd_field_drift"} 0`,
	)
	if strings.Contains(got, "hunter2") {
		t.Error("a field's value is exposed")
	}
	if problems, err := promlint.New(strings.NewReader(got)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", problems, err)
	}

	f.report = &report.Report{}
	if left := regexp.MustCompile(`.*(name="web"|namespace=|reason=|c0ffee).*`).FindAllString(f.scrape(""), -1); left != nil {
		t.Errorf("series outlive the report: %q", left)
	}
}

func TestAReleaseIsToldFromAnEditOfTheSameObject(t *testing.T) {
	both := drifted("shop", "both", report.Edit, "rancher", "helm")
	both.Fields[1].Cause = report.Release
	f := newFixture(t, Options{Limits: DefaultLimits()}, both, drifted("shop", "released", report.Release, "helm"))
	want := []string{`driftd_field_in_release{application="",group="",kind="Service",name="both",namespace="shop",path=".f1"} 1`}
	if got := series(f.scrape(""), fieldInRelease.name); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCapsKeepEditsAndExactCounts(t *testing.T) {
	f := newFixture(t, Options{Limits: Limits{Objects: 3, Fields: 4, Managers: 2, Namespaces: 2}})
	for i := range 10 {
		f.report.Objects = append(f.report.Objects, drifted(fmt.Sprint("ns", i), "released", report.Release, "helm", "helm"))
	}
	f.report.Objects = append(f.report.Objects, drifted("x", "wide", report.Edit, "k9s", "k9s", "k9s", "k9s", "k9s"), drifted("y", "last", report.Edit, "rancher"))
	got := f.scrape("")
	f.expect(got,
		`driftd_field_drift{application="",change="modified",group="",kind="Service",manager="rancher",name="last",namespace="y",path=".f0"} 1`,
		`driftd_field_drift{application="",change="modified",group="",kind="Service",manager="(other)",name="released",namespace="ns0",path=".f0"} 1`,
		`driftd_objects{group="",kind="Service",namespace="(other)",state="drifted"} 10`,
		`driftd_series_cut{metric="driftd_objects"} 50`,
		`driftd_series_cut{metric="driftd_object_out_of_sync"} 9`,
		`driftd_series_cut{metric="driftd_field_drift"} 23`,
	)
	for name, want := range map[string]int{outOfSync.name: 3, outOfSyncSince.name: 3, fieldDrift.name: 4, objects.name: 15} {
		if n := len(series(got, name)); n != want {
			t.Errorf("%s has %d series, want %d", name, n, want)
		}
	}
}

func TestEachScraperSeesACounterStartAtZero(t *testing.T) {
	f := newFixture(t, Options{Limits: DefaultLimits()})
	web := drifted("shop", "web", report.Edit, "rancher")
	f.Count(edit(web))
	f.counters.addEvent(web.ID(), "k9s", time.Now().Add(-maxZeroLife))
	const name = `driftd_drift_events_total{group="",kind="Service",manager=`
	for range 2 { // two may share an address
		f.expect(f.scrape("10.0.0.1"), name+`"rancher"} 0`, name+`"k9s"} 1`)
	}
	f.expect(f.scrape(""), name+`"rancher"} 1`)
}

func TestIdleManagersMakeRoom(t *testing.T) {
	f := newFixture(t, Options{Limits: Limits{Managers: 1}})
	web := drifted("shop", "web", report.Edit, "rancher")
	f.counters.addEvent(web.ID(), "one-off", time.Now().Add(-2*idleLife))
	f.Count(edit(web))
	f.expect(f.scrape(""), `driftd_drift_events_total{group="",kind="Service",manager="(other)"} 1`, `driftd_drift_events_folded_total 1`)
	f.Count(edit(web))
	got := f.scrape("")
	f.expect(got, `driftd_drift_events_total{group="",kind="Service",manager="rancher"} 1`)
	if strings.Contains(got, "one-off") {
		t.Error("an idle series lives on")
	}
}

func TestOddTextCannotSpoilAScrape(t *testing.T) {
	o := drifted("shop", "web", report.Edit, "\xff\x1b\n\"", "a", "a")
	long := strings.Repeat("é", 5000)
	o.Fields[1].Path, o.Fields[2].Path = long+"1", long+"2"
	f := newFixture(t, Options{Limits: DefaultLimits()}, o, o)
	f.Count(edit(o))
	lines := series(f.scrape(""), fieldDrift.name)
	if all := strings.Join(lines, ""); len(lines) != 3 || len(all) > 1500 || strings.Contains(all, "\x1b") {
		t.Errorf("got %q", lines)
	}
}

func TestBadLabelKeys(t *testing.T) {
	for want, keys := range map[string][]string{"not a label key": {"a b"}, "both become label_a_b": {"a.b", "a-b"}} {
		if _, err := New(Options{Labels: keys}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", keys, err, want)
		}
	}
}

// client-go's hooks can be set only once in a process, however often the tests run.
var instrumented *fixture

func TestQueueMetrics(t *testing.T) {
	if instrumented == nil {
		instrumented = newFixture(t, Options{})
		instrumented.InstrumentClientGo()
	}
	instrumented.tb = t
	queue := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[int]{Name: "q"})
	defer queue.ShutDown()
	queue.Add(1)
	instrumented.expect(instrumented.scrape(""), `workqueue_depth{name="q"} 1`)
	queue.Get()
}

func fleet(size int) []*report.Object {
	all := make([]*report.Object, size)
	for i := range all {
		all[i] = drifted(fmt.Sprintf("team-%05d", i/100), fmt.Sprintf("service-%06d", i), report.Edit, "rancher", "k9s", fmt.Sprint("bot-", i))
	}
	return all
}

func TestScrapeSizeDoesNotFollowTheFleet(t *testing.T) {
	lines := func(size int) int {
		f := newFixture(t, Options{Limits: Limits{Objects: 50, Fields: 100, Managers: 5, Namespaces: 5}}, fleet(size)...)
		for _, o := range f.report.Objects {
			f.Count(edit(o))
		}
		return strings.Count(f.scrape(""), "\ndriftd_")
	}
	if small, large := lines(1000), lines(10_000); small != large {
		t.Errorf("%d series for 1,000 objects and %d for 10,000", small, large)
	}
}

func BenchmarkScrapeAllDrifted(b *testing.B) {
	for _, size := range []int{1000, 10_000, 100_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			f, exposition := newFixture(b, Options{Limits: DefaultLimits()}, fleet(size)...), ""
			b.ReportAllocs()
			for b.Loop() {
				exposition = f.scrape("")
			}
			b.ReportMetric(float64(len(exposition)), "bytes/scrape")
			b.ReportMetric(float64(strings.Count(exposition, "\ndriftd_")), "series")
		})
	}
}
