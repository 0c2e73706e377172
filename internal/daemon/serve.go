package daemon

import (
	"io"
	"net"
	"net/http"

	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/output/statuspage"
	"github.com/driftd/driftd/internal/version"
)

// Serving is the part that serves metrics, probes and the status page.
type Serving struct {
	// An empty address turns its listener off.
	Listen, StatusListen string
	Pprof                bool
	Metrics              *metrics.Metrics
}

func (s Serving) wire(d *daemon) error {
	d.onChange = append(d.onChange, s.Metrics.Observe)
	d.onEvent = append(d.onEvent, s.Metrics.Count)
	d.onRepair = append(d.onRepair, s.Metrics.ObserveRepair)
	d.onLeader = append(d.onLeader, s.Metrics.SetLeader)

	if s.Listen != "" {
		listener, err := listen("--listen", s.Listen)
		if err != nil {
			return err
		}
		mux := probes(d.ready)
		mux.Handle("GET /metrics", s.Metrics.Handler(d.report, d.ready, d.Log))
		d.serve("metrics and probes", listener, mux)
	}
	if s.StatusListen != "" {
		listener, err := listen("--status-listen", s.StatusListen)
		if err != nil {
			return err
		}
		address, ok := listener.Addr().(*net.TCPAddr)
		loopback := ok && address.IP.IsLoopback()
		if !loopback {
			d.Log.Warn("the status page shows field values to anyone who can reach it", "address", listener.Addr().String())
		}
		d.serve("the status page", listener, statuspage.Handler(statuspage.Options{
			Report: d.report, Ready: d.ready, History: d.history, Answers: d.Commands.For, Log: d.Log,
			Server: d.Client.Host(), Version: version.Get().Version, Loopback: loopback, Pprof: s.Pprof,
		}))
	}
	return nil
}

// probes never fail for an outage of the API server: a restart would not help.
func probes(ready <-chan struct{}) *http.ServeMux {
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-ready:
			ok(w, r)
		default:
			http.Error(w, "not every object has had a verdict yet", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "driftd serves /metrics, /healthz and /readyz here. The status page is on --status-listen.\n")
	})
	return mux
}
