package daemon

import (
	"context"
	"slices"

	"github.com/driftd/driftd/internal/output/notify"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

// wireNotifications tells Slack and webhooks of edits.
func (d *daemon) wireNotifications() error {
	options := d.Notify
	if len(options.Receivers) == 0 {
		return nil
	}
	var names []string
	for _, r := range options.Receivers {
		names = append(names, r.Name)
	}
	options.Cluster, options.Recorder, options.Store = d.Cluster.Name, d.recorder, d.history
	options.Undo, options.Metrics, options.Log = d.undoCommand, d.Metrics.InstrumentNotifications(names), d.Log
	notifier := notify.New(options)
	d.onEvent = append(d.onEvent, notifier.Observe)
	d.reportErrors(notifier.Errors)
	d.leaderTasks = append(d.leaderTasks, untilStopped(func(ctx context.Context) {
		if wake.Wait(ctx, d.ready) {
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
