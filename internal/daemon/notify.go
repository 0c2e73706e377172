package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/output/notify"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// Notifications is the part that tells Slack and webhooks of edits. It must be wired after History and State.
type Notifications struct {
	// No receivers turn the part off.
	Receivers []notify.Receiver
	After     time.Duration
	Cluster   string
	State     *State
	Metrics   *metrics.Metrics
}

func (n Notifications) wire(d *daemon) error {
	if len(n.Receivers) == 0 {
		return nil
	}
	var names []string
	for _, r := range n.Receivers {
		names = append(names, r.Name)
	}
	options := notify.Options{
		Receivers: n.Receivers, After: n.After, Cluster: n.Cluster, Recorder: d.recorder, Store: d.history,
		Undo: d.undoCommand, Metrics: n.Metrics.InstrumentNotifications(names), Log: d.Log,
	}
	if n.State.store != nil {
		options.Shared = n.State.store
	}
	notifier := notify.New(options)
	d.onEvent = append(d.onEvent, notifier.Observe)
	d.annotators = append(d.annotators, func(r *report.Report) { r.Errors = append(r.Errors, notifier.Errors()...) })
	d.leaderTasks = append(d.leaderTasks, untilStopped(func(ctx context.Context) {
		if d.awaitReady(ctx) {
			notifier.Lead(ctx)
		}
	}))
	return nil
}

// undoCommand returns "" if undo cannot take back anything on the object now.
func (d *daemon) undoCommand(id object.ID) string {
	r := d.report()
	i := slices.IndexFunc(r.Objects, func(o *report.Object) bool { return o.ID() == id })
	if i < 0 {
		return ""
	}
	return d.Commands.Undo(r, r.Objects[i])
}
