package daemon

import (
	"context"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
)

// History is the part that turns verdicts into events, and keeps and logs them.
// It must be wired before the parts that read them.
type History struct {
	// Of Store, only what a flag sets is filled in.
	Store   history.Options
	Cluster string
	// LogValues puts the values of each field in the log.
	LogValues bool
}

func (h History) wire(d *daemon) error {
	h.Store.Log = d.Log
	d.history = history.Open(h.Store)
	d.recorder = history.NewRecorder(d.history, h.Cluster, func(e *history.Event) {
		for _, listener := range d.onEvent {
			listener(e)
		}
	})
	d.onEvent = append(d.onEvent, history.Logging(d.Log, h.LogValues))
	d.onChange = append(d.onChange, d.recorder.Observe)
	d.onRepair = append(d.onRepair, d.recorder.ObserveRepair)
	d.annotators = append(d.annotators, func(r *report.Report) { r.Errors = append(r.Errors, d.history.Errors()...) })
	d.beforeJudging = append(d.beforeJudging, func(context.Context) { d.recorder.Start() })
	d.tasks = append(d.tasks, untilStopped(d.history.Run), untilStopped(d.settleHistory))
	d.closers = append(d.closers, d.history)
	return nil
}

// settleHistory ends the drift that an earlier process left open on objects which are now not reported at all.
func (d *daemon) settleHistory(ctx context.Context) {
	if !d.awaitReady(ctx) {
		return
	}
	for tries := 1; !d.recorder.Settle(d.report()); tries++ {
		if !backoff.Sleep(ctx, backoff.Delay(time.Second, time.Minute, tries)) {
			return
		}
	}
}
