package argocdapi

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/test/argocd"
)

func TestABadAnswerIsAnErrorWithItsCause(t *testing.T) {
	ok := func(body string) http.HandlerFunc { return argocd.Answer(http.StatusOK, body) }
	for name, c := range map[string]struct {
		path    string
		handler http.HandlerFunc
		want    string
	}{
		"a refused token":  {"/applications", argocd.Answer(401, `{"message": "bad `+argocd.Token+`"}`), "refuses the token: 401 Unauthorized: bad (hidden)"},
		"a login page":     {"/applications", ok("<html>"), "it is not JSON"},
		"another API":      {"/applications", ok(`{"status": "ok"}`), "no list of Applications"},
		"a null item":      {"/applications", ok(`{"items": [null]}`), "no valid name"},
		"a name that ends": {"/applications", ok(`{"items": [{"metadata": {"name": "../session"}}]}`), "no valid name"},
		"a wrong type":     {"/applications", ok(`{"items": 1}`), "items has a value of the wrong type"},
		"no right":         {"/applications", ok(`{"metadata": {}}`), "shows the token no Application"},
		"only other clusters": {
			"/applications", ok(`{"items": [{"metadata": {"name": "a"}, "spec": {"destination": {"name": "dev"}}}]}`), "with one of dev",
		},
		"no manifests":   {"/manifests", ok(`{"status": "ok"}`), "it has no manifests"},
		"null":           {"/manifests", ok(`null`), "it has no manifests"},
		"half an object": {"/manifests", ok(`{"manifests": ["{\"kind\": \"Pod\"}"]}`), "manifest 1"},
		"a failed render": {
			"/manifests", argocd.Answer(500, "{\"message\": \"`helm template . --set password=hunter2` failed\"}"), "`helm template` failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.Override(c.path, c.handler)
			got := fmt.Sprint(load(t, optionsFor(s.URL)).Manifests().Errors)
			if !strings.Contains(got, c.want) || strings.Contains(got, argocd.Token) {
				t.Errorf("got %s, want %q", got, c.want)
			}
		})
	}
}

func TestAServerThatHangsIsWaitedForOnce(t *testing.T) {
	s := newServer(t)
	const applications = 10 * parallelRenders
	for i := range applications - 1 {
		s.Put(fmt.Sprint("app", i), argocd.Spec("shop"), argocd.Synced(0, "1"))
	}
	s.Override("/manifests", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	o := optionsFor(s.URL)
	o.Server.Timeout = 3 * time.Second
	errs := load(t, o).Manifests().Errors
	if len(errs) != applications || !strings.Contains(errs[0].Error(), "no answer within 3s") || s.Requests("/manifests") != parallelRenders {
		t.Errorf("%d requests, and %d errors: %v", s.Requests("/manifests"), len(errs), errs)
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	s, other := newServer(t), argocd.Start()
	defer other.Stop()
	s.Override("/applications", http.RedirectHandler(other.URL+"/api/v1/applications", http.StatusTemporaryRedirect).ServeHTTP)
	if got := describe(load(t, optionsFor(s.URL))); !strings.Contains(got, "follows no redirect") || other.Requests("") > 0 {
		t.Errorf("got %q, and %d requests to the other server", got, other.Requests(""))
	}
}

// New sends nothing, so no host here is ever reached.
func TestWhereTheTokenMayGo(t *testing.T) {
	for _, c := range []struct {
		server Server
		want   string
	}{
		{Server{Address: "argocd.example"}, "https://argocd.example verified"},
		{Server{Address: "https://argocd.example/argo", Insecure: true}, "https://argocd.example/argo unverified"},
		{Server{Address: "localhost:8080"}, "https://localhost:8080 unverified"},
		{Server{Address: "http://[::1]:8080"}, "http://[::1]:8080"},
		{Server{Address: "http://argocd.example", Insecure: true}, "http://argocd.example"},
		{Server{Address: "http://localhost.example"}, "would get the token in the clear"},
		{Server{Address: "https://admin:hunter2@argocd.example"}, "may have no user"},
		{Server{Address: "ftp://argocd.example"}, "want a URL"},
		{Server{Address: "argocd.example", CA: []byte("text")}, "no certificate"},
	} {
		client, err := newClient(c.server)
		got := fmt.Sprint(err)
		if err == nil {
			got = client.base.String() + " verified"
			if client.http.Transport.(*http.Transport).TLSClientConfig.InsecureSkipVerify {
				got = client.base.String() + " unverified"
			}
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", c.server.Address, got, c.want)
		}
	}
}

func TestACertificateIsHeldAgainstTheCA(t *testing.T) {
	secure := httptest.NewTLSServer(newServer(t))
	defer secure.Close()
	o := optionsFor(secure.URL)
	o.Server.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	if got := describe(load(t, o)); got != "shop@1 one" {
		t.Errorf("by its own name: %s", got)
	}
	o.Server.Address = strings.Replace(secure.URL, "127.0.0.1", "localhost", 1)
	if got := describe(load(t, o)); !strings.Contains(got, "failed to verify certificate") {
		t.Errorf("by a name that the certificate lacks: %s", got)
	}
}

func TestParseEvent(t *testing.T) {
	for line, want := range map[string]string{
		`:`: " <nil>",
		`data: {"result": {"type": "ADDED", "application": {"metadata": {"name": "a"}}}}`: "ADDED <nil>",
		`{"result": {"type": "DELETED", "application": {"metadata": {"name": "a"}}}}`:     "DELETED <nil>",
		`{"error": {"http_code": 401}}`: " the stream has ended with the error 401",
		`{"result": {}}`:                " the answer is not Argo CD's: it has an Application with no valid name",
		`<html>`:                        " the answer is not Argo CD's: it is not JSON",
	} {
		e, err := parseEvent([]byte(line))
		if got := fmt.Sprint(e.Type, " ", err); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
