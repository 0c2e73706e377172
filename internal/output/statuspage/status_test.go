package statuspage

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
)

func options(r *report.Report) Options {
	ready, log := make(chan struct{}), slog.New(slog.DiscardHandler)
	close(ready)
	return Options{Report: func() *report.Report { return r }, Ready: ready, History: history.Open(history.Options{Log: log}), Loopback: true, Log: log}
}

// recordRepair records an edit and its repair, and returns the IDs of their events.
func recordRepair(o Options, edited *report.Object) (ids []string) {
	clean := &report.Object{APIVersion: edited.APIVersion, Kind: edited.Kind, Namespace: edited.Namespace, Name: edited.Name, State: report.InSync}
	recorder := history.NewRecorder(o.History, "", func(e *history.Event) { ids = append(ids, e.ID) })
	recorder.Observe(report.Change{Before: clean, After: edited, New: edited.Fields})
	recorder.ObserveRepair(report.Repair{Object: edited, Result: "repaired", Paths: []string{edited.Fields[0].Path}})
	recorder.Observe(report.Change{Before: edited, After: clean})
	return ids
}

func send(o Options, request *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	Handler(o).ServeHTTP(response, request)
	return response
}

func request(target string) *http.Request {
	return httptest.NewRequest(http.MethodGet, "http://localhost:8081"+target, nil)
}

func get(t testing.TB, o Options, target string) string {
	t.Helper()
	response := send(o, request(target))
	if response.Code != http.StatusOK {
		t.Fatalf("GET %s: %d %s", target, response.Code, response.Body)
	}
	return response.Body.String()
}

func rows(page string) string {
	var names []string
	page = strings.ReplaceAll(page, "<wbr>", "")
	for _, match := range regexp.MustCompile(`<a id="row-[^>]*>([^<]*)`).FindAllStringSubmatch(page, -1) {
		names = append(names, match[1])
	}
	return strings.Join(names, " ")
}

func quote(s string) json.RawMessage {
	raw, _ := json.Marshal(s)
	return raw
}

func shop() *report.Report {
	return &report.Report{Version: report.Version, Objects: []*report.Object{
		{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: "system:view", State: report.InSync},
		{APIVersion: "v1", Kind: "Secret", Namespace: "db", Name: "login", State: report.Unknown, Reason: "Forbidden", Message: "cannot list secrets"},
		{APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "cart", State: report.Missing, Cause: report.Release, Source: "basket.yaml:1"},
		{
			APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "web", State: report.Drifted, Cause: report.Edit, Source: "web.yaml:7",
			Fields:      []report.Field{{Path: ".spec.targetPort", Change: "modified", Desired: []byte("8080"), Live: []byte("8081"), Manager: "rancher", Time: time.Unix(0, 0)}},
			Remediation: &report.Remediation{Suspended: "paused", Message: "load test", Until: time.Unix(9, 0), Left: []report.Left{{Reason: "a deployer owns it"}}},
		},
	}}
}

