package daemon

import (
	"context"
	"log/slog"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/reload"
)

const (
	reasonBadConfig   = "ConfigInvalid"   // --config no longer loads, so its last good version stays
	reasonBadBaseline = "BaselineInvalid" // the baseline no longer loads, so its last good version stays
)

// Reloading reads --config and --baseline again as they change, and ends an acceptance on time.
type Reloading struct {
	// Config is the configuration in force, and Baseline the baseline, or nil.
	Config   atomic.Pointer[config.Config]
	Baseline *baseline.Current

	configPath       string
	config, baseline *reload.Files
	// configMapChanged is set when a baseline in the cluster has been replaced, until the objects are compared again.
	configMapChanged atomic.Bool
}

// NewReloading notes how the files stand, so call it before they are first read. An empty path is not followed.
func NewReloading(configPath, baselinePath string) *Reloading {
	return &Reloading{
		configPath: configPath,
		config:     reload.Follow(reasonBadConfig, configPath),
		baseline:   reload.Follow(reasonBadBaseline, baselinePath),
	}
}

func (d *daemon) wireReloading() error {
	r := d.Reloading
	if r.Baseline != nil {
		if configMap, ok := r.Baseline.Source.(baseline.ConfigMap); ok {
			r.watch(d, configMap)
		}
	}
	d.reportErrors(r.config.Errors)
	d.reportErrors(r.baseline.Errors)
	if r.configPath != "" || r.Baseline != nil {
		d.tasks = append(d.tasks, untilStopped(func(ctx context.Context) { r.run(ctx, d.Log, d.reloaded) }))
	}
	return nil
}

// reloaded judges everything again. Only a new configuration makes the scan list its kinds again.
func (d *daemon) reloaded(before, after *config.Config) {
	if before != after {
		d.engine.Comparator().SetOptions(after.Options)
	}
	d.reevaluate()
	if d.scanner != nil && !reflect.DeepEqual(before, after) {
		d.scanner.Reconfigure(after.Scan.Exclude)
	}
}

// run calls reloaded when the configuration or the baseline has changed, or an acceptance has expired.
func (r *Reloading) run(ctx context.Context, log *slog.Logger, reloaded func(before, after *config.Config)) {
	// The engine may have begun before this task did.
	expiry := r.nextExpiry(time.Now().Add(-time.Minute))
	for backoff.Sleep(ctx, reload.Interval) {
		now, before := time.Now(), r.Config.Load()
		reconfigured := r.config.Poll(log, func() error {
			next, err := config.Read(r.configPath)
			if err == nil {
				next.Strict, next.GitOps = before.Strict, before.GitOps
				r.Config.Store(&next)
			}
			return err
		})
		reaccepted := r.baseline.Poll(log, func() error {
			next, err := r.Baseline.Source.Load(ctx)
			if err == nil {
				r.Baseline.Store(next)
			}
			return err
		})
		if r.configMapChanged.Swap(false) || reconfigured || reaccepted || !expiry.IsZero() && !now.Before(expiry) {
			expiry = r.nextExpiry(now)
			reloaded(before, r.Config.Load())
		}
	}
}

func (r *Reloading) nextExpiry(after time.Time) time.Time {
	if r.Baseline == nil {
		return time.Time{}
	}
	return r.Baseline.Load().NextExpiry(after)
}
