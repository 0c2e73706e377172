package main

import (
	"cmp"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/command/check"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// onceFlags are those of the commands that compare once: check, accept, adopt and undo.
type onceFlags struct {
	engine    engine.Options
	timeout   time.Duration
	auditLogs auditLogs
}

func (f *onceFlags) register(flags *pflag.FlagSet) {
	registerEngineFlags(flags, &f.engine)
	flags.DurationVar(&f.timeout, "timeout", 0, "give up on the comparison after this long (default: never)")
}

// comparison is the outcome of comparing once. Its engine is still running, and can be asked for each verdict.
type comparison struct {
	cluster *cluster
	engine  *engine.Engine
	report  *report.Report
}

// compare judges every object, and passes the outcome to use.
// After a timeout, the report has the verdicts so far and an error.
func (f *onceFlags) compare(cmd *cobra.Command, g *globals, paths []string, use func(comparison) error) error {
	if err := cmp.Or(atLeast("timeout", f.timeout, 0), f.auditLogs.validate(g.paths(paths))); err != nil {
		return err
	}
	how := readOnce
	how.names = g.scope.selection.Names()
	desired, c, err := g.open(cmd, paths, how)
	if err != nil {
		return err
	}
	judging, err := g.engineOptions(c, f.engine)
	if err != nil {
		return err
	}
	scanning, err := g.scanOptions(c, paths)
	if err != nil {
		return err
	}
	running := check.New(check.Options{
		Source: desired, Engine: judging, Scan: scanning, Timeout: f.timeout,
		CoversCluster: g.sources.scope.Implied, InOneNamespace: g.scope.inOneNamespace,
		Probe:     len(g.paths(paths)) == 0 || g.cluster.oneOfSeveral,
		AuditLogs: f.auditLogs.open(cmd, c),
		Users:     attribution.Users{Deployers: g.settings.Users.Deployers},
	})
	progress := cmd.ErrOrStderr()
	if g.cluster.oneOfSeveral {
		progress = io.Discard
	}
	endProgress := text.Progress(progress, func() int { return len(running.Engine.Report().Objects) })
	r, complete, err := running.Run(cmd.Context())
	defer running.Stop()
	endProgress()
	if err != nil {
		return err
	}
	if complete {
		g.annotate(r, c, f.engine)
	} else {
		r.Stamp(c.Name)
	}
	return use(comparison{c, running.Engine, r})
}
