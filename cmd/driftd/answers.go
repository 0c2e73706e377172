package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/output/hint"
)

// answerCommands returns the commands that answer cmd's findings.
func (g *globals) answerCommands(cmd *cobra.Command, args []string, c *cluster) hint.Commands {
	daemon := cmd.Name() == "run"
	return hint.Invocation{
		Command: cmd, Paths: g.paths(args), Context: c.Context, Baseline: cmp.Or(g.scope.baselineFlag.location,
			baseline.DefaultFile),
		Daemon: daemon, InPod: daemon && c.Context == "" && !cmd.Flags().Changed("server"),
	}.Commands()
}
