package main

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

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

// connect finds the cluster as kubectl does, but never falls back to localhost. It sends no request.
func (g *options) connect() (*cluster, error) {
	rules := g.kubeconfigRules()
	overrides := &clientcmd.ConfigOverrides{CurrentContext: g.context}
	overrides.Context.Namespace = g.namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)

	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, noCluster(loader, rules)
	}
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	if faults := validation.IsDNS1123Label(namespace); faults != nil {
		return nil, fmt.Errorf("namespace %q: %s", namespace, strings.Join(faults, "; "))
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
