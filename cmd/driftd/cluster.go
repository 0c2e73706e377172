package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftd/driftd/internal/cluster/kubeconfig"
)

type cluster = kubeconfig.Cluster

// clusterFlags say which cluster to ask, and as whom.
type clusterFlags struct {
	kubeconfig  kubeconfig.Options
	contexts    []string
	name        string
	allContexts bool
	// oneOfSeveral is set in the options for one cluster of several.
	oneOfSeveral bool
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig.Path, "kubeconfig", "",
		"kubeconfig `file` (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringArrayVar(&f.contexts, "context", nil, "kubeconfig `context` to use; check and status take several")
	flags.StringVar(&f.name, "cluster-name", "",
		"the cluster's `name` in reports, history and notifications (default: the context's)")

	names := clientcmd.RecommendedConfigOverrideFlags("")
	auth, server := &names.AuthOverrideFlags, &names.ClusterOverrideFlags
	server.APIServer.ShortName = "s"
	names.Timeout.Description = "give up on a request that takes longer than this `duration`; " +
		"a watch need only begin in time"
	// A flag with no name is not added. The first two are among driftd's own flags.
	for _, name := range []*clientcmd.FlagInfo{
		&names.CurrentContext, &names.ContextOverrideFlags.Namespace,
		&auth.Username, &auth.Password, &server.ProxyURL, &server.DisableCompression,
	} {
		name.LongName = ""
	}
	clientcmd.BindOverrideFlags(&f.kubeconfig.Overrides, flags, names)
}

// connect finds the one cluster that the flags name. It sends no request.
func (g *globals) connect() (*cluster, error) {
	flags := g.cluster.kubeconfig
	flags.Overrides.Context.Namespace = g.namespace
	switch contexts := g.cluster.contexts; {
	case len(contexts) > 1:
		return nil, fmt.Errorf("--context names %s: only check and status take several",
			strings.Join(contexts, " and "))
	case len(contexts) == 1:
		flags.Overrides.CurrentContext = contexts[0]
	}
	c, err := flags.Connect()
	if err != nil {
		return nil, err
	}
	c.Name = cmp.Or(g.cluster.name, c.Name)
	return c, nil
}
