package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/version"
	"github.com/driftd/driftd/pkg/informer"
)

type runFlags struct {
	engine       engine.Options
	timing       informer.Timing
	ownNamespace string
	repair       repairFlags
	serve        serveFlags
	leader       leaderFlags
	admission    admissionFlags
	state        stateFlags
	history      recordingFlags
	notify       notifyFlags
	auditLogs    auditLogs
}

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
	flags := cmd.Flags()
	registerJudging(flags, &f.engine)
	flags.StringSliceVar(&f.engine.Labels, "metric-labels", nil, "copy these `labels` of an object to its metrics, as label_NAME")
	flags.DurationVar(&f.timing.Renewal, "watch-renewal", informer.DefaultRenewal,
		"renew each watch this often, which is also how a hung one is noticed")
	flags.DurationVar(&f.timing.Grace, "watch-grace", informer.DefaultGrace,
		"how long a watch may be down before its objects turn unknown")
	flags.StringVar(&f.ownNamespace, ownNamespaceFlag, "", "`namespace` that holds the Lease, the state, and the pauses for --all and for cluster-scoped objects (default: the pod's, or else --namespace)")
	f.repair.register(flags)
	f.serve.register(flags)
	f.leader.register(flags)
	f.admission.register(flags)
	f.state.register(flags)
	f.history.register(flags)
	f.notify.register(flags)
	f.auditLogs.register(flags)
	g.scan.register(flags)
	return cmd
}

func (f *runFlags) validate(paths []string) error {
	switch {
	case slices.Contains(paths, "-"):
		return errors.New("standard input cannot be watched: give run a file or a folder")
	case f.timing.Renewal < 2*time.Second:
		return fmt.Errorf("--watch-renewal %s: want 2s or more", f.timing.Renewal)
	case f.timing.Grace <= 0:
		return fmt.Errorf("--watch-grace %s: want more than 0s", f.timing.Grace)
	}
	return errors.Join(validateOwnNamespace(f.ownNamespace), f.repair.validate(), f.leader.validate(), f.admission.validate(),
		f.state.validate(), f.history.validate(), f.notify.validate(), f.auditLogs.validate(paths))
}

func (f *runFlags) run(cmd *cobra.Command, g *globals, paths []string) error {
	if err := f.validate(g.paths(paths)); err != nil {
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
	if err := f.serve.prepare(f.engine.Labels); err != nil {
		return err
	}
	g.scope.baselineFlag.watched = true
	reloading := daemon.NewReloading(g.config, g.scope.baselineFlag.location)
	desired, c, err := g.open(cmd, paths, reading{watchFiles: true, timing: f.timing})
	if err != nil {
		return err
	}
	auditLog := &daemon.AuditLog{Logs: audit.Logs{Paths: f.auditLogs, Stdin: cmd.InOrStdin()}}
	users := &daemon.Users{Admission: &f.admission.Admission, AuditLog: auditLog, Deployers: g.settings.Users.Deployers}
	scan := &daemon.Scan{Users: users}
	auditLog.Users, auditLog.Scan = users, scan
	if scan.Options, err = g.scanOptions(c, paths); err != nil {
		return err
	}
	f.admission.Metrics, f.state.Scan = f.serve.Metrics, scan
	f.history.Cluster, f.history.LogValues = c.Name, g.logFormat == "json"
	f.notify.Cluster, f.notify.State, f.notify.Metrics = c.Name, &f.state.State, f.serve.Metrics
	options := daemon.Options{
		Config: c.Config, Client: c.Client, Namespace: c.Namespace, OwnNamespace: f.ownNamespace, Source: desired, Log: g.log,
		Commands: g.answerCommands(cmd, paths, c),
		Parts: []daemon.Part{
			f.history.History, f.repair.Remediation, &f.admission.Admission, users, scan, &f.state.State, auditLog,
			f.notify.Notifications, f.serve.Serving, f.leader.LeaderElection,
		},
	}
	if options.Engine, err = g.engineOptions(c, f.engine); err != nil {
		return err
	}
	options.Parts = append(options.Parts, g.reloading(reloading, c, options.Engine))
	g.log.Info("starting", "version", version.Get().Version, "server", c.Client.Host(), "paths", g.paths(paths))
	return daemon.Run(cmd.Context(), options)
}
