package main

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/output/format"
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
	out := bufio.NewWriter(cmd.OutOrStdout())
	err := format.Write(out, f.output, results, format.Options{
		FailOn: f.failOn, Locate: format.Locator(paths), Version: version.Get().Version,
		Several: several, Text: text.Options{Colour: text.Colour(cmd.OutOrStdout()), Verbose: f.verbose},
	})
	if err := errors.Join(err, out.Flush()); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	if status := f.failOn.Status(format.Reports(results)...); status != format.Pass {
		return exitError{int(status)}
	}
	return nil
}
