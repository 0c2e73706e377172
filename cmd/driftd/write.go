package main

import "github.com/spf13/cobra"

// writeCommands returns the commands that change the cluster, or wait for a change.
func writeCommands(g *options) []*cobra.Command {
	return []*cobra.Command{newApply(g), newWait(g), newPause(g), newResume(g)}
}
