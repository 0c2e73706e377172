package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/undo"
	"github.com/driftd/driftd/pkg/remediate"
)

type undoFlags struct {
	onceFlags
	fields []string
	dryRun bool
}

func newUndo(g *globals) *cobra.Command {
	f := &undoFlags{}
	cmd := &cobra.Command{
		Use:   "undo [PATH...] KIND/NAME...",
		Short: "Take back what was done by hand to some objects",
		Long: `Take back what was done by hand to some objects: changes, additions, removals,
scalings and deletions. It restores what Helm, Flux or Argo CD says it deployed,
or else what the manifests at PATH declare. It keeps accepted drift, leaves
releases alone, and makes no Helm revision.

The exit status is 0 if nothing that was done by hand is left, and 2 if
something is. The output says why.`,
		Example: `  driftd undo deploy/web -n shop --dry-run
  driftd undo deploy/web -n shop --field .spec.replicas
  driftd undo ./manifests service/web configmap/settings`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if g.scope.selection == nil {
				paths = slices.DeleteFunc(paths, selection.IsNoPath) // such as a kind with no name
				example := slices.Concat([]string{cmd.CommandPath()}, paths, []string{"deploy/web"})
				return fmt.Errorf("name the objects, as in: %s", strings.Join(example, " "))
			}
			return f.compare(cmd, g, paths, func(c comparison) error { return f.undo(cmd, g, c) })
		},
	}
	f.register(cmd.Flags())
	cmd.Flags().StringArrayVar(&f.fields, "field", nil,
		"undo only this `path` of the report, and what is beneath it; may be repeated")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what would be undone; needs no right to write")
	return cmd
}

func (f *undoFlags) undo(cmd *cobra.Command, g *globals, c comparison) (err error) {
	if err := f.checkArguments(g, c.report); err != nil {
		_ = reportErrors(cmd, c.report) // they may be why, and err gives the same status
		return err
	}
	options := undo.Options{Fields: f.fields, ByPattern: !g.scope.selection.NamesOnly(c.report.Objects)}
	if !f.dryRun {
		options.Writer, err = remediate.NewWriter(c.cluster.Config)
	}
	if err != nil {
		return err
	}
	results := undo.Run(cmd.Context(), c.engine, c.report.Objects, options)
	if err := undo.Write(cmd.OutOrStdout(), results, f.dryRun); err != nil {
		return err
	}
	if slices.ContainsFunc(results, undo.Result.Failed) {
		_ = reportErrors(cmd, c.report) // the status is the same
		return exitError{exitTrouble}
	}
	if options.ByPattern {
		return reportErrors(cmd, c.report) // what could not be read may have matched too
	}
	return nil
}

// checkArguments comes before any write, so that a typo undoes nothing.
func (f *undoFlags) checkArguments(g *globals, r *report.Report) error {
	if g.scope.selection.Unmatched() != nil { // the report's errors say which
		return errors.Join(errors.New("nothing was undone: each object must be in a release, an application or a PATH"),
			uncovered(r))
	}
	return errors.Join(undo.CheckFields(f.fields, r.Objects), g.scope.selection.Ambiguous(r.Objects))
}

// uncovered returns an error with one line for each reason why applications are not covered,
// since hundreds may share one.
func uncovered(r *report.Report) error {
	names := map[string][]string{}
	for _, a := range r.Applications {
		if a.State == report.Uncovered {
			names[a.Reason] = append(names[a.Reason], a.Name)
		}
	}
	var errs []error
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		subject := names[reason][0] + ", which is"
		if others := len(names[reason]) - 1; others > 0 {
			subject = fmt.Sprintf("%s or %d more, which are", names[reason][0], others)
		}
		errs = append(errs, fmt.Errorf("it may be in %s not covered: %s", subject, reason))
	}
	return errors.Join(errs...)
}
