package main

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/command/check"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// scopeFlags say which objects and findings a command is about.
type scopeFlags struct {
	only         []string
	selector     string
	baselineFlag baselineFlag
	// inOneNamespace is set if --namespace narrows the command.
	inOneNamespace bool

	// These are nil if there is no selection, or no baseline.
	selection *selection.Selection
	baseline  *baseline.Current
}

// scoped gives a command --only, --selector and --baseline.
func (g *globals) scoped(cmd *cobra.Command) *cobra.Command {
	g.scope.baselineFlag.register(cmd,
		"`file`, or configmap:NAMESPACE/NAME, of accepted drift, which is neither reported nor repaired")
	return g.selective(cmd)
}

// selective gives a command --only, --selector and arguments of the form KIND/NAME, which its RunE is not given.
// The command fails if they match nothing: a typo must not pass for success.
func (g *globals) selective(cmd *cobra.Command) *cobra.Command {
	f, run := &g.scope, cmd.RunE
	f.registerOnly(cmd.Flags())
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "",
		"only the objects whose declared `labels` match, as in kubectl")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := withoutObjects(cmd, args)
		if err := f.parse(args, paths); err != nil {
			return err
		}
		if err := run(cmd, paths); err != nil || f.selection == nil || cmd.Context().Err() != nil {
			return err
		}
		return f.selection.Unmatched()
	}
	return cmd
}

func (f *scopeFlags) registerOnly(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.only, "only", nil,
		"only the objects that match this `[namespace/]kind/name`, with globs; may be repeated")
}

// parse makes the selection from the flags and the KIND/NAME arguments. Others has the remaining arguments.
func (f *scopeFlags) parse(args, others []string) (err error) {
	named := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return slices.Contains(others, arg) })
	f.selection, err = selection.Parse(slices.Concat(f.only, named), f.selector)
	return err
}

// selects is engine.Options.Select.
func (f *scopeFlags) selects(served *informer.Discovery, id object.ID, labels map[string]string) bool {
	var kinds selection.Kinds
	if served != nil {
		kinds = served
	}
	return f.selection == nil || f.selection.Matches(kinds, id, labels)
}

// apply reads the baseline, and sets the engine's options for it and for the selection.
func (f *scopeFlags) apply(c *cluster, options *engine.Options) (err error) {
	if f.selection != nil {
		options.Select = f.selects
	}
	f.baseline, err = f.baselineFlag.load(c)
	if f.baseline != nil {
		options.Baseline = f.baseline
	}
	return err
}

func (f *scopeFlags) view(options engine.Options) baseline.View {
	return baseline.View{Whole: f.selection == nil && !f.inOneNamespace, Orphans: options.Set.Name != ""}
}

// annotate completes a report: it names the cluster, and says how the report stands to the request and to the baseline.
func (g *globals) annotate(r *report.Report, c *cluster, options engine.Options) {
	r.Stamp(c.Name)
	releases, _ := g.sources.helm.patterns() // newSource has returned the error
	check.Request{
		Implied: g.sources.scope.Implied, GitOps: g.sources.gitOps.enabled,
		Releases: releases, Selection: g.scope.selection,
	}.Annotate(r)
	if f := &g.scope; f.baseline != nil {
		r.Baseline = f.baseline.Load().Summarize(r, f.view(options))
	}
}