func TestFilters(t *testing.T) {
	for query, want := range map[string]string{
		"":                          "web cart login system:view",
		"state=missing":             "cart",
		"namespace=(cluster)":       "system:view",
		"kind=Service":              "web cart",
		"q=RANCHER+targetport":      "web",
		"q=shop/cart":               "cart",
		"q=service/web":             "web",
		"q=shop/services/cart":      "cart",
		"q=svc/web":                 "web",
		"q=services":                "web cart",
		"q=svc":                     "web cart",
		"q=Service/shop/web":        "web",
		"q=Service/db/web":          "",
		"q=clusterroles//system":    "system:view",
		"q=secret/web":              "",
		"q=paused":                  "web",
		"q=basket":                  "cart",
		"q=rancher&kind=Secret":     "",
		"page=99999999999999999999": "web cart login system:view",
		"page=-1&state=nonsense":    "",
	} {
		if got := rows(get(t, options(shop()), "/?"+query)); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestDetail(t *testing.T) {
	for query, wants := range map[string][]string{
		"":                        {"<mark>8080</mark>", "<mark>8081</mark>", "<b>rancher</b>", "web.yaml:7", "1970-01-01T00:00:00Z", "on hold:", "load test", `<span class="badge">paused`, "a deployer owns it"},
		"object=Secret/db/login":  {"cannot list secrets"},
		"object=Secret/db/nobody": {"not in the report"},
		"object=ClusterRole.rbac.authorization.k8s.io//system:view": {"matches its manifest"},
	} {
		page := get(t, options(shop()), "/?"+query)
		for _, want := range wants {
			if !strings.Contains(page, want) {
				t.Errorf("%q: the page lacks %q", query, want)
			}
		}
	}
}

func TestARepairedEditCanStillBeExplained(t *testing.T) {
	r := shop()
	o, edited := options(r), r.Objects[3]
	r.Objects[3] = &report.Object{APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "web", State: report.InSync}
	for _, id := range recordRepair(o, edited) {
		if page := get(t, o, "/?object=Service/shop/web&event="+id); !regexp.MustCompile(`(?s)repaired.*rancher.*<mark>8081`).MatchString(page) {
			t.Errorf("got\n%s", page)
		}
	}
	for query, want := range map[string]string{
		"": "web web", "rancher": "web web", "repaired": "web", "cart": "", "svc/web": "web web", "&since=1h": "web web", "&until=1h": "",
	} {
		if got := rows(get(t, o, "/?view=history&q="+query)); got != want {
			t.Errorf("history of %q: got %q, want %q", query, got, want)
		}
	}
}

func TestHistorySaysWhatWasDone(t *testing.T) {
	for state, want := range map[report.State]string{report.Drifted: "edited", report.Missing: "deleted", report.Undeclared: "made"} {
		o, changed := options(shop()), shop().Objects[3]
		changed.State, changed.User = state, "ada"
		history.NewRecorder(o.History, "", func(*history.Event) {}).Observe(report.Change{After: changed, New: changed.Fields})
		if page := get(t, o, "/?view=history"); !regexp.MustCompile(want + `\s+by <b>ada`).MatchString(page) {
			t.Errorf("%s: want %q in\n%s", state, want, page)
		}
	}
}

func TestARepairIsFoundOnlyByTheAuthorThatItUndid(t *testing.T) {
	o := options(shop())
	for _, user := range []string{"alice", "bob"} {
		edited := shop().Objects[3]
		edited.Fields[0].User = user
		recordRepair(o, edited)
	}
	for _, user := range []string{"alice", "bob"} {
		if got := rows(get(t, o, "/?view=history&q=repaired+"+user)); got != "web" {
			t.Errorf("%s: got %q, want one repair", user, got)
		}
	}
	if page := get(t, o, "/?object=Service/shop/web&event=99"); !strings.Contains(page, "no longer holds") {
		t.Errorf("an event that is gone gives\n%s", page)
	}
}

func TestAnObjectInSyncIsDescribedTruly(t *testing.T) {
	const matches = "matches its manifest."
	for name, c := range map[string]struct {
		tolerated []report.Tolerated
		errors    []report.Error
		state     report.ApplicationState
		want      string
	}{
		"equal":                  {want: matches},
		"another object's error": {errors: []report.Error{{Source: "web.yaml:30", Object: "Job shop/j"}}, want: matches},
		"another application's":  {errors: []report.Error{{Source: "web.yaml:9", Application: "flux:a/c"}}, want: matches},
		"ignored and deleted":    {tolerated: []report.Tolerated{{Change: "removed", Reason: "ignored"}}, want: "not in the cluster"},
		"an ignored field":       {tolerated: []report.Tolerated{{Path: ".data.a", Change: "removed"}}, want: "differs from its manifest"},
		"its file is broken":     {errors: []report.Error{{Source: "web.yaml:9", Message: "bad"}}, want: "does not load now"},
		"a base may be broken":   {errors: []report.Error{{Source: "kustomization.yaml"}}, want: "last version of its manifest that loaded"},
		"its record is damaged":  {state: report.Failed, want: "does not load now"},
	} {
		page := get(t, options(&report.Report{
			Objects: []*report.Object{{Kind: "ConfigMap", Name: "web", Source: "web.yaml:1", Application: "helm:a/b", State: report.InSync, Tolerated: c.tolerated}},
			Errors:  c.errors, Applications: []report.Application{{Name: "helm:a/b", State: c.state, Reason: "damaged"}},
		}), "/")
		if !strings.Contains(page, c.want) || c.want != matches && strings.Contains(page, matches) || !strings.Contains(page, "<b>1</b> object<") {
			t.Errorf("%s: want %q in\n%s", name, c.want, page)
		}
	}
}

func TestClusterTextStaysText(t *testing.T) {
	const raw = "\"'><script>alert(1)</script>\u202e"
	fields := []report.Field{{Path: raw, Manager: raw, User: raw, Source: raw, Hint: raw, Desired: quote(raw + "\n" + raw), Live: quote(raw)}}
	object := &report.Object{
		APIVersion: raw, Kind: raw, Namespace: raw, Name: raw, Source: raw, Application: raw, User: raw, Manager: raw, State: report.Drifted, Fields: fields,
		Tolerated:   []report.Tolerated{{Path: raw, Manager: raw, Reason: raw, Rule: raw}},
		Remediation: &report.Remediation{Message: raw, Left: []report.Left{{Path: raw, Reason: raw}}},
	}
	o := options(&report.Report{
		Objects: []*report.Object{object}, Revision: raw, Notes: []string{raw}, UnusedRules: []string{raw},
		Applications: []report.Application{{Name: raw, State: report.Failed, Revision: raw, Reason: raw}},
		Coverage:     &report.Coverage{Unlisted: []string{raw}}, Baseline: &report.Baseline{Stale: []string{raw}},
		Errors: []report.Error{{Reason: raw, Message: raw, Source: raw, Object: raw}}, Skipped: []report.Skipped{{Source: raw, Object: raw, Reason: raw}},
	})
	o.Answers = func(*report.Report, *report.Object) []hint.Hint { return []hint.Hint{{Verb: "undo it", Command: raw}} }
	recorder := history.NewRecorder(o.History, "", func(*history.Event) {})
	recorder.Observe(report.Change{After: object, New: fields})
	recorder.ObserveRepair(report.Repair{Object: object, Message: raw, Paths: []string{raw}})
	for _, target := range []string{"/", "/?view=history", "/?view=applications", `/?q="><script>&object=<script>/a/b&state="><script>`} {
		page := get(t, o, target)
		shown := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))
		if strings.Contains(page, "<script>") || strings.Contains(shown, "\u202e") || !strings.Contains(shown, `<script>alert(1)</script>\u202e`) {
			t.Errorf("%s gives\n%s", target, page)
		}
	}
}

