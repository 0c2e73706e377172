package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/version"
)

// outputFlags say how check and status print a report, and what their exit status is.
type outputFlags struct {
	output  string
	verbose bool
	failOn  format.FailOn
}

func (f *outputFlags) registerFormat(flags *pflag.FlagSet) {
	flags.StringVarP(&f.output, "output", "o", "text", "`format` of the report: "+strings.Join(format.Names(), ", "))
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also show what was tolerated, ignored or skipped, and why")
}

func (f *outputFlags) register(flags *pflag.FlagSet) {
	f.registerFormat(flags)
	flags.StringSliceVar((*[]string)(&f.failOn), "fail-on", nil,
		"the `causes` and states that give exit status 1: "+strings.Join(format.FailOnWords(), ", ")+" (default: all)")
}

func (f *outputFlags) validate() error {
	if !slices.Contains(format.Names(), f.output) {
		return fmt.Errorf("--output %q: want one of %s", f.output, strings.Join(format.Names(), ", "))
	}
	return f.failOn.Validate()
}

// finish prints the reports, and returns their exit status.
func (f *outputFlags) finish(cmd *cobra.Command, results []format.Result, paths []string, several bool) error {
	for _, result := range results {
		f.failOn.RefuseBlindPass(result.Report)
	}
	options := f.options(cmd, paths)
	options.Several = several
	err := format.Write(cmd.OutOrStdout(), f.output, results, options)
	return exitWith(f.failOn.Status(format.Reports(results)...), "report", err)
}

func (f *outputFlags) options(cmd *cobra.Command, paths []string) format.Options {
	return format.Options{
		FailOn: f.failOn, Locate: format.Locator(paths), Version: version.Get().Version,
		Text: text.Options{Colour: text.Colour(cmd.OutOrStdout()), Verbose: f.verbose},
	}
}

// exitWith ends a command that has written a document, or has failed to.
func exitWith(status format.Status, document string, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("write the %s: %w", document, err)
	case status != format.Pass:
		return exitError{int(status)}
	}
	return nil
}

// answerCommands returns the commands that answer cmd's findings.
func (g *globals) answerCommands(cmd *cobra.Command, args []string, c *cluster) hint.Commands {
	daemon := cmd.Name() == "run"
	return hint.Invocation{
		Command: cmd, Paths: g.paths(args), Context: c.Context,
		Baseline: cmp.Or(g.scope.baselineFlag.location, baseline.DefaultFile),
		Daemon:   daemon, InPod: daemon && c.Context == "" && !cmd.Flags().Changed("server"),
	}.Commands()
}
