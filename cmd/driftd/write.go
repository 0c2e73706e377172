package main

import "github.com/spf13/cobra"

// writeCommands returns the commands that change the cluster, or wait for a change.
func writeCommands(*options) []*cobra.Command { return nil }
