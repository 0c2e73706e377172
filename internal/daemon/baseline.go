package daemon

import (
	"context"
	"fmt"
	"sync"

	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/reload"
	"github.com/driftd/driftd/internal/wake"
)

// watch follows a baseline that is kept in a ConfigMap. Nothing is judged before
// the first answer, so that a restart raises no alert for accepted drift.
func (r *Reloading) watch(d *daemon, configMap baseline.ConfigMap) {
	r.baseline = reload.Follow(reasonBadBaseline) // no file
	answered := make(chan struct{})
	answer := sync.OnceFunc(func() { close(answered) })
	changed := func(next *baseline.Baseline, err error) {
		defer answer()
		r.Baseline.Unreadable.Store(err != nil)
		if err != nil {
			err = fmt.Errorf("%w\nthe last good version stays in force, and nothing is repaired", err)
		} else {
			r.Baseline.Store(next)
		}
		r.baseline.Set(d.Log, reasonBadBaseline, err)
		r.configMapChanged.Store(true)
	}
	watch := func(ctx context.Context) { configMap.Watch(ctx, d.Cluster.Client, changed) }
	d.tasks = append(d.tasks, untilStopped(watch))
	d.beforeJudging = append(d.beforeJudging, func(ctx context.Context) { wake.Wait(ctx, answered) })
}
