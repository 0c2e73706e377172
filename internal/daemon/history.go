package daemon

import (
	"context"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/wake"
)

// wireHistory turns verdicts into events, and keeps, logs and counts them.
func (d *daemon) wireHistory() {
	d.History.Log = d.Log
	d.history = history.Open(d.History)
	d.recorder = history.NewRecorder(d.history, d.Cluster.Name, func(e *history.Event) {
		for _, listener := range d.onEvent {
			listener(e)
		}
	})
	d.onEvent = append(d.onEvent, history.Logging(d.Log, d.LogValues), d.Metrics.Count)
	d.onChange = append(d.onChange, d.recorder.Observe, d.Metrics.Observe)
	d.reportErrors(d.history.Errors)
	d.beforeJudging = append(d.beforeJudging, func(context.Context) { d.recorder.Start() })
	d.tasks = append(d.tasks, untilStopped(d.history.Run), untilStopped(d.settleHistory))
}

func (d *daemon) closeHistory() {
	if err := d.history.Close(); err != nil {
		d.Log.Error("could not stop cleanly", "error", err)
	}
}

// settleHistory ends the drift that an earlier process left open on objects which are now not reported at all.
func (d *daemon) settleHistory(ctx context.Context) {
	if !wake.Wait(ctx, d.ready) {
		return
	}
	for tries := 1; !d.recorder.Settle(d.report()); tries++ {
		if !backoff.Sleep(ctx, backoff.Delay(time.Second, time.Minute, tries)) {
			return
		}
	}
}
