package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/git"
	"github.com/driftd/driftd/internal/write/adopt"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

type adoptFlags struct {
	onceFlags
	dryRun bool
}

func newAdopt(g *options) *cobra.Command {
	f := &adoptFlags{}
	cmd := &cobra.Command{
		Use:   "adopt PATH...",
		Short: "Keep the present drift: write the live values into the manifests",
		Long: `Write the live values into the manifests. Every other byte of a file stays, and
under an overlay the change goes into the overlay. With --scan, an object that
nothing declares becomes a new file. The cluster is only read.

The exit status is 0 if everything was adopted, and 2 if not.`,
		Example: `  driftd adopt ./manifests --only deploy/web
  driftd adopt ./overlays/prod --dry-run > hotfix.patch`,
		Args: g.needSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			if paths := g.paths(args); len(paths) == 0 || slices.Contains(paths, "-") {
				return errors.New("adopt writes to files: name a file or a folder")
			}
			return f.compare(cmd, g, args, func(c comparison) error { return f.adopt(cmd, g, args, c) })
		},
	}
	f.register(cmd.Flags())
	g.scan.register(cmd.Flags())
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print a patch for git apply, and change nothing")
	return cmd
}

// notAdoptable says why an object in each of these states is left.
var notAdoptable = map[report.State]error{
	report.Missing:  errors.New("it is not in the cluster: delete its manifest to keep it so"),
	report.Orphaned: errors.New("it was taken out of the manifests: restore it from their history"),
	report.Edited:   errors.New("no file declares it: something else made it"),
}

func (f *adoptFlags) adopt(cmd *cobra.Command, g *options, args []string, c comparison) error {
	options := adopt.Options{Comparator: c.engine.Comparator(), Folders: realFolders(g.paths(args))}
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
	reader := liveReader{client: c.cluster.Client}
	for _, o := range c.report.Objects {
		refusal := notAdoptable[o.State]
		if v, _ := c.engine.Verdict(o.ID()); o.State == report.Drifted {
			options.Drifted = append(options.Drifted, adopt.Drifted{Application: o.Application, Manifest: v.Manifest, Input: v.Input, Findings: v.Result.Findings})
		} else if o.State == report.Undeclared {
			var in compare.Input
			if in, refusal = reader.read(cmd.Context(), o); refusal == nil {
				options.Undeclared = append(options.Undeclared, in)
			}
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
		cmd.PrintErrln(text.Safe("not in the patch  " + fromWorkingFolder(path) + ": its changed lines hold a Secret's value; adopt it without --dry-run"))
	}
	if len(options.Undeclared) > 0 { // an empty folder is a fine place to start
		c.report.Errors = slices.DeleteFunc(c.report.Errors, func(e report.Error) bool { return e.Reason == manifest.ReasonNoObjects })
	}
	refused := f.print(cmd, append(plan.Outcomes, outcomes...))
	if err := reportErrors(cmd, c.report); err != nil || refused+len(withheld) == 0 {
		return err
	}
	return exitError{exitTrouble}
}

// print returns the number of refusals. In a dry run, standard output holds the patch alone.
func (f *adoptFlags) print(cmd *cobra.Command, outcomes []adopt.Outcome) (refused int) {
	out, verb := cmd.OutOrStdout(), "adopted"
	if f.dryRun {
		out, verb = cmd.ErrOrStderr(), "would adopt"
	}
	subject := func(o adopt.Outcome) string { return strings.TrimSpace(o.ID.String() + " " + o.Path) }
	for _, o := range outcomes {
		switch {
		case o.Refusal != nil:
		case o.File == "":
			fmt.Fprintln(out, text.Safe(fmt.Sprintf("%s  %s  by another object's edit", verb, subject(o))))
		default:
			fmt.Fprintln(out, text.Safe(fmt.Sprintf("%s  %s  in %s", verb, subject(o), fromWorkingFolder(o.File))))
		}
	}
	for _, o := range outcomes {
		if o.Refusal != nil {
			refused++
			cmd.PrintErrln(text.Safe(fmt.Sprintf("not adopted  %s: %v", subject(o), o.Refusal)))
		}
	}
	if len(outcomes) == 0 {
		fmt.Fprintln(out, "nothing to adopt")
	}
	return refused
}

// liveReader reads whole objects, of which the scan has seen only the metadata.
type liveReader struct {
	client  *informer.Client
	served  *informer.Discovery
	schemas *informer.Schemas
	kinds   map[schema.GroupVersionKind]bool
}

func (r *liveReader) read(ctx context.Context, o *report.Object) (in compare.Input, err error) {
	if r.served == nil {
		if r.served, err = r.client.Discover(ctx); err != nil {
			return in, err
		}
		r.schemas, r.kinds = r.client.NewSchemas(), map[schema.GroupVersionKind]bool{}
	}
	kind := schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
	resource, err := r.served.Resolve(kind)
	if err != nil {
		return in, err
	}
	if r.kinds[kind] = true; r.schemas.Get(kind) == nil {
		if err := r.schemas.Load(ctx, slices.Collect(maps.Keys(r.kinds)))[kind]; err != nil && !errors.Is(err, informer.ErrNoSchema) {
			return in, err
		}
	}
	in = compare.Input{ID: o.ID(), APIVersion: o.APIVersion, Schema: r.schemas.Get(kind), ServerMinor: r.served.Minor}
	if in.Live, err = r.client.Get(ctx, resource, o.Namespace, o.Name); err == nil && in.Live == nil {
		err = errors.New("it has been deleted")
	}
	return in, err
}

// realFolders returns the paths that are folders, absolute and with no links in them.
func realFolders(paths []string) (folders []string) {
	for _, path := range paths {
		absolute, err := filepath.Abs(path)
		if err == nil {
			absolute, err = filepath.EvalSymlinks(absolute)
		}
		if err == nil && isFolder(absolute) {
			folders = append(folders, absolute)
		}
	}
	return folders
}

// patchPath names a file as git does: from the top of its checkout, or else from the working folder.
func patchPath(path string) string {
	if top, _ := git.FindRepository(filepath.Dir(path)); top != "" {
		if relative, err := filepath.Rel(top, path); err == nil {
			return filepath.ToSlash(relative)
		}
	}
	return fromWorkingFolder(path)
}
