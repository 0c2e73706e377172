package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftd/driftd/internal/version"
)

// addSetup adds what helps to install driftd. Call it once root has its other commands.
func addSetup(root *cobra.Command, g *options) {
	root.Version = version.Get().Version
	root.AddCommand(newRBAC(g), newVersion())
	completeFlags(root, g)
}

// completeFlags teaches the shell the values of flags. It never asks the cluster.
func completeFlags(root *cobra.Command, g *options) {
	oneOf := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	completions := map[string]cobra.CompletionFunc{
		"output":     oneOf("text", "json"),
		"log-format": oneOf("text", "json"),
		"log-level":  oneOf("debug", "info", "warn", "error"),
		"remediate":  oneOf("off", "edits", "all"),
		"namespace":  cobra.NoFileCompletions,
		"context":    g.completeContext,
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		for name, complete := range completions {
			if cmd.LocalFlags().Lookup(name) != nil {
				cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
			}
		}
	}
}

func (g *options) completeContext(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = g.kubeconfig, nil
	config, err := rules.Load()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
