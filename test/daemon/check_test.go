package daemon_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestCheckNamesTheEditAndItsAuthor(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web/service.yaml", service)
	e.Driftd(e.Reader, "check", "manifests").Exits(0)

	e.Patch("Service/web", "rancher", `{"spec":{"ports":[{"port":80,"targetPort":8081}]}}`)
	p := e.Driftd(e.Reader, "check", "manifests").Exits(1).Says("web/service.yaml:2", ".targetPort", "8080", "8081", "rancher")
	if strings.Contains(p.Stdout(), "\x1b") || p.Stderr() != "" {
		t.Errorf("want plain text on stdout alone, got %q", p.Output())
	}
	o := harness.Find(e.Check(), "Service/web")
	equal(t, "cause", report.Edit, o.Cause)
	equal(t, "values", "8080 8081", string(o.Fields[0].Desired)+" "+string(o.Fields[0].Live))
}

func TestCheckGivesOneMessageForOneCause(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", service, configMap("a", ""), configMap("b", ""))
	for reason, identity := range map[string]harness.Identity{
		"Unreachable":  e.Reader.Via("https://"+e.Address(), e.Reader.CA),
		"Unauthorized": e.Reader.WithToken("expired"),
	} {
		r := e.Driftd(identity, "check", "manifests", "-o", "json").Exits(2).Report()
		equal(t, "unknown objects", 3, r.Counts()[report.Unknown])
		if len(r.Errors) != 1 || r.Errors[0].Reason != reason || r.Errors[0].Affected != 3 || !strings.Contains(r.Errors[0].Message, identity.Server) {
			t.Errorf("want one %s error that names the server, got %+v", reason, r.Errors)
		}
	}
}

func TestCheckJudgesTheRestBesideBadManifests(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("good.yaml", service)
	e.Declare("broken.yaml", "kind: ConfigMap\nmetadata: {name: [never closed\n")
	e.Declare("alien.yaml", widget(e, ""))
	r := e.Driftd(e.Reader, "check", "manifests", "-o", "json").Exits(2).Report()
	equal(t, "states", states{"Service/web": report.InSync, "Widget/gear": report.Unknown}, harness.States(r))
	if len(r.Errors) != 2 || !strings.HasPrefix(r.Errors[0].Source, "broken.yaml:") ||
		r.Errors[1].Source != "alien.yaml:1" || r.Errors[1].Reason != "UnknownKind" {
		t.Errorf("want an error for each bad file, got %+v", r.Errors)
	}
}

func TestCheckRetriesPassingFaults(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", service)
	p := proxy.Start(t, e.Admin.Config())
	var lists, schemas atomic.Int32
	p.Set(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/services") && lists.Add(1) <= 2 || strings.HasPrefix(r.URL.Path, "/openapi") && schemas.Add(1) == 1 {
			proxy.Refuse(w, http.StatusInternalServerError, metav1.StatusReasonInternalError, "etcdserver: leader changed")
			return
		}
		next.ServeHTTP(w, r)
	})
	e.Driftd(p.Identity(e.Reader), "check", "manifests").Exits(0)
	equal(t, "lists", 3, lists.Load())
	equal(t, "watches", 0, count(p.Requests(), proxy.Request.IsWatch))
	equal(t, "schema documents", 1, count(p.Requests(), func(r proxy.Request) bool { return strings.HasPrefix(r.Path, "/openapi/v3/") }))
}

func TestWhatWaitingCannotMendEndsTheProgram(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("app.yaml", service)
	for _, command := range []string{"check", "run"} {
		e.Driftd(harness.Identity{}, command, "manifests").Exits(2).Says("no cluster is configured")
		e.Driftd(e.Reader, command, "manifests", "--context=nowhere").Exits(2).Says("nowhere")
		e.Driftd(e.Reader, command, "manifests", "--colour").Exits(2).Says("--colour", "--help")
	}
	e.Driftd(e.Reader, "run", "-").Exits(2).Says("standard input")
}

func TestWorkloadsBehindAnApplicationAreSaidToBeUncovered(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	application := "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\n"
	e.Declare("apps.yaml", strings.ReplaceAll(application, "%s", "a"), strings.ReplaceAll(application, "%s", "b"))
	equal(t, "mentions", 1, strings.Count(e.Driftd(e.Reader, "check", "manifests").Stdout(), "not covered"))
}
