package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/atomicfile"
	"github.com/driftd/driftd/pkg/manifest"
)

type acceptFlags struct {
	onceFlags
	path, reason string
	period       time.Duration
	dropOnly     bool
}

func newAccept(g *options) *cobra.Command {
	f := &acceptFlags{}
	cmd := &cobra.Command{
		Use:   "accept [PATH...] --baseline FILE",
		Short: "Live with the present drift: write it to a baseline",
		Long: `Write the present findings to a baseline file. A command that is given that file
as --baseline neither reports nor repairs them, until the live or the declared
value changes, or the time is up. Of the objects compared, entries that no longer
match are dropped.

The exit status is 0 if every object was compared, and 2 if not.`,
		Example: `  driftd accept ./manifests --baseline baseline.yaml --reason "from before driftd"
  driftd accept ./manifests --baseline baseline.yaml --only deploy/web --for 7d`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, args []string) error { return f.accept(cmd, g, args) },
	}
	flags := cmd.Flags()
	f.register(flags)
	g.scan.register(flags)
	flags.StringVar(&f.path, "baseline", "", "`file` to write; it is made if there is none")
	flags.StringVar(&f.reason, "reason", "", "why the drift is accepted")
	flags.Func("for", "accept it for this `duration`, such as 12h or 7d (default: until it changes)", f.setPeriod)
	flags.BoolVar(&f.dropOnly, "drop-stale", false, "accept nothing, and drop all stale entries, also those of objects that are no longer declared")
	cmd.MarkFlagsMutuallyExclusive("drop-stale", "for")
	cmd.MarkFlagsMutuallyExclusive("drop-stale", "reason")
	return cmd
}

func (f *acceptFlags) setPeriod(text string) (err error) {
	if days, parseErr := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); parseErr == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprint(days*24, "h")
	}
	if f.period, err = time.ParseDuration(text); err != nil || f.period <= 0 {
		return errors.New("want a duration such as 12h or 7d")
	}
	return nil
}

func (f *acceptFlags) accept(cmd *cobra.Command, g *options, args []string) error {
	if f.path == "" {
		return errors.New("name the file to write, as in: --baseline " + suggestedBaseline)
	}
	before, err := manifest.ReadFile(f.path)
	if err == nil {
		before = append([]byte{}, before...) // an empty file is still a file
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the baseline %s: %w", f.path, err)
	}
	old, err := baseline.Parse(f.path, before)
	if err != nil {
		return err
	}
	return f.compare(cmd, g, args, func(c comparison) error {
		update := baseline.Update{
			Report: c.report, View: g.scope.view(f.engine), Findings: c.findings(), Reason: f.reason, DropOnly: f.dropOnly,
			Renew: g.scope.selection != nil && (f.reason != "" || f.period > 0),
		}
		if f.period > 0 {
			update.Until = time.Now().Add(f.period + time.Second - 1).Truncate(time.Second)
		}
		next, changes := old.Update(update)
		if len(changes.Accepted)+len(changes.Dropped) > 0 || before == nil && !c.report.Incomplete() {
			if err := atomicfile.Replace(f.path, before, next.Bytes()); err != nil {
				return err
			}
		}
		var lines []string
		for _, name := range changes.Accepted {
			lines = append(lines, "accepted  "+name)
		}
		for _, name := range changes.Dropped {
			lines = append(lines, "dropped   "+name)
		}
		lines = append(lines, fmt.Sprintf("%s: %d accepted, %d dropped, %d in all", f.path, len(changes.Accepted), len(changes.Dropped), next.Len()))
		for _, line := range lines {
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), text.Safe(line)); err != nil {
				return err
			}
		}
		return reportErrors(cmd, c.report)
	})
}

func (c comparison) findings() (all []baseline.Finding) {
	for _, o := range c.report.Objects {
		if v, ok := c.engine.Verdict(o.ID()); ok && v.Manifest != nil {
			all = append(all, baseline.OfResult(v.Input, v.Result)...)
		} else {
			all = append(all, baseline.OfObject(o)...)
		}
	}
	return all
}

// reportErrors ends a command that has done what it could: it prints what kept it from the rest.
func reportErrors(cmd *cobra.Command, r *report.Report) error {
	if !r.Incomplete() {
		return nil
	}
	cmd.PrintErrln(text.Errors(r))
	return exitError{exitTrouble}
}
