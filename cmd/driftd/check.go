package main

import (
	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/write/undo"
	"github.com/driftd/driftd/pkg/object"
)

func newCheck(g *globals) *cobra.Command {
	var once onceFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:     "check [PATH...] [KIND/NAME...]",
		Aliases: []string{"diff"},
		Short:   "Compare the cluster with what was deployed, once",
		Long: `Compare the cluster with what was deployed, once. With no PATH and no source flag
it covers the whole cluster, or --namespace: Helm releases, Flux, Argo CD, and what
people did to the rest. A PATH is a file, a folder, a kustomization, or - for
standard input.

The exit status is 0 if everything was seen and is in sync, 1 if there is drift,
and 2 if anything is unknown or there is any error. Of several clusters, the worst counts.`,
		Example: `  driftd check
  driftd check -n shop deploy/web
  driftd check --context prod --context staging
  driftd check ./manifests --fail-on edit --output markdown
  helm template shop ./chart | driftd check - --namespace shop`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.validate(); err != nil {
				return err
			}
			if err := g.shareInput(cmd, args); err != nil {
				return err
			}
			results, err := g.eachCluster(cmd, func(g *globals) (result format.Result, err error) {
				err = once.compare(cmd, g, args, func(c comparison) error {
					commands := g.answerCommands(cmd, args, c.cluster)
					commands.CanUndo = func(id object.ID) bool { return undo.Possible(c.engine, id) }
					result = format.Result{Report: c.report, Example: commands.Example(c.report)}
					return nil
				})
				return result, err
			})
			if err != nil {
				return err
			}
			return output.finish(cmd, results, g.paths(args), g.cluster.several())
		},
	}
	once.engine.ReportOnly = true
	once.register(cmd.Flags())
	once.auditLogs.register(cmd.Flags())
	g.scan.register(cmd.Flags())
	g.cluster.registerSeveral(cmd.Flags())
	output.register(cmd.Flags())
	return cmd
}
