package daemon

import (
	"context"

	"github.com/driftd/driftd/internal/output/events"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/internal/write/repair"
	"github.com/driftd/driftd/pkg/remediate"
)

// Remediation is the part that repairs objects and writes Events.
type Remediation struct {
	// Of Repair, only what a flag sets is filled in.
	Repair repair.Options
	// Events has an Event written for detected drift, as there always is for a repair.
	Events bool
}

func (r Remediation) wire(d *daemon) error {
	if r.Repair.Mode == repair.Off && !r.Events {
		return nil
	}
	recorder, err := events.New(d.Config, d.Log)
	if err != nil {
		return err
	}
	if r.Events {
		d.onEvent = append(d.onEvent, recorder.Follow(d.engine))
	}
	lead := func(ctx context.Context) { <-ctx.Done() }
	if r.Repair.Mode != repair.Off {
		controller, err := r.newController(d, recorder)
		if err != nil {
			return err
		}
		d.annotators = append(d.annotators, controller.Annotate)
		d.tasks = append(d.tasks, untilStopped(controller.Run))
		lead = controller.Lead
	}
	if r.Events || !r.Repair.DryRun {
		d.leaderTasks = append(d.leaderTasks, untilStopped(func(ctx context.Context) { recorder.Run(ctx, lead) }))
	}
	return nil
}

func (r Remediation) newController(d *daemon, recorder *events.Recorder) (_ *repair.Controller, err error) {
	options := r.Repair
	options.Engine, options.Log, options.Set = d.engine, d.Log, d.Engine.Set
	options.BeforeRepair = d.recorder.Repairing
	options.OnRepair = func(attempt report.Repair, uid string) {
		recorder.Repaired(attempt, uid)
		for _, listener := range d.onRepair {
			listener(attempt)
		}
	}
	if options.Writer, err = remediate.NewWriter(d.Config, d.engine.Comparator()); err != nil {
		return nil, err
	}
	store, err := pause.NewStore(d.Config)
	if err != nil {
		return nil, err
	}
	if options.OwnNamespace, err = d.ownNamespace(); err != nil {
		return nil, err
	}
	options.Pauses = pause.NewWatcher(d.Client, store, options.OwnNamespace)
	d.Log.Info("remediation is on", "mode", string(options.Mode), "grace", options.Grace.String(),
		"dryRun", options.DryRun, "driftdNamespace", options.OwnNamespace)
	return repair.New(options), nil
}
