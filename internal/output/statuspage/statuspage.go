// Package statuspage serves the report as JSON and as a read-only web page. The page
// is rendered on the server, so html/template escapes everything from the cluster
// and a browser never receives more than one page of a large fleet.
package statuspage

import (
	"embed"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/wake"
)

//go:embed assets templates
var files embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// readyWait is how long a request for the report waits for the first verdicts.
const readyWait = 30 * time.Second

// Options configures the handler.
type Options struct {
	Report func() *report.Report
	// Ready is closed once the report is complete.
	Ready   <-chan struct{}
	History *history.Store
	// Answers gives the commands that answer an object's findings. It may be nil.
	Answers func(*report.Report, *report.Object) []hint.Hint
	// KindNamed knows the short names that the cluster gives its kinds. It may be nil.
	KindNamed func(word string) schema.GroupKind
	// Server is the API server's URL, and Version the build.
	Server, Version string
	// Loopback says that the listener is on loopback, where only a local Host is served.
	Loopback bool
	// Pprof adds /debug/pprof/.
	Pprof bool
	Log   *slog.Logger
}

type server struct {
	Options
	templates *template.Template
	// rendering bounds memory: each page takes a whole report, and a slow client then holds only the page's bytes.
	rendering sync.Mutex
}

// Handler serves the page at /, /api/v1/report and /api/v1/history.
func Handler(options Options) http.Handler {
	if _, address, found := strings.Cut(secret.URL(options.Server), "://"); found {
		options.Server = address
	}
	if options.KindNamed == nil {
		options.KindNamed = func(string) (none schema.GroupKind) { return none }
	}
	s := &server{Options: options, templates: parseTemplates()}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.servePage)
	mux.HandleFunc("GET /api/v1/history", s.serveHistory)
	mux.HandleFunc("GET /api/v1/report", s.serveReport)
	mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "assets/"+r.PathValue("file"))
	})
	if options.Pprof {
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		if options.Loopback && !isLocal(r.Host) {
			http.Error(w, "This address answers only to localhost or a loopback IP address. "+
				"To use another name, give --status-listen an address that is not loopback.", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// isLocal reports whether a Host names loopback.
// That defeats DNS rebinding, by which any web site could read a loopback port under its own name.
// The port is free: kubectl port-forward may change it.
func isLocal(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// serveReport waits for a complete report, since a partial one would read as a clean one.
func (s *server) serveReport(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.Ready:
	case <-r.Context().Done():
	case <-time.After(readyWait):
	}
	if !wake.IsClosed(s.Ready) {
		w.Header().Set("Retry-After", "5")
		http.Error(w, "not every object has had a verdict yet", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := s.Report().WriteJSON(w); err != nil && r.Context().Err() == nil {
		s.Log.Warn("could not send the report", "error", err)
	}
}
