package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/command/check"
	"github.com/driftd/driftd/internal/output/format"
)

// oneClusterFlags make no sense for several contexts. A token, for one, would be sent to them all.
var oneClusterFlags = []string{
	"cluster-name", "server", "cluster", "token", "audit-log", "argocd-destination", "flux-storage",
}

// registerSeveral gives check and status --all-contexts.
func (f *clusterFlags) registerSeveral(flags *pflag.FlagSet) {
	flags.BoolVar(&f.allContexts, "all-contexts", false, "every context of the kubeconfig")
}

func (f *clusterFlags) several() bool { return f.allContexts || len(f.contexts) > 1 }

// list returns the contexts that the flags name, each once.
func (f *clusterFlags) list(cmd *cobra.Command) ([]string, error) {
	if i := slices.IndexFunc(oneClusterFlags, cmd.Flags().Changed); i >= 0 {
		return nil, fmt.Errorf("--%s is for one cluster, and several contexts are named", oneClusterFlags[i])
	}
	switch {
	case f.allContexts && len(f.contexts) > 0:
		return nil, errors.New("give --context or --all-contexts, not both")
	case f.allContexts:
		return f.kubeconfig.Contexts()
	case slices.Contains(f.contexts, ""): // an unset variable must not stand for the current context
		return nil, errors.New("one --context is empty")
	default:
		return slices.Compact(slices.Sorted(slices.Values(f.contexts))), nil
	}
}

// eachCluster calls one for each cluster that the flags name, with options that name that cluster alone.
func (g *globals) eachCluster(cmd *cobra.Command, one func(*globals) (format.Result, error)) ([]format.Result, error) {
	if !g.cluster.several() {
		result, err := one(g)
		return []format.Result{result}, err
	}
	contexts, err := g.cluster.list(cmd)
	if err != nil {
		return nil, err
	}
	// Each cluster has a copy of the selection, and tells in its own report of what matches nothing.
	chosen := g.scope.selection
	g.scope.selection = nil
	return check.EachCluster(cmd.Context(), contexts, func(name string) (format.Result, error) {
		own := *g
		own.cluster.contexts, own.cluster.allContexts, own.cluster.oneOfSeveral = []string{name}, false, true
		own.scope.selection = chosen.Clone()
		return one(&own)
	})
}
