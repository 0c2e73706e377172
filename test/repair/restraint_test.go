package repair_test

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestGraceAndDryRunWriteNothing(t *testing.T) {
	t.Parallel()
	for flag, says := range map[string]string{"--grace=1h": "after the grace period, will restore .data.colour", "--dry-run": "dry run: would restore .data.colour"} {
		t.Run(flag, func(t *testing.T) {
			e := parallel(t)
			e.Deploy("app.yaml", configMap("settings"))
			p, via := through(t, e)
			d := remediate(e, "edits", append(via, flag)...)
			paint(e, "settings", "kubectl-edit")
			waitNote(t, d, "ConfigMap/settings", says)
			isRed(t, e, "settings")
			equal(t, "writes", 0, len(writes(p)))
		})
	}
}

func TestRepairComesAfterTheGraceAndThenAllIsQuiet(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("settings"))
	p, via := through(t, e)
	d := remediate(e, "edits", append(via, "--grace=1s")...)
	start := time.Now()
	paint(e, "settings", "kubectl-edit")
	waitBlue(t, e, "settings")
	if waited := time.Since(start); waited < time.Second {
		t.Errorf("repaired after %s", waited)
	}
	waitEvent(t, e, "DriftRepaired")
	d.WaitState("ConfigMap/settings", report.InSync)
	// Other tests' definitions make any driftd read discovery again.
	own := func() int {
		return len(slices.DeleteFunc(slices.Clone(p.Requests()), func(r proxy.Request) bool { return r.IsWatch() || !strings.Contains(r.Path, e.Namespace) }))
	}
	sent := own()
	e.Patch("ConfigMap/settings", "an-operator", "data: {note: x}")
	harness.EventuallyEqual(t, "tolerated fields", 1, func() int { return len(harness.Find(d.Report(), "ConfigMap/settings").Tolerated) })
	equal(t, "requests since the repair", sent, own())
}

func TestFightBacksOffAndNamesTheRival(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("settings"), configMap("canary"))
	d := remediate(e, "edits")
	for range 3 {
		paint(e, "settings", "curl")
		waitBlue(t, e, "settings")
	}
	paint(e, "settings", "curl")
	waitNote(t, d, "ConfigMap/settings", "fight", "curl has undone 3 repairs")
	paint(e, "canary", "curl")
	waitBlue(t, e, "canary")

	waitBlue(t, e, "settings")
	paint(e, "settings", "curl")
	waitNote(t, d, "ConfigMap/settings", "fight", "4 repairs")
	d.WaitMetric(1, "driftd_remediation_suspended", "name=settings", "reason=fight")
}

func TestRefusalStopsRepairsAndKeepsTheBlame(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("settings"), configMap("canary"))
	uid := e.Patch("ConfigMap/settings", "kubectl-edit", "{data: {colour: red, extra: x}, immutable: true}").GetUID()
	p, via := through(t, e)
	d := remediate(e, "all", via...)
	waitNote(t, d, "ConfigMap/settings", "refused", "immutable")
	waitEvent(t, e, "DriftRepairFailed", "immutable")
	d.WaitMetric(1, "driftd_remediation_suspended", "reason=refused")
	own := func() int {
		return len(slices.DeleteFunc(writes(p), func(r proxy.Request) bool { return !strings.HasSuffix(r.Path, "/settings") }))
	}
	sent := own()
	repairsCanary(t, e)
	isRed(t, e, "settings")
	equal(t, "further writes", sent, own())
	equal(t, "the uid", uid, e.Get("ConfigMap/settings").GetUID())
	equal(t, "the findings", []string{"modified .data.colour kubectl-edit", "added .data.extra kubectl-edit", "added .immutable kubectl-edit"},
		harness.Fields(harness.Find(e.Check(), "ConfigMap/settings")))
}