func TestHostCheck(t *testing.T) {
	for host, local := range map[string]bool{
		"localhost": true, "LOCALHOST.:9": true, "127.0.0.1:8081": true, "[::1]:8081": true, "[::1]": true,
		"example.com": false, "localhost.example.com:8081": false, "127.0.0.1.example.com": false, "10.0.0.1:8081": false, "": false,
	} {
		for _, target := range []string{"/", "/api/v1/report", "/debug/pprof/"} {
			for _, loopback := range []bool{true, false} {
				o, r := options(shop()), request(target)
				o.Loopback, o.Pprof, r.Host = loopback, true, host
				want := http.StatusOK
				if loopback && !local {
					want = http.StatusForbidden
				}
				if got := send(o, r).Code; got != want {
					t.Errorf("Host %q, %s, loopback %t: got %d, want %d", host, target, loopback, got, want)
				}
			}
		}
	}
}

func TestRoutes(t *testing.T) {
	o := options(shop())
	page := send(o, request("/"))
	if got := page.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none'") {
		t.Errorf("Content-Security-Policy: %q", got)
	}
	poll, post := request("/"), request("/api/v1/report")
	poll.Header.Set("If-None-Match", page.Header().Get("ETag"))
	post.Method = http.MethodPost
	for r, want := range map[*http.Request]int{
		poll: http.StatusNotModified, post: http.StatusMethodNotAllowed, request("/assets/page.js"): http.StatusOK,
		request("/debug/pprof/"): http.StatusNotFound, request("/assets/nothing"): http.StatusNotFound,
	} {
		if got := send(o, r).Code; got != want {
			t.Errorf("%s %s: got %d, want %d", r.Method, r.URL, got, want)
		}
	}
	var got report.Report
	if err := json.Unmarshal([]byte(get(t, o, "/api/v1/report")), &got); err != nil || len(got.Objects) != 4 {
		t.Errorf("the report is %v, %v", got, err)
	}
}

func TestAPartialReportIsNeverServed(t *testing.T) {
	o := options(&report.Report{})
	o.Ready = nil
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := send(o, request("/api/v1/report").WithContext(ctx)).Code; got != http.StatusServiceUnavailable {
		t.Errorf("got %d", got)
	}
	if !strings.Contains(get(t, o, "/"), "Starting") {
		t.Error("the page does not say that it is partial")
	}
}

func fleet(size int) *report.Report {
	r := &report.Report{}
	for i := range size {
		o := *shop().Objects[3]
		o.Namespace, o.Name = fmt.Sprintf("team-%05d", i/10), fmt.Sprintf("web-%06d", i)
		r.Objects = append(r.Objects, &o)
		r.Errors = append(r.Errors, report.Error{Message: o.Name})
	}
	return r
}

func TestALargeFleetMakesASmallPage(t *testing.T) {
	r := fleet(20_001)
	r.Objects[20_000].Fields[0].Live = quote(strings.Repeat("line\n", 100_000))
	for target, want := range map[string]string{"/?page=2": "web-000050 web-000051", "/?page=401": "web-020000"} {
		page := get(t, options(r), target)
		if got := rows(page); !strings.HasPrefix(got, want) || strings.Count(got, "web") > pageSize || len(page) > 100<<10 {
			t.Errorf("%s: %d bytes, with %s", target, len(page), got)
		}
	}
}

func BenchmarkPage(b *testing.B) {
	o := options(fleet(100_000))
	for name, target := range map[string]string{"first": "/", "search": "/?q=rancher+web-09"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				get(b, o, target)
			}
		})
	}
}

func TestPagesAreRenderedOneAtATime(t *testing.T) {
	o := options(nil)
	var rendering atomic.Int32
	o.Report = func() *report.Report {
		defer rendering.Add(-1)
		if rendering.Add(1) > 1 {
			t.Error("two pages are in the making")
		}
		for range 100 {
			runtime.Gosched()
		}
		return &report.Report{}
	}
	handler := Handler(o)
	var clients sync.WaitGroup
	for range 10 {
		clients.Go(func() { handler.ServeHTTP(httptest.NewRecorder(), request("/")) })
	}
	clients.Wait()
}
