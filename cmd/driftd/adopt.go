package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/internal/write/adopt"
	"github.com/driftd/driftd/pkg/manifest"
)

type adoptFlags struct {
	onceFlags
	dryRun bool
	causes []string
	chart  chartFlags
}

func newAdopt(g *globals) *cobra.Command {
	f := &adoptFlags{}
	cmd := &cobra.Command{
		Use:   "adopt [PATH...] [KIND/NAME...]",
		Short: "Keep people's edits: write the live values into the manifests",
		Long: `Write people's edits into the manifests. Every other byte of a file stays, and
under an overlay the change goes into the overlay. With --scan, an object that
nothing declares becomes a new file. For a Helm release it names the value to
change, and with --chart and --values it changes it. The cluster is only read.

The exit status is 0 if every edit was adopted, and 2 if not.`,
		Example: `  driftd adopt ./manifests deploy/web
  driftd adopt ./overlays/prod --dry-run > hotfix.patch
  driftd adopt --helm-releases=shop/web --chart ./chart --values prod.yaml`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.validate(g.paths(args)); err != nil {
				return err
			}
			return f.compare(cmd, g, args, func(c comparison) error { return f.adopt(cmd, g, args, c) })
		},
	}
	flags := cmd.Flags()
	f.register(flags)
	f.chart.register(flags)
	g.scan.register(flags)
	flags.BoolVar(&f.dryRun, "dry-run", false, "print a patch for git apply, and change nothing")
	flags.StringSliceVar(&f.causes, "cause", []string{string(report.Edit)},
		"adopt the differences with these `causes`: edit, unclear, release")
	return cmd
}

func (f *adoptFlags) validate(paths []string) error {
	if slices.Contains(paths, "-") {
		return errors.New("adopt writes to files: name a file or a folder")
	}
	for _, cause := range f.causes {
		if err := oneOf("cause", cause, "edit", "unclear", "release"); err != nil {
			return err
		}
	}
	return f.chart.read()
}

// notAdoptable says why an object in each of these states is left.
var notAdoptable = map[report.State]error{
	report.Missing:  errors.New("it is not in the cluster: delete its manifest to keep it so"),
	report.Orphaned: errors.New("it was taken out of the manifests: restore it from their history"),
	report.Edited:   errors.New("no file declares it: something else made it"),
}

func (f *adoptFlags) adopt(cmd *cobra.Command, g *globals, args []string, c comparison) error {
	if err := f.chart.checkRelease(c.report); err != nil {
		return err
	}
	options := adopt.Options{
		Comparator: c.engine.Comparator(), Secrets: c.engine.Secrets(),
		Paths: g.paths(args), Cluster: c.cluster, ChartOf: f.chart.finder(c.cluster),
	}
	for _, cause := range f.causes {
		options.Causes = append(options.Causes, report.Cause(cause))
	}
	options.Load = func(ctx context.Context, overlay map[string][]byte) (*source.Snapshot, error) {
		files := g.manifestOptions(cmd, args)
		files.Overlay = overlay
		desired, err := g.newSource(files, c.cluster, readOnce)
		if err != nil {
			return nil, err
		}
		return source.Load(ctx, desired)
	}
	var outcomes []adopt.Outcome
	for _, o := range c.report.Objects {
		refusal := notAdoptable[o.State]
		if v, _ := c.engine.Verdict(o.ID()); o.State == report.Drifted {
			options.Drifted = append(options.Drifted, driftedOf(v))
		} else if len(options.Paths) == 0 && (o.State == report.Undeclared || o.State == report.Edited) {
			refusal = errors.New("no file declares it: name a folder of manifests")
		} else if o.State == report.Undeclared {
			options.Undeclared = append(options.Undeclared, o)
		}
		if refusal != nil {
			outcomes = append(outcomes, adopt.Outcome{ID: o.ID(), Refusal: refusal})
		}
	}
	plan, err := adopt.NewPlan(cmd.Context(), options)
	if err != nil {
		return err
	}
	var withheld []string
	if f.dryRun {
		withheld, err = plan.WritePatch(cmd.OutOrStdout(), patchPath)
	} else {
		uninterrupted(func() { err = plan.Write(cmd.Context()) })
	}
	if err != nil {
		return err
	}
	for _, path := range withheld {
		const why = "a credential is beside its changed lines; adopt it without --dry-run"
		cmd.PrintErrln(text.Safe("not in the patch  " + format.FromWorkingFolder(path) + ": " + why))
	}
	if len(options.Undeclared) > 0 { // an empty folder is a fine place to start
		c.report.Errors = slices.DeleteFunc(c.report.Errors,
			func(e report.Error) bool { return e.Reason == manifest.ReasonNoObjects })
	}
	refused := f.print(cmd, append(plan.Outcomes, outcomes...))
	if err := reportErrors(cmd, c.report); err != nil || refused+len(withheld) == 0 {
		return err
	}
	return exitError{exitTrouble}
}

func driftedOf(v engine.Verdict) adopt.Drifted {
	d := adopt.Drifted{
		Application: v.Object.Application, Manifest: v.Manifest, Input: v.Input, Findings: v.Result.Findings,
	}
	for _, entry := range v.History.Entries {
		d.Causes = append(d.Causes, entry.Cause)
	}
	return d
}

// print lists the outcomes, and returns the number of refusals. In a dry run, standard output holds the patch alone.
func (f *adoptFlags) print(cmd *cobra.Command, outcomes []adopt.Outcome) (refused int) {
	out, verb := cmd.OutOrStdout(), "adopted"
	if f.dryRun {
		out, verb = cmd.ErrOrStderr(), "would adopt"
	}
	subject := func(o adopt.Outcome) string { return strings.TrimSpace(o.ID.String() + " " + o.Path) }
	for _, o := range outcomes {
		place := "in " + format.FromWorkingFolder(o.File)
		if o.Values != "" {
			place += ", as " + o.Values
		} else if o.File == "" {
			place = "by another object's edit"
		}
		if o.Refusal == nil {
			fmt.Fprintln(out, text.Safe(verb+"  "+subject(o)+"  "+place))
		}
	}
	for _, o := range outcomes {
		if errors.Is(o.Refusal, adopt.ErrRelease) {
			cmd.PrintErrln(text.Safe(fmt.Sprintf("left  %s: %v", subject(o), o.Refusal)))
		} else if o.Refusal != nil {
			refused++
			cmd.PrintErrln(text.Safe(fmt.Sprintf("not adopted  %s: %v", subject(o), o.Refusal)))
		}
	}
	if len(outcomes) == 0 {
		fmt.Fprintln(out, "nothing to adopt")
	}
	return refused
}

// patchPath names a file as git does: from the top of its checkout, or else from the working folder.
func patchPath(path string) string {
	if top := git.Root(filepath.Dir(path)); top != "" {
		if relative, err := filepath.Rel(top, path); err == nil {
			return filepath.ToSlash(relative)
		}
	}
	return format.FromWorkingFolder(path)
}
