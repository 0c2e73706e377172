package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/argocdapi"
	"github.com/driftd/driftd/pkg/manifest"
)

// The variables that Argo CD's own command line reads.
const (
	argoServerVariable = "ARGOCD_SERVER"
	argoTokenVariable  = "ARGOCD_AUTH_TOKEN"
)

// argoFlags say how to reach Argo CD's API.
type argoFlags struct {
	server, tokenFile, caFile string
	insecure                  bool
	destinations              []string
}

func (f *argoFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.server, "argocd-server", "",
		"ask Argo CD's API at this `URL` what it deployed; with no PATH, $"+argoServerVariable+" is the default")
	flags.StringVar(&f.tokenFile, "argocd-token-file", "",
		"`file` with the token of an Argo CD account that may get applications; $"+argoTokenVariable+" is the default")
	flags.StringArrayVar(&f.destinations, "argocd-destination", nil,
		"this cluster's `name` or URL in Argo CD, if Argo CD runs elsewhere; may be repeated")
	flags.StringVar(&f.caFile, "argocd-ca-file", "", "`file` with the certificates to trust for --argocd-server")
	flags.BoolVar(&f.insecure, "argocd-insecure", false,
		"send Argo CD's token over plain HTTP, or to a server with any certificate")
}

// address returns the URL of Argo CD's API, or "" if that is not to be asked. With a PATH,
// the environment is ignored: a pipeline may have set those variables for its own use.
func (f *argoFlags) address(paths []string) string {
	hasToken := f.tokenFile != "" || os.Getenv(argoTokenVariable) != ""
	if f.server == "" && len(paths) == 0 && hasToken {
		return os.Getenv(argoServerVariable)
	}
	return f.server
}

func (f *argoFlags) validate(paths []string, gitOps bool) error {
	hasDetails := f.tokenFile != "" || f.caFile != "" || f.insecure || len(f.destinations) > 0
	switch {
	case (f.server != "" || hasDetails) && !gitOps:
		return errors.New("--argocd-server and the flags that go with it need --gitops")
	case hasDetails && f.address(paths) == "":
		return errors.New("the flags for Argo CD need --argocd-server, and a token")
	case f.server != "" && f.tokenFile == "" && os.Getenv(argoTokenVariable) == "":
		return errors.New("--argocd-server needs --argocd-token-file, or $" + argoTokenVariable)
	}
	return nil
}

func (f *argoFlags) token() (string, error) {
	if f.tokenFile == "" {
		return os.Getenv(argoTokenVariable), nil
	}
	token, err := manifest.ReadRegularFile(f.tokenFile)
	return string(token), err
}

func (g *globals) newArgoSource(address string, c *cluster, how reading) (source.Source, error) {
	f := &g.sources.gitOps.argo
	server := argocdapi.Server{Address: address, Token: f.token, Insecure: f.insecure}
	var err error
	server.Timeout, err = clientcmd.ParseTimeout(cmp.Or(g.cluster.kubeconfig.Overrides.Timeout, "0"))
	if err != nil {
		return nil, fmt.Errorf("--request-timeout: %w", err)
	}
	if f.caFile != "" {
		server.CA, err = manifest.ReadFile(f.caFile)
		if err != nil {
			return nil, fmt.Errorf("--argocd-ca-file: %w", err)
		}
	}
	return argocdapi.New(argocdapi.Options{
		Server: server, Destinations: f.destinations, Cluster: c.Client,
		Namespace: g.sources.scope.Namespace, Once: !how.watchFiles,
	})
}
