package daemon

import (
	"io"
	"net"
	"net/http"

	"github.com/driftd/driftd/internal/output/statuspage"
	"github.com/driftd/driftd/internal/version"
)

// wireServers serves metrics, probes and the status page.
func (d *daemon) wireServers() error {
	if d.Listen != "" {
		listener, err := listen("--listen", d.Listen)
		if err != nil {
			return err
		}
		mux := d.probes()
		mux.Handle("GET /metrics", d.Metrics.Handler(d.report, d.isReady, d.Log))
		d.serve("metrics and probes", listener, mux)
	}
	if d.StatusListen != "" {
		listener, err := listen("--status-listen", d.StatusListen)
		if err != nil {
			return err
		}
		address, ok := listener.Addr().(*net.TCPAddr)
		loopback := ok && address.IP.IsLoopback()
		if !loopback {
			d.Log.Warn("the status page shows field values to anyone who can reach it",
				"address", listener.Addr().String())
		}
		d.serve("the status page", listener, statuspage.Handler(statuspage.Options{
			Report: d.report, Ready: d.ready, History: d.history, Log: d.Log,
			Answers: d.Commands.For, KindNamed: d.Cluster.Discovery.KindNamed,
			Server: d.Cluster.Client.Host(), Version: version.Get().Version, Loopback: loopback, Pprof: d.Pprof,
		}))
	}
	return nil
}

// probes serves /healthz and /readyz. Neither fails for an outage of the API server: a restart would not help.
func (d *daemon) probes() *http.ServeMux {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if d.isReady() {
			ok(w, r)
		} else {
			http.Error(w, "not every object has had a verdict yet", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w,
			"driftd serves /metrics, /healthz and /readyz here. The status page is on --status-listen.\n")
	})
	return mux
}
