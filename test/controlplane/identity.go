package controlplane

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Identity is a way to reach an API server as someone. Copy one and change a
// field to get another token, a token file or another default namespace.
type Identity struct {
	// User is the name that RBAC knows.
	User string
	// Server is a URL, and CA the PEM certificate to trust there.
	Server string
	CA     []byte
	// Set one of Token and TokenFile.
	Token, TokenFile string
	// Namespace is the kubeconfig's default.
	Namespace string
}

// Via returns the same user at another server, such as a proxy. A client that
// reads a kubeconfig sends no token to a plain http:// URL.
func (id Identity) Via(server string, ca []byte) Identity {
	id.Server, id.CA = server, ca
	return id
}

// WithToken returns the same server with another token.
func (id Identity) WithToken(token string) Identity {
	id.Token, id.TokenFile = token, ""
	return id
}

// Config returns a client configuration with no rate limit, which prints no warnings.
func (id Identity) Config() *rest.Config {
	return &rest.Config{
		Host:            id.Server,
		TLSClientConfig: rest.TLSClientConfig{CAData: id.CA},
		BearerToken:     id.Token,
		BearerTokenFile: id.TokenFile,
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// WriteKubeconfig writes a kubeconfig with one context, named "test".
func (id Identity) WriteKubeconfig(path string) error {
	const name = "test"
	return clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: id.Server, CertificateAuthorityData: id.CA}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: id.Token, TokenFile: id.TokenFile}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name, Namespace: id.Namespace}},
		CurrentContext: name,
	}, path)
}