func TestForbiddenRepairIsTriedAgainAfterAPause(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("settings"))
	identity := e.Identity(harness.Read("", "configmaps"))
	d := e.Daemon(identity, "manifests", "--remediate=edits", "--grace=0s")
	paint(e, "settings", "kubectl-edit")
	waitNote(t, d, "ConfigMap/settings", "refused", `cannot patch resource "configmaps"`)
	d.Says("cannot write an Event")

	e.Grant(identity, e.Namespace, patch("configmaps"))
	e.Driftd(e.Admin, "pause", "cm/settings").Exits(0)
	waitNote(t, d, "ConfigMap/settings", "paused")
	e.Driftd(e.Admin, "resume", "cm/settings").Exits(0)
	waitBlue(t, e, "settings")
}

func TestFailedRepairIsRetriedAndShowsNoSecret(t *testing.T) {
	e := parallel(t)
	const declared, tampered = "declared-hush-4f9c", "tampered-hush-77e1"
	e.Deploy("app.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: "+declared+"}\n")
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: "+tampered+"}")
	encode := func(s string) string { return base64.RawStdEncoding.EncodeToString([]byte(s)) }
	values := []string{declared, tampered, encode(declared), encode(tampered)}
	p, via := through(t, e)
	var code atomic.Int64
	code.Store(http.StatusForbidden)
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if stores(r) {
			proxy.Refuse(w, int(code.Load()), metav1.StatusReasonUnknown, "a webhook disliked "+strings.Join(values, " and "))
		} else {
			next.ServeHTTP(w, r)
		}
	})
	shown := apply(e, append(via, "--overwrite=secret/db")...).Exits(2).Says("403").Output()
	code.Store(http.StatusBadGateway)
	d := remediate(e, "edits", append(via, "--events")...)
	// Only an edit that driftd saw arrive is undone in a Secret.
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: "+declared+"}")
	d.WaitState("Secret/db", report.InSync)
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: "+tampered+"}")
	waitNote(t, d, "Secret/db", "will try again", "502")
	waitEvent(t, e, "DriftRepairFailed")
	shown += d.Page("/api/v1/report") + d.Page("/")
	p.Set(nil)
	waitEvent(t, e, "DriftRepaired")
	shown += d.Output() + e.Kubectl("get", "events", "--output=json")
	for _, value := range values {
		if strings.Contains(shown, value) {
			t.Errorf("%q is shown in:\n%s", value, shown)
		}
	}
}

// The rival's write lands after driftd has judged the object, and just before its own.
func TestRepairYieldsToAWriteThatRacesIt(t *testing.T) {
	t.Parallel()
	for rival, says := range map[string]string{"release": "deployed by helm", "deletion": "never creates"} {
		t.Run(rival, func(t *testing.T) {
			e := parallel(t)
			e.Deploy("app.yaml", configMap("settings"))
			paint(e, "settings", "kubectl-edit")
			p, via := through(t, e)
			arrived, raced, answered := make(chan struct{}), make(chan struct{}), make(chan struct{})
			var first sync.Once
			p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				pass := func() { next.ServeHTTP(w, r) }
				if stores(r) {
					first.Do(func() {
						close(arrived)
						<-raced
						pass()
						pass = func() { close(answered) }
					})
				}
				pass()
			})
			d := remediate(e, "edits", via...)
			<-arrived
			if rival == "release" {
				e.Patch("ConfigMap/settings", "helm", "data: {colour: green}")
			} else {
				e.Delete("ConfigMap/settings")
			}
			close(raced)
			<-answered
			waitNote(t, d, "ConfigMap/settings", says)
			if rival == "release" {
				equal[any](t, "the colour", "green", colour(e, "settings"))
			} else {
				equal(t, "it exists", false, e.Exists("ConfigMap/settings"))
			}
		})
	}
}

func TestBadFlags(t *testing.T) {
	e := parallel(t)
	for args, says := range map[string]string{
		"run manifests --remediate=on":                       "want off, edits or all",
		"run manifests --repair-limit=-1":                    "want 0 or more",
		"run manifests --dry-run":                            "needs --remediate",
		"apply manifests --prune":                            "needs --set",
		"apply manifests --set shop --prune --prune-also db": "want KIND/NAME",
		"pause":                "give one of",
		"pause --all cm/a":     "give one of",
		"pause cm/a --for -1h": "--for",
		"pause deploymnt/web":  "no kind or resource named",
	} {
		e.Driftd(e.Admin, strings.Fields(args)...).Exits(2).Says(says)
	}
}
