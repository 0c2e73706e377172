package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/internal/pause"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/version"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// daemon is the parts of `run`, while they are wired together.
type daemon struct {
	cluster *cluster
	engine  *engine.Engine
	log     *slog.Logger
	heap    *pacer
	// set is the name given with --set.
	set string
	// givenHome is the namespace given with --driftd-namespace.
	givenHome string
	// report is the engine's, with whatever the parts wired so far add to it.
	report func() *report.Report

	// Every replica runs the tasks until their context ends. An error from one stops the daemon.
	tasks []func(context.Context) error
	// Only the leader runs the writers, which are started again with each term.
	writers []func(context.Context) error

	onRepair []func(report.Repair)
	onLeader []func(leading bool)
}

type runFlags struct {
	engine engine.Options
	repair repairFlags
	serve  serveFlags
	leader leaderFlags
}

func newRun(g *options) *cobra.Command {
	f := &runFlags{}
	cmd := &cobra.Command{
		Use:   "run PATH...",
		Short: "Watch the cluster and the manifests, and serve metrics and a status page",
		Long: `Watch the cluster and the manifests, and serve metrics and a status page.

It exits only for what waiting cannot mend, such as a bad flag. What it cannot
see for now it reports as unknown, and it keeps trying.`,
		Example: `  driftd run ./manifests
  driftd run ./manifests --remediate=edits --grace 1m`,
		Args: needPaths,
		RunE: func(cmd *cobra.Command, paths []string) error { return f.run(cmd, g, paths) },
	}
	flags := cmd.Flags()
	registerJudging(flags, &f.engine)
	flags.StringSliceVar(&f.engine.Labels, "metric-labels", nil, "copy these `labels` of an object to its metrics, as label_NAME")
	flags.DurationVar(&f.engine.WatchRenewal, "watch-renewal", informer.DefaultRenewal, "renew each watch this often, which is also how a hung one is noticed")
	flags.DurationVar(&f.engine.WatchGrace, "watch-grace", informer.DefaultGrace, "how long a watch may be down before its objects turn unknown")
	f.repair.register(flags)
	f.serve.register(flags)
	f.leader.register(flags)
	return cmd
}

func (f *runFlags) validate(paths []string) error {
	switch {
	case slices.Contains(paths, "-"):
		return errors.New("standard input cannot be watched: give run a file or a folder")
	case f.engine.WatchRenewal < 2*time.Second:
		return fmt.Errorf("--watch-renewal %s: want 2s or more", f.engine.WatchRenewal)
	case f.engine.WatchGrace <= 0:
		return fmt.Errorf("--watch-grace %s: want more than 0s", f.engine.WatchGrace)
	}
	return nil
}

func (f *runFlags) run(cmd *cobra.Command, g *options, paths []string) error {
	if err := f.validate(paths); err != nil {
		return err
	}
	if err := f.serve.prepare(f.engine.Labels); err != nil {
		return err
	}
	loader, c, err := g.open(cmd, paths)
	if err != nil {
		return err
	}
	d := &daemon{cluster: c, log: g.log, heap: &g.heap, set: f.engine.Set, givenHome: f.repair.heal.Home}
	f.engine.Log = g.log
	if d.engine, err = g.newEngine(d.cluster, f.engine); err != nil {
		return err
	}
	d.report = d.engine.Report
	for _, wire := range []func(*daemon) error{f.repair.wire, f.serve.wire, f.leader.wire} {
		if err := wire(d); err != nil {
			return err
		}
	}
	d.log.Info("starting", "version", version.Get().Version, "server", d.cluster.Config.Host, "paths", paths)
	return d.run(cmd.Context(), loader)
}

func (d *daemon) run(parent context.Context, loader *manifest.Loader) error {
	group, ctx := errgroup.WithContext(parent)
	group.Go(func() error { d.engine.Run(ctx); return nil })
	group.Go(func() error { loader.Watch(ctx, d.declare); return nil })
	group.Go(func() error { d.announce(ctx); return nil })
	for _, task := range d.tasks {
		group.Go(func() error { return task(ctx) })
	}
	if err := group.Wait(); err != nil && parent.Err() == nil {
		return err
	}
	d.log.Info("stopped")
	return nil
}

// home returns driftd's own namespace.
func (d *daemon) home() (string, error) {
	if d.givenHome != "" {
		return d.givenHome, nil
	}
	return pause.Home(d.cluster.Config, d.cluster.Namespace)
}

func (d *daemon) declare(snapshot *manifest.Snapshot) {
	log := d.log
	if snapshot.Revision != "" {
		log = log.With("revision", snapshot.Revision)
	}
	log.Info("manifests loaded", "objects", len(snapshot.Objects), "errors", len(snapshot.Errors))
	d.heap.loaded.Store(true)
	d.engine.Declare(snapshot)
}

func (d *daemon) announce(ctx context.Context) {
	select {
	case <-d.engine.Ready():
	case <-ctx.Done():
		return
	}
	log, counts := d.log, d.engine.Report().Counts()
	for _, state := range report.States() {
		log = log.With(string(state), counts[state])
	}
	log.Info("ready")
}
