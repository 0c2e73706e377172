package main

import (
	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/output/format"
)

// completeFlags teaches the shell the values of flags. It never asks the cluster.
func completeFlags(root *cobra.Command, g *options) {
	oneOf := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	completions := map[string]cobra.CompletionFunc{
		"output":     oneOf(format.Names()...),
		"fail-on":    oneOf(format.FailOnWords()...),
		"only":       cobra.NoFileCompletions,
		"selector":   cobra.NoFileCompletions,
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
	contexts, err := g.cluster.kubeconfig.Contexts()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return contexts, cobra.ShellCompDirectiveNoFileComp
}
