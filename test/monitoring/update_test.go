package monitoring

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/output/history"
	statuspage "github.com/driftd/driftd/internal/output/statuspage"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/harness"
)

// site serves the status page for reports that a test makes up, behind a proxy with a path prefix.
type site struct {
	url     string
	report  atomic.Pointer[report.Report]
	history *history.Recorder
	// starting makes it answer as a driftd that is not ready.
	starting atomic.Bool
}

func startSite(t *testing.T, delay time.Duration, r *report.Report) *site {
	log, ready := slog.New(slog.DiscardHandler), make(chan struct{})
	close(ready)
	store := history.Open(history.Options{Log: log})
	s := &site{history: history.NewRecorder(store, "", func(*history.Event) {})}
	s.report.Store(r)
	commands := hint.Commands{
		UndoLine: []string{"driftd", "undo", "manifests"}, AdoptLine: []string{"driftd", "adopt", "manifests"},
		AcceptLine: []string{"driftd", "accept", "manifests"}, CanUndo: func(object.ID) bool { return true },
	}
	options := statuspage.Options{Report: s.report.Load, History: store, Answers: commands.For, Log: log}
	starting := statuspage.Handler(options)
	options.Ready = ready
	started := statuspage.Handler(options)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.starting.Load() {
			starting.ServeHTTP(w, r)
		} else {
			started.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(origin.Close)
	target, err := url.Parse(origin.URL)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	proxy := httptest.NewServer(http.StripPrefix("/tools/driftd", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		forward.ServeHTTP(w, r)
	})))
	t.Cleanup(proxy.Close)
	s.url = proxy.URL + "/tools/driftd/"
	return s
}

// put publishes a report in which these objects come first, in place of any of the same name.
func (s *site) put(objects ...*report.Object) {
	r := *s.report.Load()
	r.Objects = append(objects, slices.DeleteFunc(slices.Clone(r.Objects), func(old *report.Object) bool {
		return slices.ContainsFunc(objects, func(o *report.Object) bool { return o.Name == old.Name })
	})...)
	s.report.Store(&r)
}

func (s *site) remove(name string) {
	r := *s.report.Load()
	r.Objects = slices.DeleteFunc(slices.Clone(r.Objects), func(o *report.Object) bool { return o.Name == name })
	s.report.Store(&r)
}

func inSync(kind, namespace, name string) *report.Object {
	return &report.Object{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name, Source: name + ".yaml:1", State: report.InSync}
}

func edited(name string, live int) *report.Object {
	o := inSync("Service", "shop", name)
	o.State, o.Cause = report.Drifted, report.Edit
	o.Fields = []report.Field{{Path: ".spec.port", Change: "modified", Desired: []byte("80"), Live: fmt.Append(nil, live), Manager: "k9s", User: "alice"}}
	return o
}

func TestUpdatesBehindASlowProxyDisturbNothing(t *testing.T) {
	t.Parallel()
	r := &report.Report{Objects: []*report.Object{edited("web", 81)}}
	for i := range 60 {
		r.Objects = append(r.Objects, inSync("ConfigMap", "shop", fmt.Sprintf("config-%02d", i)))
		r.Errors = append(r.Errors, report.Error{Reason: "Forbidden", Message: fmt.Sprint("error ", i)})
	}
	s, b := startSite(t, 600*time.Millisecond, r), startBrowser(t, harness.New(t))
	b.open(s.url)
	b.eval(`(window.pauses = [], window.setTimeout = (original => (f, ms, ...rest) => (pauses.push(ms), original(f, ms, ...rest)))(setTimeout))`)

	t.Log("The details, the selection, the focus and the scroll stay, while the object and the list change.")
	b.click(".rule summary")
	b.focus(".rule [data-copy]")
	b.eval(`getSelection().selectAllChildren(document.querySelector(".field h4"))`)
	b.eval(`document.querySelector(".errors ul").scrollTop = 100`)
	s.put(edited("api", 90), edited("web", 82))
	b.shows("#list tbody tr:nth-child(-n+2) a", "api|web")
	b.shows("#title, .field td", "Service shop/web|80|82")
	b.hasFocus(".rule [data-copy]")
	b.wait(`getSelection() + " " + document.querySelector(".errors ul").scrollTop`, ".spec.port 100")

	t.Log("A slow answer does not make it ask less often.")
	b.wait(`Math.max(...pauses)`, "2000")

	t.Log("Selected text does not hold back the news that the object has gone.")
	b.focus("#list tbody a")
	b.eval(`getSelection().selectAllChildren(document.querySelector(".field td"))`)
	gone := inSync("Service", "shop", "web")
	gone.State, gone.Cause, gone.User = report.Missing, report.Edit, "bob"
	s.put(gone)
	b.shows("#verdict", "Declared, but not in the cluster. bob deleted it.")
	b.hasFocus("#list tbody tr:nth-child(2) a")

	t.Log("The keyboard pages, reaches the details in one step, and comes back.")
	b.focus("#next")
	b.press("Enter")
	b.shows(".pager span", "51–62 of 62")
	b.hasFocus("#next")
	b.press("Tab")
	b.hasFocus("#skip")
	b.press("Enter")
	b.hasFocus("#title")
	b.press("Escape")
	b.hasFocus("#list tbody tr:first-child a")
	b.wait(`location.pathname`, "/tools/driftd/")
}

