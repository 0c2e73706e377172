package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/version"
)

type serveFlags struct {
	daemon.Serving
	limits metrics.Limits
	users  bool
}

func (f *serveFlags) register(flags *pflag.FlagSet) {
	limits := metrics.DefaultLimits()
	flags.StringVar(&f.Listen, "listen", ":8080", "`address` for /metrics, /healthz and /readyz; empty turns them off")
	flags.StringVar(&f.StatusListen, "status-listen", "127.0.0.1:8081",
		"`address` for the status page and /api/v1/report, which show field values; empty turns them off")
	flags.BoolVar(&f.Pprof, "pprof", false, "serve /debug/pprof/ on the status address")
	flags.BoolVar(&f.users, "metric-users", false, "add the label user to metrics; a name is personal data")
	flags.IntVar(&f.limits.Objects, "metric-max-objects", limits.Objects, "most objects that have metric series of their own")
	flags.IntVar(&f.limits.Fields, "metric-max-fields", limits.Fields, "most series of driftd_field_drift")
	flags.IntVar(&f.limits.Managers, "metric-max-managers", limits.Managers, "most values of the manager label")
	flags.IntVar(&f.limits.Namespaces, "metric-max-namespaces",
		limits.Namespaces, "most values of the namespace label in driftd_objects")
}

// prepare checks the flags and hooks into client-go. It must come before the first work queue is made.
func (f *serveFlags) prepare(labels []string) (err error) {
	if f.Pprof && f.StatusListen == "" {
		return errors.New("--pprof needs --status-listen")
	}
	for name, limit := range map[string]int{"objects": f.limits.Objects, "fields": f.limits.Fields, "managers": f.limits.Managers, "namespaces": f.limits.Namespaces} {
		if limit < 0 {
			return fmt.Errorf("--metric-max-%s %d: want 0 or more", name, limit)
		}
	}
	f.Metrics, err = metrics.New(metrics.Options{Labels: labels, Limits: f.limits, Users: f.users, Build: version.Get()})
	if err != nil {
		return fmt.Errorf("--metric-labels: %w", err)
	}
	f.Metrics.InstrumentClientGo()
	return nil
}
