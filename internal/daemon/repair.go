package daemon

import (
	"context"

	"github.com/driftd/driftd/internal/output/events"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/internal/write/repair"
	"github.com/driftd/driftd/pkg/remediate"
)

// wireRepairs repairs objects, and writes Events.
func (d *daemon) wireRepairs() error {
	if d.Repair.Mode == repair.Off && !d.Events {
		return nil
	}
	recorder, err := events.New(d.Cluster.Config, d.Log)
	if err != nil {
		return err
	}
	if d.Events {
		d.onEvent = append(d.onEvent, recorder.Follow(d.engine))
	}
	lead := func(ctx context.Context) { <-ctx.Done() }
	if d.Repair.Mode != repair.Off {
		controller, err := d.newController(recorder)
		if err != nil {
			return err
		}
		d.annotators = append(d.annotators, controller.Annotate)
		d.tasks = append(d.tasks, untilStopped(controller.Run))
		lead = controller.Lead
	}
	if d.Events || !d.Repair.DryRun {
		d.leaderTasks = append(d.leaderTasks, untilStopped(func(ctx context.Context) { recorder.Run(ctx, lead) }))
	}
	return nil
}

func (d *daemon) newController(recorder *events.Recorder) (_ *repair.Controller, err error) {
	options := d.Repair
	options.Engine, options.Log, options.Set = d.engine, d.Log, d.Engine.Set
	options.BeforeRepair, options.OnLeadersRepair = d.recorder.Repairing, d.recorder.ObserveRepair
	options.OnRepair = func(attempt report.Repair, uid string) {
		recorder.Repaired(attempt, uid)
		d.recorder.ObserveRepair(attempt)
		d.Metrics.ObserveRepair(attempt)
	}
	options.Writer, err = remediate.NewWriter(d.Cluster.Config)
	if err != nil {
		return nil, err
	}
	store, err := pause.NewStore(d.Cluster.Config)
	if err != nil {
		return nil, err
	}
	options.OwnNamespace = d.OwnNamespace
	options.Pauses = pause.NewWatcher(d.Cluster.Client, store, options.OwnNamespace)
	d.Log.Info("remediation is on", "mode", string(options.Mode), "grace", options.Grace.String(),
		"dryRun", options.DryRun, "driftdNamespace", options.OwnNamespace)
	return repair.New(options), nil
}
