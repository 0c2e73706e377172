// Package kubeconfig finds a cluster as kubectl does, and keeps credentials out of its errors.
package kubeconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // as kubectl has it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/version"
	"github.com/driftd/driftd/pkg/informer"
)

// ErrNoCluster is returned when neither a kubeconfig nor a service account names a server.
var ErrNoCluster = errors.New(
	"no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a pod with a service account")

// Options are kubectl's flags for choosing a server and an identity.
type Options struct {
	// Path is the kubeconfig file. If it is empty, the usual places are searched.
	Path      string
	Overrides clientcmd.ConfigOverrides
}

// Cluster is the way to one API server.
type Cluster struct {
	Config *rest.Config
	Client *informer.Client
	// Core is for requests that are few, or paced by their caller. It has no rate limit.
	Core corev1client.CoreV1Interface
	// Discovery is nil until Open.
	Discovery *discovery.Cache
	// Context is the kubeconfig's context in use. It is empty in a pod.
	Context string
	// Name is for people. It is Context, or else the server's address.
	Name string
	// Namespace is for objects that name none.
	Namespace string
}

// Open prepares to read the cluster with this timing, for as long as the process lives. It sends no request.
func (c *Cluster) Open(timing informer.Timing) {
	c.Client = c.Client.WithTiming(timing)
	c.Discovery = discovery.New(context.Background(), c.Client)
}

// Connect finds the cluster, and never falls back to localhost. It sends no request.
func (o Options) Connect() (*Cluster, error) {
	rules, overrides := o.rules(), o.Overrides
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
	impersonate(config, overrides.AuthInfo)
	if err := limitRequests(config, o.Overrides.Timeout); err != nil {
		return nil, err
	}
	config.UserAgent = fmt.Sprintf("driftd/%s (%s/%s)", version.Get().Version, runtime.GOOS, runtime.GOARCH)
	client, err := informer.NewClient(config)
	if err != nil {
		return nil, err
	}
	unlimited := rest.CopyConfig(config)
	unlimited.QPS = -1
	core, err := corev1client.NewForConfig(unlimited)
	if err != nil {
		return nil, fmt.Errorf("set up a client for %s: %w", client.Host(), err)
	}
	raw, _ := loader.RawConfig() // ClientConfig has read it
	current := cmp.Or(overrides.CurrentContext, raw.CurrentContext)
	name := current
	if name == "" || overrides.ClusterInfo.Server != "" || overrides.Context.Cluster != "" {
		name = client.Host()
	}
	return &Cluster{Config: config, Client: client, Core: core, Context: current, Name: name, Namespace: namespace}, nil
}

// Contexts returns the names of the kubeconfig's contexts, sorted.
func (o Options) Contexts() ([]string, error) {
	rules := o.rules()
	if err := checkKubeconfig(rules); err != nil {
		return nil, fmt.Errorf("read kubeconfig: %w", err)
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("read kubeconfig: %s", explainKubeconfig(loader, err))
	}
	if len(raw.Contexts) == 0 {
		return nil, fmt.Errorf("the kubeconfig has no context (looked in %s)", searched(rules))
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

func (o Options) rules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = o.Path, nil
	return rules
}

// impersonate applies --as. In a pod, client-go leaves that override out, and would act with the pod's full rights.
func impersonate(config *rest.Config, as api.AuthInfo) {
	if as.Impersonate == "" && len(as.ImpersonateGroups) == 0 {
		return
	}
	config.Impersonate.UserName = cmp.Or(as.Impersonate, config.Impersonate.UserName)
	config.Impersonate.UID = cmp.Or(as.ImpersonateUID, config.Impersonate.UID)
	if len(as.ImpersonateGroups) > 0 {
		config.Impersonate.Groups = as.ImpersonateGroups
	}
}

func noCluster(loader clientcmd.ClientConfig, rules *clientcmd.ClientConfigLoadingRules) error {
	if raw, err := loader.RawConfig(); err == nil && len(raw.Contexts) > 0 && raw.CurrentContext == "" {
		return errors.New("the kubeconfig has no current context: choose one with --context")
	}
	return fmt.Errorf("%w (looked in %s)", ErrNoCluster, searched(rules))
}

func searched(rules *clientcmd.ClientConfigLoadingRules) string {
	return strings.Join(rules.GetLoadingPrecedence(), ", ")
}
