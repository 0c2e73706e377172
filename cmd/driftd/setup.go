package main

import "github.com/spf13/cobra"

// addSetup adds the commands that help to install driftd.
func addSetup(*cobra.Command, *options) {}
