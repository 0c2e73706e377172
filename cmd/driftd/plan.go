package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/command/plan"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/helm"
)

type planFlags struct {
	application string
	deployed    []string
	auditLogs   auditLogs
	output      outputFlags
}

func newPlan(g *globals) *cobra.Command {
	f := &planFlags{}
	cmd := &cobra.Command{
		Use:   "plan PATH... [KIND/NAME...]",
		Short: "Say what deploying some manifests would change, and which edits it would wipe out",
		Long: `Say what deploying some manifests would change, and which edits it would wipe out.
It compares the proposal at PATH with what was deployed and with what is live, and
only reads. What was deployed is --application, --deployed, or with --gitops whatever
Flux and Argo CD say.

The exit status is 0 if no edit is lost, 1 if the deploy would overwrite one or fail
on a conflict, and 2 if there is any error.`,
		Example: `  helm template web ./chart -n shop | driftd plan - --application helm:shop/web
  driftd plan manifests --deployed ../main/manifests
  driftd plan clusters/production --gitops --output markdown`,
		Args: g.needProposal,
		RunE: func(cmd *cobra.Command, paths []string) error { return f.run(cmd, g, paths) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.application, "application", "",
		"`name` of the application that the manifests would replace, as in helm:shop/web")
	flags.StringArrayVar(&f.deployed, "deployed", nil,
		"`path` of the manifests that were last deployed; may be repeated")
	f.auditLogs.register(flags)
	f.output.registerFormat(flags)
	return cmd
}

// needProposal is the Args of plan.
func (g *globals) needProposal(cmd *cobra.Command, args []string) error {
	if paths := g.paths(withoutObjects(cmd, args)); len(paths) > 0 {
		return g.checkPaths(cmd, paths)
	}
	err := errors.New("name the proposed manifests, or - for standard input, as in: " +
		"driftd plan manifests --deployed ../main/manifests")
	if len(args) > 0 {
		return fmt.Errorf("%s is no file or folder: %w", args[0], err)
	}
	return err
}

func (f *planFlags) validate(g *globals, paths []string) error {
	switch {
	case g.sources.helm.enabled():
		return errors.New("plan takes one release: write --application helm:NAMESPACE/NAME, and not --helm-releases")
	case f.application == "" && len(f.deployed) == 0 && !g.sources.gitOps.enabled:
		return errors.New("say what was deployed: --application helm:NAMESPACE/NAME, --deployed PATH or --gitops")
	case f.application != "" && len(f.deployed) > 0 && !g.sources.gitOps.enabled:
		return errors.New("--application and --deployed both say what was deployed: give one")
	case f.application != "" && !appname.IsValid(f.application):
		return fmt.Errorf("--application %q: want helm:NAMESPACE/NAME, or flux: or argocd: likewise", f.application)
	case appname.ToolOf(f.application) == appname.Helm && g.sources.gitOps.enabled:
		return errors.New("--gitops builds no Helm release: pipe helm template into driftd plan -, without --gitops")
	case slices.Contains(paths, "-") && slices.Contains(f.deployed, "-"):
		return errors.New("standard input can be the proposal or --deployed, and not both")
	}
	return errors.Join(f.auditLogs.validate(slices.Concat(paths, f.deployed)), f.output.validate())
}

func (f *planFlags) run(cmd *cobra.Command, g *globals, args []string) error {
	if err := f.validate(g, g.paths(args)); err != nil {
		return err
	}
	c, err := g.connect()
	if err != nil {
		return err
	}
	c.Open(readOnce.timing)
	options := plan.Options{
		Application: f.application, Built: g.sources.gitOps.enabled,
		HelmValues: func(ctx context.Context) ([]string, error) { return helmValues(ctx, c, f.application) },
		AuditLogs:  f.auditLogs.open(cmd, c),
	}
	options.Engine, err = g.engineOptions(c, engine.Options{})
	if err != nil {
		return err
	}
	options.Proposed, options.Deployed, err = f.sources(cmd, g, args, c)
	if err != nil {
		return err
	}
	options.Users = attribution.Users{Deployers: g.settings.Users.Deployers}
	planned, err := plan.Make(cmd.Context(), options)
	if err == nil && len(planned.Errors) == 0 && g.scope.selection != nil {
		err = g.scope.selection.Unmatched()
	}
	if err != nil {
		return err
	}
	planned.Cluster, planned.GeneratedAt = c.Name, time.Now().UTC().Truncate(time.Second)
	invocation := hint.Invocation{Command: cmd, Paths: g.paths(args), Context: c.Context}
	for _, o := range planned.Objects {
		o.Keep = invocation.Keep(o)
	}
	err = format.WritePlan(cmd.OutOrStdout(), f.output.output, planned, f.output.options(cmd, g.paths(args)))
	return exitWith(format.PlanStatus(planned), "plan", err)
}

// helmValues returns the texts among a release's values and its chart's defaults.
func helmValues(ctx context.Context, c *cluster, application string) ([]string, error) {
	_, release := appname.Split(application)
	revision, err := helm.ReadDeployed(ctx, c.Core, release)
	if err != nil {
		return nil, err
	}
	given := slices.Collect(maps.Values(secret.Scalars(revision.Config)))
	return slices.AppendSeq(given, maps.Values(secret.Scalars(revision.Chart.Values))), nil
}

// sources returns both sides. Each is what the same flags would give a check of it.
func (f *planFlags) sources(
	cmd *cobra.Command, g *globals, args []string, c *cluster,
) (proposed, deployed source.Source, err error) {
	next, last := *g, *g
	next.sources.gitOps = g.sources.gitOps.forProposal(f.application)
	proposed, err = next.newSource(next.manifestOptions(cmd, args), c, readOnce)
	if err != nil {
		return nil, nil, err
	}

	last.sources.paths = pathFlags{}
	tool, release := appname.Split(f.application)
	switch {
	case len(f.deployed) > 0:
		last.sources.gitOps = next.sources.gitOps
	case tool == appname.Helm:
		last.sources.helm.releases, last.sources.gitOps = []string{release.String()}, gitOpsFlags{}
	default:
		last.sources.gitOps.enabled, last.sources.gitOps.repos = true, nil
	}
	deployed, err = last.newSource(last.manifestOptions(cmd, f.deployed), c, readOnce)
	return proposed, deployed, err
}