func TestBrowsing(t *testing.T) {
	t.Parallel()
	web, flags := edited("web", 81), inSync("ConfigMap", "shop", "flags")
	flags.Application, flags.Tolerated = "helm:shop/flags", []report.Tolerated{{Path: ".data.debug", Change: "added", Reason: "until Monday", Accepted: true}}
	byHand := &report.Object{APIVersion: "v1", Kind: "Secret", Namespace: "ops", Name: "debug", State: report.Undeclared, Manager: "kubectl-create", User: "carol"}
	touched := &report.Object{
		APIVersion: "v1", Kind: "Service", Namespace: "ops", Name: "dns", State: report.Edited,
		Fields: []report.Field{{Path: ".spec.type", Change: "edited", Manager: "k9s"}},
	}
	s, b := startSite(t, 0, &report.Report{
		Objects: []*report.Object{web, byHand, touched, flags},
		Applications: []report.Application{
			{Name: "helm:shop/flags", State: report.Covered, Objects: 1}, {Name: "argocd:argocd/redis", State: report.Uncovered, Reason: "another repository", Flag: "--repo"},
		},
		Coverage: &report.Coverage{Declared: 2, Deployed: 30, ByHand: 1, Other: 4, Unlisted: []string{"Widget.example.com"}},
		Baseline: &report.Baseline{Accepted: 1},
	}), startBrowser(t, harness.New(t))
	b.open(s.url)

	t.Log("It names the user, and has commands to copy.")
	b.shows(".field p b", "alice (k9s)")
	b.wait(`[...document.querySelectorAll("#answers pre")].map(e => e.innerText.split(" ")[1])`, "undo,adopt,accept")
	b.click("#answers [data-copy]")
	b.wait(`navigator.clipboard.readText()`, b.eval(`document.querySelector("#answers pre").innerText`))

	t.Log("It says what is not covered, and browses by application.")
	b.shows("#coverage span:first-child, #unlisted summary", "2 applications, 1 not covered.|The scan could not list 1 kind")
	b.click("#coverage a")
	b.shows(rowNames+", #list td small", "argocd:argocd/redis|another repository|--repo would cover it.|helm:shop/flags")
	b.click("#list tbody tr:last-child a")
	b.shows(rowNames, "flags")
	b.click("h1 a")
	b.wait(rowCount, "4")

	t.Log("It shows accepted drift and the scan's findings.")
	b.click("#state-accepted")
	b.shows("#tolerated small", "until Monday")
	b.click("#state-undeclared")
	b.shows("#verdict", "No manifest declares it. It was made by carol (kubectl-create).")
	b.click("#state-edited")
	b.shows(".field h4, .field td", ".spec.type")
	b.click("#state-all")
	b.wait(rowCount, "4")

	t.Log("Back undoes one choice.")
	b.choose("#namespace", "shop")
	b.shows(rowNames, "web|flags")
	b.choose("#kind", "Service")
	b.shows(rowNames, "web")
	b.eval(`history.back()`)
	b.shows(rowNames, "web|flags")
	b.wait(`[...document.querySelectorAll("#namespace, #kind")].map(e => e.value)`, "shop,")

	t.Log("So it does before the choice is answered, when the server then has nothing new to send.")
	b.wait(`new Promise(resolve => {
		const kind = document.querySelector("#kind");
		addEventListener("popstate", () => resolve("kind=" + kind.value), {once: true});
		kind.value = "Service";
		kind.dispatchEvent(new Event("input", {bubbles: true}));
		history.back();
	})`, "kind=")
	b.shows(rowNames, "web|flags")

	t.Log("The first of many repaired edits can be opened.")
	clean := inSync("Service", "shop", "web")
	for i := range 6 {
		o := edited("web", 9000+i)
		s.history.Observe(report.Change{Before: clean, After: o, New: o.Fields})
		s.history.ObserveRepair(report.Repair{Object: o, Result: "repaired"})
		s.history.Observe(report.Change{Before: o, After: clean})
	}
	b.click("#view-history")
	b.wait(rowCount, "12")
	b.click("#list tbody tr:last-child a")
	b.shows("#events td", "80|9000")
	b.hasFocus("#events [aria-current]")

	t.Log("So can its repair.")
	b.click("#list tbody tr:nth-last-child(2) a")
	b.shows("#events th, #events td", "Edited|Restored|9000|80")

	t.Log("A phone shows the results of a search, and the details only when asked.")
	b.resize(390, 800)
	b.click("#view-objects")
	b.shows(rowNames, "web|flags")
	b.click(rowNames)
	b.visible(".detail")
	b.search("configmap/flags")
	b.shows(rowNames, "flags")
	b.visible("#list")
	b.wait(`document.documentElement.scrollWidth <= innerWidth`, "true")
}
