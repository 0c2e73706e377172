package main

import "github.com/spf13/cobra"

func newCheck(g *options) *cobra.Command {
	var once onceFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:     "check [PATH...] [KIND/NAME...]",
		Aliases: []string{"diff"},
		Short:   "Compare the cluster with the manifests, once",
		Long: `Compare the cluster with the manifests, once. A PATH is a file, a folder, a
kustomization, or - for standard input.

The exit status is 0 if everything is in sync, 1 if there is drift, and 2 if
anything is unknown or there is any error.`,
		Example: `  driftd check ./manifests
  driftd check ./manifests --fail-on edit --output markdown
  helm template shop ./chart | driftd check - --namespace shop`,
		Args: g.chooseSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.validate(); err != nil {
				return err
			}
			return once.compare(cmd, g, args, func(c comparison) error {
				return output.finish(cmd, c.report, g.paths(args), answerCommands(cmd, g.paths(args)))
			})
		},
	}
	once.register(cmd.Flags())
	g.scan.register(cmd.Flags())
	output.register(cmd.Flags())
	return cmd
}
