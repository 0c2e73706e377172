package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/version"
)

// outputFlags say how check and status print a report, and what their exit status is.
type outputFlags struct {
	output  string
	verbose bool
	failOn  format.FailOn
}

func outputs() []string { return []string{"text", "json", "markdown", "junit", "sarif"} }

func (f *outputFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&f.output, "output", "o", "text", "`format` of the report: "+strings.Join(outputs(), ", "))
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also show what was tolerated, ignored or skipped, and why")
	flags.StringSliceVar((*[]string)(&f.failOn), "fail-on", nil,
		"the `causes` and states that give exit status 1: "+strings.Join(format.FailOnWords(), ", ")+" (default: all but uncovered)")
}

func (f *outputFlags) validate() error {
	if !slices.Contains(outputs(), f.output) {
		return fmt.Errorf("--output %q: want one of %s", f.output, strings.Join(outputs(), ", "))
	}
	return f.failOn.Validate()
}

// finish prints the report, and returns its exit status.
func (f *outputFlags) finish(cmd *cobra.Command, r *report.Report, paths []string, commands text.Commands) (err error) {
	out := bufio.NewWriter(cmd.OutOrStdout())
	options := format.Options{FailOn: f.failOn, Locate: locator(paths), Version: version.Get().Version}
	switch f.output {
	case "json":
		err = r.WriteJSON(out)
	case "markdown":
		err = format.Markdown(out, r, options)
	case "junit":
		err = format.JUnit(out, r, options)
	case "sarif":
		err = format.SARIF(out, r, options)
	default:
		err = text.Write(out, r, text.Options{Colour: text.Colour(cmd.OutOrStdout()), Verbose: f.verbose, Commands: commands})
	}
	switch err = errors.Join(err, out.Flush()); {
	case err != nil:
		return fmt.Errorf("write the report: %w", err)
	case r.Incomplete():
		return exitError{exitTrouble}
	case f.failOn.Report(r):
		return exitError{exitDrift}
	}
	return nil
}

// locator finds the files that a report's sources name. With one path they are relative
// to it, or to its folder if it is a file. With several, each starts with its own.
func locator(paths []string) func(string) string {
	found := map[string]string{}
	return func(file string) string {
		if path, ok := found[file]; ok || len(paths) == 0 {
			return path
		}
		base := paths[0]
		if !isFolder(base) {
			base = filepath.Dir(base)
		}
		candidates := []string{filepath.Join(base, file), file}
		if len(paths) > 1 {
			slices.Reverse(candidates)
		}
		found[file] = ""
		if i := slices.IndexFunc(candidates, func(path string) bool { _, err := os.Stat(path); return err == nil }); i >= 0 {
			found[file] = fromWorkingFolder(candidates[i])
		}
		return found[file]
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// fromWorkingFolder returns a relative path with forward slashes, where there is one.
func fromWorkingFolder(path string) string {
	if dir, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && !strings.HasPrefix(path, dir+string(filepath.Separator)) {
			dir = resolved
		}
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}
