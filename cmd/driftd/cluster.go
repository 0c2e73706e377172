package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // as kubectl has it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftd/driftd/internal/version"
	"github.com/driftd/driftd/pkg/informer"
)

var errNoCluster = errors.New("no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a pod with a service account")

// cluster is the way to one API server.
type cluster struct {
	Config *rest.Config
	Client *informer.Client
	// Namespace is for objects that name none.
	Namespace string
}

// registerOverrides adds kubectl's flags for choosing a server and an identity.
func (g *options) registerOverrides(flags *pflag.FlagSet) {
	names := clientcmd.RecommendedConfigOverrideFlags("")
	auth, server := &names.AuthOverrideFlags, &names.ClusterOverrideFlags
	server.APIServer.ShortName = "s"
	names.Timeout.Description = "give up on a request that takes longer than this `duration`; a watch need only begin in time"
	// A flag with no name is not added. The first two are among driftd's own flags.
	for _, name := range []*clientcmd.FlagInfo{
		&names.CurrentContext, &names.ContextOverrideFlags.Namespace,
		&auth.Username, &auth.Password, &server.ProxyURL, &server.DisableCompression,
	} {
		name.LongName = ""
	}
	clientcmd.BindOverrideFlags(&g.overrides, flags, names)
}

// connect finds the cluster as kubectl does, but never falls back to localhost. It sends no request.
func (g *options) connect() (*cluster, error) {
	rules := g.kubeconfigRules()
	overrides := g.overrides
	overrides.CurrentContext, overrides.Context.Namespace = g.context, g.namespace
	overrides.Timeout = "" // client-go's own limit would cut every watch
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)

	if err := checkKubeconfig(rules); err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	if err := checkCredentialFiles(loader, &overrides); err != nil {
		return nil, fmt.Errorf("read credentials: %w", err)
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, noCluster(loader, rules)
	}
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %s", explainKubeconfig(loader, err))
	}
	moveCredentials(config)
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	if faults := validation.IsDNS1123Label(namespace); faults != nil {
		return nil, fmt.Errorf("namespace %q: %s", namespace, strings.Join(faults, "; "))
	}
	// In a pod, client-go leaves this override out, and would act with the pod's full rights.
	if as := overrides.AuthInfo; as.Impersonate != "" || len(as.ImpersonateGroups) > 0 {
		config.Impersonate.UserName, config.Impersonate.UID = cmp.Or(as.Impersonate, config.Impersonate.UserName), cmp.Or(as.ImpersonateUID, config.Impersonate.UID)
		if len(as.ImpersonateGroups) > 0 {
			config.Impersonate.Groups = as.ImpersonateGroups
		}
	}
	if err := limitRequests(config, g.overrides.Timeout); err != nil {
		return nil, err
	}
	config.UserAgent = fmt.Sprintf("driftd/%s (%s/%s)", version.Get().Version, runtime.GOOS, runtime.GOARCH)
	client, err := informer.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &cluster{Config: config, Client: client, Namespace: namespace}, nil
}

func (g *options) kubeconfigRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = g.kubeconfig, nil
	return rules
}

func noCluster(loader clientcmd.ClientConfig, rules *clientcmd.ClientConfigLoadingRules) error {
	if raw, err := loader.RawConfig(); err == nil && len(raw.Contexts) > 0 && raw.CurrentContext == "" {
		return errors.New("the kubeconfig has no current context: choose one with --context")
	}
	return fmt.Errorf("%w (looked in %s)", errNoCluster, strings.Join(rules.GetLoadingPrecedence(), ", "))
}
