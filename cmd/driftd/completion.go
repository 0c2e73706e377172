package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftd/driftd/internal/command/complete"
	"github.com/driftd/driftd/internal/output/format"
)

// completionTimeout is how long a key press may wait for the cluster.
const completionTimeout = 3 * time.Second

// completeFlags teaches the shell the values of flags, and the objects that an argument may name.
func completeFlags(root *cobra.Command, g *globals) {
	words := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	namespaces := g.fromCluster(complete.Namespaces)
	completions := map[string]cobra.CompletionFunc{
		"output":         words(format.Names()...),
		"fail-on":        words(format.FailOnWords()...),
		"selector":       cobra.NoFileCompletions,
		"log-format":     words("text", "json"),
		"log-level":      words("debug", "info", "warn", "error"),
		"remediate":      words(repairModes...),
		"context":        g.completeContext,
		"namespace":      namespaces,
		"scan":           namespaces,
		"helm-trust":     namespaces,
		ownNamespaceFlag: namespaces,
		"helm-releases":  g.fromCluster(complete.Releases),
		"application":    g.fromCluster(complete.Applications),
		"only":           g.completeObject,
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		for name, completion := range completions {
			_, hasOwn := cmd.GetFlagCompletionFunc(name)
			if cmd.LocalFlags().Lookup(name) != nil && !hasOwn {
				cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, completion))
			}
		}
		if cmd.LocalFlags().Lookup("only") != nil {
			cmd.ValidArgsFunction = g.completeArgument
		}
	}
}

func (g *globals) completeContext(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	contexts, err := g.cluster.kubeconfig.Contexts()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return contexts, cobra.ShellCompDirectiveNoFileComp
}

// fromCluster completes with those of the cluster's words that begin with what is typed.
func (g *globals) fromCluster(words func(context.Context, complete.Cluster) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		// Of several contexts the first will do. Cobra parses the flags twice here, so even one is there twice.
		g.cluster.contexts = g.cluster.contexts[:min(1, len(g.cluster.contexts))]
		c, err := g.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		all := words(ctx, complete.Cluster{Cluster: c, Within: g.narrowedTo()})
		fitting := slices.DeleteFunc(all, func(word string) bool { return !strings.HasPrefix(word, typed) })
		return fitting, cobra.ShellCompDirectiveNoFileComp
	}
}

func (g *globals) completeObject(
	cmd *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	objects := func(ctx context.Context, c complete.Cluster) []string { return complete.Objects(ctx, c, typed) }
	words, directive := g.fromCluster(objects)(cmd, args, typed)
	if !strings.Contains(typed, "/") {
		directive |= cobra.ShellCompDirectiveNoSpace
	}
	return words, directive
}

// completeArgument leaves to the shell whatever could be a path, and otherwise offers KIND/NAME.
func (g *globals) completeArgument(
	cmd *cobra.Command, args []string, typed string,
) ([]cobra.Completion, cobra.ShellCompDirective) {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // a folder that is not there has none
	fits := func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), start) }
	if slices.ContainsFunc(entries, fits) || strings.IndexAny(typed, "./~") == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return g.completeObject(cmd, args, typed)
}
