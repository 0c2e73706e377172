package argocdapi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/test/argocd"
)

func optionsFor(address string) Options {
	token := func() (string, error) { return argocd.Token + "\n", nil }
	return Options{Server: Server{Address: address, Token: token}, Destinations: []string{"prod"}}
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

// newServer has the Application shop, which deploys the ConfigMap one at version 1, and two at version 2.
func newServer(t *testing.T) *argocd.Server {
	t.Parallel()
	s := argocd.Start()
	t.Cleanup(s.Stop)
	s.Render("shop", "1", configMap("one"))
	s.Render("shop", "2", configMap("two"))
	s.Put("shop", argocd.Spec("shop"), argocd.Synced(0, "1"))
	return s
}

func load(t *testing.T, o Options) *source.Snapshot {
	t.Helper()
	o.Once = true
	s, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := source.Load(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

// describe gives one line for each error and each application.
func describe(s *source.Snapshot) string {
	var lines []string
	for _, err := range s.Errors {
		lines = append(lines, err.Reason+": "+err.Err.Error())
	}
	for _, a := range s.Applications {
		words := []string{strings.TrimPrefix(a.Name, "argocd:argocd/") + "@" + a.Manifests.Revision}
		add := func(label, text string) {
			if text != "" {
				words = append(words, label+text)
			}
		}
		for _, o := range a.Manifests.Objects {
			add("", o.Name)
		}
		for _, skipped := range a.Manifests.Skipped {
			add("-", skipped.Object.Name)
		}
		for _, id := range a.Policy.Unpruned {
			add("unpruned=", id.Name)
		}
		if a.Policy.Upcoming != nil {
			add("upcoming=", a.Policy.Upcoming.Revision)
		}
		for _, err := range a.Manifests.Errors {
			add("error=", err.Reason)
		}
		add("uncovered=", a.Uncovered)
		if a.Policy.ReadOnly != "" {
			add("", "(read only)")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

// running is a Source that follows a server.
type running struct {
	t      *testing.T
	latest atomic.Pointer[source.Snapshot]
}

func follow(t *testing.T, server *argocd.Server) *running {
	s, err := New(optionsFor(server.URL))
	if err != nil {
		t.Fatal(err)
	}
	r := &running{t: t}
	r.latest.Store(&source.Snapshot{})
	ctx, cancel := context.WithCancel(t.Context())
	var done sync.WaitGroup
	done.Go(func() { s.Run(ctx, r.latest.Store) })
	t.Cleanup(func() { cancel(); done.Wait() })
	r.until("streams", "1", func() string { return fmt.Sprint(server.Streams()) })
	return r
}

func (r *running) until(what, want string, probe func() string) {
	r.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for got := probe(); got != want; got = probe() {
		if time.Now().After(deadline) {
			r.t.Fatalf("%s: got %q, want %q", what, got, want)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// shows waits for a snapshot, and returns its first application.
func (r *running) shows(want string) *source.Application {
	r.t.Helper()
	var s *source.Snapshot
	r.until("the snapshot", want, func() string {
		s = r.latest.Load()
		return describe(s)
	})
	return append(s.Applications[:len(s.Applications):len(s.Applications)], nil)[0]
}

func operation(phase, version, more string) string {
	return fmt.Sprintf(`operationState: {phase: %s, operation: {sync: {revision: %q, %s}}}`, phase, version, more)
}

const (
	selective     = "resources: [{kind: ConfigMap, name: two}]"
	changedSource = `destination: {name: prod, namespace: shop}, source: {repoURL: "https://charts.example", chart: shop, helm: {values: "a: 1"}}`
	sourceChanged = "uncovered=its source has changed since the last sync, and Argo CD renders only the present one (read only)"
)

func TestWhatIsKnownOfAnApplicationAtTheStart(t *testing.T) {
	spec, one := argocd.Spec("shop"), argocd.History(0, "1")
	applied := func(namespace string) string {
		return one + ", operationState: {phase: Succeeded, syncResult: {resources: [{kind: ConfigMap, name: one, namespace: " + namespace + "}]}}"
	}
	for name, c := range map[string]struct{ spec, status, want string }{
		"a newer revision was only compared": {spec, one + `, sync: {status: OutOfSync, revision: "2"}`, "shop@1 one"},
		"never synced":                       {spec, "", "shop@ uncovered=Argo CD has not synced it yet (read only)"},
		"restored with no history":           {spec, `sync: {status: Synced, revision: "2"}`, "shop@2 two"},
		"a sync is running":                  {spec, one + ", " + operation("Running", "2", ""), "shop@1 one upcoming=2 (read only)"},
		"a dry run is running":               {spec, one + ", " + operation("Running", "2", "dryRun: true"), "shop@1 one"},
		"the same revision failed":           {spec, one + ", " + operation("Failed", "1", ""), "shop@1 one (read only)"},
		"the same revision in part":          {spec, one + ", " + operation("Succeeded", "1", selective), "shop@1 one"},
		"a newer revision failed": {
			spec, one + ", " + operation("Failed", "2", ""), "shop@ uncovered=a failed sync may have deployed a part of 2 (read only)",
		},
		"a newer revision in part": {
			spec, one + ", " + operation("Succeeded", "2", selective), "shop@ uncovered=a selective sync has deployed a part of 2 (read only)",
		},
		"local files": {
			spec, one + ", " + operation("Succeeded", "1", `manifests: ["{}"]`), "shop@ uncovered=it was last synced from local files (read only)",
		},
		"the source has changed": {changedSource, one, "shop@ " + sourceChanged},
		"the namespace has changed": {
			spec, applied("old"), "shop@ uncovered=its destination has changed since the last sync, which was to the namespace old (read only)",
		},
		"the namespace is the same": {spec, applied("shop"), "shop@1 one"},
		"an object is not listed":   {spec, one + ", resources: [{kind: Service, name: web}]", "shop@1 -one"},
		"the revision is gone":      {spec, argocd.History(0, "3"), "shop@ error=ServerError (read only)"},
		"only what the deployed revision lacks is left over": {spec, one + `, resources: [
  {kind: ConfigMap, namespace: shop, name: one, status: OutOfSync, requiresPruning: true},
  {kind: ConfigMap, namespace: shop, name: old, status: OutOfSync, requiresPruning: true},
  {kind: Job, namespace: shop, name: hook, hook: true, requiresPruning: true}]`, "shop@1 one unpruned=old"},
		"a managed namespace": {
			spec + ", syncPolicy: {syncOptions: [CreateNamespace=true], managedNamespaceMetadata: {labels: {a: b}}}", one, "shop@1 one shop",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.Put("shop", c.spec, c.status)
			if got := describe(load(t, optionsFor(s.URL))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSeveralSourcesAreAskedForByPosition(t *testing.T) {
	s := newServer(t)
	const sources = `sources: [{repoURL: a, chart: shop}, {repoURL: b, ref: values}]`
	hook := func(kind, name, more string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {helm.sh/hook: pre-install, %s}}}`, kind, name, more)
	}
	s.Render("shop", "1,abc", configMap("web"), configMap("web"), `{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {a: "++++++++"}}`,
		hook("ConfigMap", "lasts", ""), hook("ConfigMap", "goes", "helm.sh/hook-delete-policy: hook-succeeded"), hook("Pod", "runs", ""))
	s.Put("shop", "destination: {name: prod}, "+sources, `history: [{revisions: ["1", abc], source: {repoURL: ""}, `+sources+`}]`)
	s.Put("other", "destination: {name: staging}, "+sources, "")

	snapshot := load(t, optionsFor(s.URL))
	if got, want := describe(snapshot), "shop@1,abc web db lasts -goes -runs"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	if s.Requests("shop/manifests?appNamespace=argocd&revisions=1&revisions=abc&sourcePositions=1&sourcePositions=2") != 1 {
		t.Error("the sources were not asked for by position")
	}
	shop := snapshot.Applications[0]
	if got := fmt.Sprint(shop.Policy.Opaque[shop.Manifests.Objects[1]]); got != "[[data a]]" {
		t.Errorf("the Secret's opaque fields: %s", got)
	}
	if got := fmt.Sprint(snapshot.Notes); !strings.Contains(got, "1, for staging") {
		t.Errorf("the notes: %s", got)
	}
}

func TestAHookIsNotMissedWhileASyncMakesItAgain(t *testing.T) {
	s := newServer(t)
	s.Render("shop", "1", configMap("one"), configMap("hook, annotations: {argocd.argoproj.io/hook: PreSync}"))
	r := follow(t, s)
	r.shows("shop@1 one hook")
	s.Put("shop", argocd.Spec("shop"), argocd.History(0, "1")+", "+operation("Running", "1", ""))
	r.shows("shop@1 one -hook (read only)")
	s.Put("shop", argocd.Spec("shop"), argocd.Synced(1, "1"))
	r.shows("shop@1 one hook")
}

func TestAnObjectThatAnotherApplicationHasSyncedGivesWay(t *testing.T) {
	s := newServer(t)
	const shared = `, conditions: [{type: SharedResourceWarning, message: "ConfigMap/one is part of applications argocd/shop and base"}]`
	s.Put("shop", argocd.Spec("shop"), argocd.Synced(0, "1")+shared)
	if shop := load(t, optionsFor(s.URL)).Applications[0]; !shop.Policy.Secondary.Has(shop.Manifests.Objects[0]) {
		t.Error("its declaration is not secondary")
	}
}

func TestEachSyncCostsOneRequest(t *testing.T) {
	s := newServer(t)
	spec, r := argocd.Spec("shop"), follow(t, s)
	first := r.shows("shop@1 one")

	s.Put("shop", spec, argocd.Synced(0, "1")+`, reconciledAt: "2026-01-05T09:30:00Z"`)
	s.Put("marker", spec, "")
	r.shows("marker@ uncovered=Argo CD has not synced it yet (read only)\nshop@1 one")
	if r.latest.Load().Applications[1] != first {
		t.Error("a refresh made a new application")
	}
	s.Delete("marker")

	s.Put("shop", spec, argocd.History(0, "1")+", "+operation("Running", "2", ""))
	r.shows("shop@1 one upcoming=2 (read only)")
	if current, err := first.Policy.Current(t.Context()); current || err != nil {
		t.Errorf("the policy from before the sync: current is %v, %v", current, err)
	}
	s.Put("shop", spec, argocd.Synced(1, "2")+", "+operation("Succeeded", "2", ""))
	if current, err := r.shows("shop@2 two").Policy.Current(t.Context()); !current || err != nil {
		t.Errorf("the policy from after the sync: current is %v, %v", current, err)
	}
	if got := s.Requests("/manifests"); got != 2 {
		t.Errorf("%d requests for two syncs", got)
	}
}

func TestAnswersAreKeptForWhatArgoCDCannotRenderAgain(t *testing.T) {
	s := newServer(t)
	spec, one, r := argocd.Spec("shop"), argocd.History(0, "1"), follow(t, s)
	r.shows("shop@1 one")
	s.Put("shop", spec, one+", "+operation("Failed", "2", ""))
	r.shows("shop@1 one upcoming=2 (read only)")
	s.Put("shop", spec, argocd.Synced(1, "1"))
	r.shows("shop@1 one")

	s.Render("shop", "1", configMap("changed"))
	s.Put("shop", changedSource, `history: [{id: 2, revision: "1", `+strings.SplitN(changedSource, "}, ", 2)[1]+`}]`)
	r.shows("shop@1 changed")
	s.Put("shop", changedSource, argocd.History(3, "1")) // a rollback
	r.shows("shop@1 one")
	s.Put("shop", changedSource, argocd.History(4, "0"))
	r.shows("shop@ " + sourceChanged)
}

// compared is the status of a comparison that was made at that minute, after a sync that ended at minute 1.
func compared(status, version string, minute int) string {
	return fmt.Sprintf(`, sync: {status: %s, revision: %q}, reconciledAt: "2026-01-05T09:0%d:00Z"`, status, version, minute)
}

func ended(phase, version string) string {
	return ", " + operation(phase+`, finishedAt: "2026-01-05T09:01:00Z"`, version, "")
}

func TestARevisionThatNeedsNoSyncCountsAsDeployed(t *testing.T) {
	spec, one := argocd.Spec("shop"), argocd.History(0, "1")
	for name, c := range map[string]struct{ spec, status, want string }{
		"a hotfix was committed":           {spec, ended("Succeeded", "1") + compared("Synced", "2", 2), "shop@2 two"},
		"a refused commit was reverted":    {spec, ended("Failed", "0") + compared("Synced", "2", 2), "shop@2 two"},
		"only a last hook failed":          {spec, ended("Failed", "2") + compared("Synced", "2", 2), "shop@2 two (read only)"},
		"a new source gives the same":      {changedSource, compared("Synced", "1", 2), "shop@1 one"},
		"a rollback is not compared yet":   {spec, ended("Succeeded", "1") + compared("Synced", "2", 1), "shop@1 one"},
		"a commit is waiting to be synced": {spec, ended("Succeeded", "1") + compared("OutOfSync", "2", 2), "shop@1 one"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.Put("shop", c.spec, one+c.status)
			if got := describe(load(t, optionsFor(s.URL))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestARevisionThatNeededNoSyncStaysUntilTheNext(t *testing.T) {
	s := newServer(t)
	spec, one, r := argocd.Spec("shop"), argocd.History(0, "1")+ended("Succeeded", "1"), follow(t, s)
	r.shows("shop@1 one")
	s.Put("shop", spec, one+compared("Synced", "for another application", 2))
	s.Put("shop", spec, one+compared("OutOfSync", "for another application", 3)) // a hotfix
	s.Put("shop", spec, one+compared("Synced", "2", 4))
	r.shows("shop@2 two")

	s.Put("shop", spec, one+compared("OutOfSync", "2", 5)) // another edit
	s.Put("waiting", spec, "")
	shop := r.shows("shop@2 two\nwaiting@ uncovered=Argo CD has not synced it yet (read only)")
	if current, err := shop.Policy.Current(t.Context()); !current || err != nil || shop.Behind != "" {
		t.Errorf("current is %v, %v, and behind is %q", current, err, shop.Behind)
	}
	if got := s.Requests("/manifests"); got != 2 {
		t.Errorf("%d requests for two revisions", got)
	}
	s.Delete("waiting")
	s.Put("shop", spec, argocd.Synced(1, "1")) // a rollback
	r.shows("shop@1 one")
}

func TestTheLastGoodObjectsOutlastAnOutage(t *testing.T) {
	s := newServer(t)
	r := follow(t, s)
	r.shows("shop@1 one")

	s.Override("/manifests", argocd.Answer(http.StatusOK, "<html>"))
	s.Put("shop", argocd.Spec("shop"), argocd.Synced(1, "2"))
	r.shows("shop@1 one error=AnswerInvalid (read only)")
	s.Override("/manifests", nil)
	r.shows("shop@2 two")

	s.Override("/applications", argocd.Answer(http.StatusBadGateway, ""))
	s.CloseClientConnections()
	r.shows("ServerError: ask Argo CD: list the Applications: 502 Bad Gateway\nshop@2 two (read only)")
	s.Delete("shop")
	s.Render("next", "1", configMap("next"))
	s.Put("next", argocd.Spec("shop"), argocd.Synced(0, "1"))
	s.Override("/applications", nil)
	r.shows("next@1 next")
}

func TestHold(t *testing.T) {
	for name, c := range map[string]struct {
		path, body, want string
		status           int
	}{
		"no window":      {"/syncwindows", `{"canSync": true}`, "<nil>", 200},
		"a deny window":  {"/syncwindows", `{"activeWindows": [{"kind": "deny"}], "canSync": true}`, "a sync window denies", 200},
		"none that's on": {"/syncwindows", `{"assignedWindows": [{"kind": "allow"}]}`, "no sync window allows", 200},
		"no answer":      {"/syncwindows", "", "500", 500},
		"a suspended cluster": {
			"/clusters", `{"items": [{"name": "prod", "annotations": {"argocd.argoproj.io/skip-reconcile": "1"}}]}`, "is suspended", 200,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.Override(c.path, argocd.Answer(c.status, c.body))
			reason, err := load(t, optionsFor(s.URL)).Applications[0].Policy.Hold(t.Context())
			if got := fmt.Sprint(reason, err); !strings.Contains(got, c.want) || c.want == "<nil>" && reason != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
