package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/history"
	"github.com/driftd/driftd/internal/metrics"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/status"
	"github.com/driftd/driftd/internal/version"
)

// shutdownGrace is how long the requests in progress may delay an exit.
const shutdownGrace = 2 * time.Second

// serveFlags sets up the daemon's listeners.
type serveFlags struct {
	listen, statusListen string
	pprof                bool
	limits               metrics.Limits

	metrics *metrics.Metrics
}

func (f *serveFlags) register(flags *pflag.FlagSet) {
	limits := metrics.DefaultLimits()
	flags.StringVar(&f.listen, "listen", ":8080", "`address` for /metrics, /healthz and /readyz; empty turns them off")
	flags.StringVar(&f.statusListen, "status-listen", "127.0.0.1:8081", "`address` for the status page and /api/v1/report, which show field values; empty turns them off")
	flags.BoolVar(&f.pprof, "pprof", false, "serve /debug/pprof/ on the status address")
	flags.IntVar(&f.limits.Objects, "metric-max-objects", limits.Objects, "most objects that have metric series of their own")
	flags.IntVar(&f.limits.Fields, "metric-max-fields", limits.Fields, "most series of driftd_field_drift")
	flags.IntVar(&f.limits.Managers, "metric-max-managers", limits.Managers, "most values of the manager label")
	flags.IntVar(&f.limits.Namespaces, "metric-max-namespaces", limits.Namespaces, "most values of the namespace label in driftd_objects")
}

// prepare checks the flags and hooks into client-go. It must come before the first work queue is made.
func (f *serveFlags) prepare(labels []string) (err error) {
	if f.pprof && f.statusListen == "" {
		return errors.New("--pprof needs --status-listen")
	}
	for name, limit := range map[string]int{"objects": f.limits.Objects, "fields": f.limits.Fields, "managers": f.limits.Managers, "namespaces": f.limits.Namespaces} {
		if limit < 0 {
			return fmt.Errorf("--metric-max-%s %d: want 0 or more", name, limit)
		}
	}
	build := version.Get()
	f.metrics, err = metrics.New(metrics.Options{
		Labels: labels, Limits: f.limits,
		Build: metrics.Build{Version: build.Version, Commit: build.Commit, GoVersion: build.GoVersion},
	})
	if err != nil {
		return fmt.Errorf("--metric-labels: %w", err)
	}
	f.metrics.InstrumentClientGo()
	return nil
}

func (f *serveFlags) wire(d *daemon) error {
	past := history.New(d.log)
	d.engine.Subscribe(f.metrics.Observe)
	d.engine.Subscribe(past.Observe)
	d.onRepair = append(d.onRepair, f.metrics.ObserveRepair, past.ObserveRepair)
	d.onLeader = append(d.onLeader, f.metrics.SetLeader)
	// Parts that are wired later may still wrap d.report.
	current := func() *report.Report { return d.report() }

	if f.listen != "" {
		listener, err := listen("--listen", f.listen)
		if err != nil {
			return err
		}
		mux := probes(d.engine.Ready())
		mux.Handle("GET /metrics", f.metrics.Handler(current, d.engine.Ready(), d.log))
		d.serve("metrics and probes", listener, mux)
	}
	if f.statusListen != "" {
		listener, err := listen("--status-listen", f.statusListen)
		if err != nil {
			return err
		}
		address, ok := listener.Addr().(*net.TCPAddr)
		loopback := ok && address.IP.IsLoopback()
		if !loopback {
			d.log.Warn("the status page shows field values to anyone who can reach it", "address", listener.Addr().String())
		}
		d.serve("the status page", listener, status.Handler(status.Options{
			Report: current, Ready: d.engine.Ready(), History: past, Log: d.log,
			Server: d.cluster.Config.Host, Version: version.Get().Version, Loopback: loopback, Pprof: f.pprof,
		}))
	}
	return nil
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err == nil {
		return listener, nil
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err // the rest repeats the address
	}
	return nil, fmt.Errorf("%s %s: %w", flag, address, err)
}

// probes never fail for an outage of the API server: a restart would not mend it.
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

// serve adds a task that answers on the listener until the daemon stops.
func (d *daemon) serve(what string, listener net.Listener, handler http.Handler) {
	d.tasks = append(d.tasks, func(ctx context.Context) error {
		server := &http.Server{
			Handler:           handler,
			BaseContext:       func(net.Listener) context.Context { return ctx },
			ReadHeaderTimeout: 10 * time.Second,
			WriteTimeout:      2 * time.Minute,
			IdleTimeout:       5 * time.Minute,
			ErrorLog:          slog.NewLogLogger(d.log.Handler(), slog.LevelWarn),
		}
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(listener) }()
		d.log.Info("serving "+what, "url", "http://"+listener.Addr().String())
		select {
		case err := <-failed:
			return fmt.Errorf("serve %s: %w", what, err)
		case <-ctx.Done():
		}
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
}
