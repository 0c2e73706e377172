package kubeconfig

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/manifest"
)

// checkKubeconfig applies the limits on input, of which client-go has none. It leaves other faults to client-go.
func checkKubeconfig(rules *clientcmd.ClientConfigLoadingRules) error {
	for _, path := range rules.GetLoadingPrecedence() {
		data, err := readBounded(path)
		if err == nil {
			err = manifest.CheckLimits(path, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCredentialFiles does the same for the files that the flags and the context in use name.
func checkCredentialFiles(loader clientcmd.ClientConfig, overrides *clientcmd.ConfigOverrides) error {
	raw, _ := loader.RawConfig() // ClientConfig returns the same error
	context := cmp.Or(raw.Contexts[cmp.Or(overrides.CurrentContext, raw.CurrentContext)], api.NewContext())
	server := cmp.Or(raw.Clusters[cmp.Or(overrides.Context.Cluster, context.Cluster)], api.NewCluster())
	user := cmp.Or(raw.AuthInfos[cmp.Or(overrides.Context.AuthInfo, context.AuthInfo)], api.NewAuthInfo())
	for _, path := range []string{
		cmp.Or(overrides.ClusterInfo.CertificateAuthority, server.CertificateAuthority),
		cmp.Or(overrides.AuthInfo.ClientCertificate, user.ClientCertificate),
		cmp.Or(overrides.AuthInfo.ClientKey, user.ClientKey),
		user.TokenFile,
	} {
		if _, err := readBounded(path); err != nil {
			return err
		}
	}
	return nil
}

// readBounded refuses a device and a file that is too large. It does not read a pipe, which can be read only once.
func readBounded(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil || path == os.DevNull || !info.Mode().IsRegular() && info.Mode()&fs.ModeDevice == 0 {
		return nil, nil
	}
	data, err := manifest.ReadFile(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil // it may not be needed
	}
	return data, err
}

// explainKubeconfig returns client-go's message, less any credentials.
func explainKubeconfig(loader clientcmd.ClientConfig, err error) string {
	message := err.Error()
	if strings.Contains(message, "error loading config file") {
		return strings.Join(secret.KubeconfigPhrases.In(message), ": ")
	}
	// It quotes a proxy's address, and a key or a token that stands in place of its file's name.
	raw, _ := loader.RawConfig() // if this fails, there is nothing to quote
	var quoted []string
	for _, server := range raw.Clusters {
		quoted = append(quoted, server.ProxyURL, strings.Trim(strconv.Quote(server.ProxyURL), `"`))
	}
	for _, user := range raw.AuthInfos {
		for _, path := range []string{user.ClientKey, user.TokenFile} {
			if len(path) > longestShownPath {
				quoted = append(quoted, path)
			}
		}
	}
	return secret.Redact(message, quoted)
}

// longestShownPath is shorter than any private key or service account token.
const longestShownPath = 128

// moveCredentials takes the user, the password and the query out of the server's address, which
// many messages quote. The first two are still sent, as net/http would send them.
func moveCredentials(config *rest.Config) {
	address, err := url.Parse(config.Host)
	if err != nil {
		return
	}
	config.Host = secret.URL(config.Host)
	if address.User != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return basicAuth{next, address.User} })
	}
}

// basicAuth differs from client-go's own in that it outranks a token.
type basicAuth struct {
	next http.RoundTripper
	user *url.Userinfo
}

func (a basicAuth) WrappedRoundTripper() http.RoundTripper { return a.next }

func (a basicAuth) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	password, _ := a.user.Password()
	request.SetBasicAuth(a.user.Username(), password)
	return a.next.RoundTrip(request)
}
