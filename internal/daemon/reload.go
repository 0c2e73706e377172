package daemon

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/reload"
	"github.com/driftd/driftd/internal/report"
)

const (
	reasonBadConfig   = "ConfigInvalid"   // --config no longer loads, so its last good version stays
	reasonBadBaseline = "BaselineInvalid" // the baseline no longer loads, so its last good version stays
)

// Reloading is the part that reads --config and --baseline again as they change, and ends an acceptance on time.
type Reloading struct {
	// Config is the configuration in force, and Baseline the baseline, or nil. Annotate adds to a complete report.
	Config   config.Config
	Baseline *baseline.Current
	Annotate func(*report.Report)

	configPath       string
	config, baseline *reload.Files
	// configMapChanged is set when a baseline in the cluster has been replaced, until the objects are compared again.
	configMapChanged atomic.Bool
}

// NewReloading notes how the files stand, so call it before they are first read. An empty path is not followed.
func NewReloading(configPath, baselinePath string) *Reloading {
	return &Reloading{
		configPath: configPath,
		config:     reload.Follow(reasonBadConfig, configPath), baseline: reload.Follow(reasonBadBaseline, baselinePath),
	}
}

func (r *Reloading) wire(d *daemon) error {
	d.annotators = append(d.annotators, func(current *report.Report) {
		current.Errors = append(current.Errors, slices.Concat(r.config.Errors(), r.baseline.Errors())...)
		select {
		case <-d.ready:
			r.Annotate(current)
		default:
		}
	})
	if r.Baseline != nil {
		if configMap, ok := r.Baseline.Source.(baseline.ConfigMap); ok {
			r.watch(d, configMap)
		}
	}
	if r.configPath != "" || r.Baseline != nil {
		d.tasks = append(d.tasks, untilStopped(func(ctx context.Context) { r.run(ctx, d) }))
	}
	return nil
}

func (r *Reloading) run(ctx context.Context, d *daemon) {
	nextExpiry := func(after time.Time) (next time.Time) {
		if r.Baseline != nil {
			next = r.Baseline.Load().NextExpiry(after)
		}
		return next
	}
	// The engine may have begun before this task did.
	expiry := nextExpiry(time.Now().Add(-time.Minute))
	for backoff.Sleep(ctx, reload.Interval) {
		now, before := time.Now(), r.Config
		reconfigured := r.config.Poll(d.Log, func() error {
			next, err := config.Read(r.configPath)
			if err == nil {
				next.Strict, next.GitOps = r.Config.Strict, r.Config.GitOps
				r.Config = next
				d.engine.Comparator().SetOptions(next.Options)
			}
			return err
		})
		reaccepted := r.baseline.Poll(d.Log, func() error {
			next, err := r.Baseline.Source.Load(ctx)
			if err == nil {
				r.Baseline.Store(next)
			}
			return err
		})
		if r.configMapChanged.Swap(false) || reconfigured || reaccepted || !expiry.IsZero() && !now.Before(expiry) {
			expiry = nextExpiry(now)
			for _, listener := range d.onReload {
				listener(before, r.Config)
			}
			d.engine.Reevaluate()
		}
	}
}
