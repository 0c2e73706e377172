package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/version"
)

func newRun(g *globals) *cobra.Command {
	f := &runFlags{}
	cmd := &cobra.Command{
		Use:   "run [PATH...]",
		Short: "Watch the cluster and the manifests, and serve metrics and a status page",
		Long: `Watch the cluster and the manifests, and serve metrics and a status page.

It exits only for what waiting cannot fix, such as a bad flag. What it cannot
see for now it reports as unknown, and it keeps trying.`,
		Example: `  driftd run ./manifests
  driftd run ./manifests --remediate=edits --grace 1m`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, paths []string) error { return f.run(cmd, g, paths) },
	}
	f.registerWatching(cmd.Flags())
	f.registerWriting(cmd.Flags())
	f.registerOutputs(cmd.Flags())
	g.scan.register(cmd.Flags())
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, g *globals, paths []string) error {
	if err := errors.Join(f.validateWatching(g.paths(paths)), f.validateWriting(), f.validateOutputs()); err != nil {
		return err
	}
	outliveReaders()
	logs := daemon.NewLogQueue(cmd.ErrOrStderr(), func(lines int) {
		g.log.Warn("log lines were dropped, as nothing read them", "lines", lines)
	})
	defer logs.Close()
	if err := g.startLogging(logs); err != nil {
		return err
	}
	if err := f.complete(cmd, g, paths); err != nil {
		return err
	}
	g.log.Info("starting", "version", version.Get().Version, "server", f.Cluster.Client.Host(), "paths", g.paths(paths))
	return daemon.Run(cmd.Context(), f.Options)
}

// complete fills in the options that no single flag sets.
func (f *runFlags) complete(cmd *cobra.Command, g *globals, paths []string) (err error) {
	f.metrics.Labels, f.metrics.Build = f.Engine.Labels, version.Get()
	f.Metrics, err = metrics.New(f.metrics)
	if err != nil {
		return fmt.Errorf("--metric-labels: %w", err)
	}
	f.Metrics.InstrumentClientGo() // before the first work queue is made

	g.scope.baselineFlag.watched = true
	f.Reloading = daemon.NewReloading(g.config, g.scope.baselineFlag.location)
	f.Source, f.Cluster, err = g.open(cmd, paths, reading{watchFiles: true, timing: f.timing})
	if err != nil {
		return err
	}
	f.Scan, err = g.scanOptions(f.Cluster, paths)
	if err != nil {
		return err
	}
	f.Engine, err = g.engineOptions(f.Cluster, f.Engine)
	f.Reloading.Config.Store(&g.settings)
	f.Reloading.Baseline = g.scope.baseline
	f.AuditLogs, f.Commands = f.auditLogs.open(cmd, f.Cluster), g.answerCommands(cmd, paths, f.Cluster)
	f.Annotate = func(r *report.Report) { g.annotate(r, f.Cluster, f.Engine) }
	f.Log, f.LogValues = g.log, g.logFormat == "json"
	return err
}
