package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/events"
	"github.com/driftd/driftd/internal/heal"
	"github.com/driftd/driftd/internal/pause"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/applyset"
	"github.com/driftd/driftd/pkg/remediate"
)

// repairFlags sets up the daemon's writers.
type repairFlags struct {
	mode   string
	events bool
	heal   heal.Options
}

func (f *repairFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.mode, "remediate", string(heal.Off), "what to put back: off, edits (people's changes only) or all")
	flags.DurationVar(&f.heal.Grace, "grace", 10*time.Second, "how long drift must stand before it is repaired")
	flags.BoolVar(&f.heal.DryRun, "dry-run", false, "log and report what --remediate would do, and repair nothing")
	flags.IntVar(&f.heal.PerMinute, "repairs-per-minute", 120, "the most repairs to start in a minute, over all objects")
	flags.StringVar(&f.heal.Home, homeFlag, "", "`namespace` that holds the pauses for --all and for cluster-scoped objects (default: the pod's, or else --namespace)")
	flags.BoolVar(&f.events, "events", false, "write a Kubernetes Event for detected drift, as there always is for a repair")
}

func (f *repairFlags) validate() error {
	switch f.heal.Mode = heal.Mode(f.mode); {
	case f.heal.Mode != heal.Off && f.heal.Mode != heal.Edits && f.heal.Mode != heal.All:
		return fmt.Errorf("--remediate %q: want off, edits or all", f.mode)
	case f.heal.DryRun && f.heal.Mode == heal.Off:
		return errors.New("--dry-run needs --remediate=edits or --remediate=all")
	case f.heal.Grace < 0:
		return fmt.Errorf("--grace %s: want 0s or more", f.heal.Grace)
	case f.heal.PerMinute < 1:
		return fmt.Errorf("--repairs-per-minute %d: want 1 or more", f.heal.PerMinute)
	}
	return validateHome(f.heal.Home)
}

func (f *repairFlags) wire(d *daemon) error {
	if err := f.validate(); err != nil || f.heal.Mode == heal.Off && !f.events {
		return err
	}
	recorder, err := events.New(d.cluster.Config, d.log)
	if err != nil {
		return err
	}
	if f.events {
		recorder.Follow(d.engine)
	}
	lead := func(ctx context.Context) { <-ctx.Done() }
	if f.heal.Mode != heal.Off {
		healer, err := f.newHealer(d, recorder)
		if err != nil {
			return err
		}
		bare := d.report
		d.report = func() *report.Report { return healer.Annotate(bare()) }
		d.tasks = append(d.tasks, func(ctx context.Context) error { healer.Run(ctx); return nil })
		lead = healer.Lead
	}
	if f.events || !f.heal.DryRun {
		d.writers = append(d.writers, func(ctx context.Context) error { recorder.Run(ctx, lead); return nil })
	}
	return nil
}

func (f *repairFlags) newHealer(d *daemon, recorder *events.Recorder) (_ *heal.Healer, err error) {
	options := f.heal
	options.Engine, options.Client, options.Log = d.engine, d.cluster.Client, d.log
	options.Set = applyset.Set{Namespace: d.cluster.Namespace, Name: d.set}
	options.OnRepair = func(repair report.Repair, uid string) {
		recorder.Repaired(repair, uid)
		for _, listener := range d.onRepair {
			listener(repair)
		}
	}
	if options.Writer, err = remediate.NewWriter(d.cluster.Config, d.engine.Comparator()); err != nil {
		return nil, err
	}
	if options.Pauses, err = pause.NewStore(d.cluster.Config); err != nil {
		return nil, err
	}
	if options.Home, err = d.home(); err != nil {
		return nil, err
	}
	d.log.Info("remediation is on", "mode", f.mode, "grace", options.Grace.String(), "dryRun", options.DryRun, "driftdNamespace", options.Home)
	return heal.New(options), nil
}
