package argocdapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/driftd/driftd/internal/version"
	"github.com/driftd/driftd/pkg/informer"
)

// Server says how to reach Argo CD's API.
type Server struct {
	// Address is a URL, or HOST[:PORT] for HTTPS.
	Address string
	// Token is called for each request, so that a rotated token is used at once.
	Token func() (string, error)
	// CA has the certificates to trust in place of the system's, as PEM.
	CA []byte
	// Insecure allows plain HTTP and any certificate.
	Insecure bool
	// Timeout bounds a request. Zero gives each sort of request its own default.
	Timeout time.Duration
}

// client sends the token to one server, and nowhere else.
type client struct {
	Server
	base *url.URL
	http *http.Client
}

func newClient(s Server) (*client, error) {
	base, err := parseAddress(s.Address)
	if err != nil {
		return nil, err
	}
	loopback := isLoopback(base.Hostname())
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = parallelRenders
	// A port-forward's certificate is for another name, and what goes to loopback stays on the machine.
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: s.Insecure || loopback && s.CA == nil}
	if base.Scheme == "http" {
		if !loopback && !s.Insecure {
			return nil, fmt.Errorf("%s would get the token in the clear: use https, or give --argocd-insecure", base)
		}
		transport.Proxy = nil // a proxy would see the token
	}
	if s.CA != nil {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(s.CA) {
			return nil, errors.New("--argocd-ca-file has no certificate in PEM format")
		}
	}
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client{Server: s, base: base, http: &http.Client{Transport: transport, CheckRedirect: noRedirect}}, nil
}

// parseAddress never quotes the address in an error, since it may hold a password.
func parseAddress(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http":
		return nil, errors.New("--argocd-server: want a URL such as https://argocd.example.com")
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("--argocd-server: the URL may have no user, password or query; give --argocd-token-file")
	}
	return base, nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host) // a name gives the zero address
	return host == "localhost" || address.IsLoopback()
}

func (c *client) token() (string, error) {
	token, err := c.Token()
	token = strings.TrimSpace(token)
	switch {
	case err != nil:
		return "", fmt.Errorf("read the token: %w", err)
	case token == "":
		return "", errors.New("the token is empty")
	case strings.ContainsFunc(token, func(r rune) bool { return r > unicode.MaxASCII || r <= ' ' }):
		return "", errors.New("the token is not one word of ASCII")
	}
	return token, nil
}

// request is a GET beneath /api/v1.
type request struct {
	path   []string
	query  url.Values
	accept string
}

// open returns a response with the status 200. Its error is a *failure.
func (c *client) open(ctx context.Context, r request) (*http.Response, error) {
	token, err := c.token()
	if err != nil {
		return nil, &failure{reason: informer.ReasonUnauthorized, err: err}
	}
	target := c.base.JoinPath("api", "v1").JoinPath(r.path...)
	target.RawQuery = r.query.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	get.Header.Set("Authorization", "Bearer "+token)
	get.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	get.Header.Set("User-Agent", "driftd/"+version.Get().Version)
	response, err := c.http.Do(get)
	if err != nil {
		return nil, unreachable(ctx, err).without(token)
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		return nil, refusal(response, token)
	}
	return response, nil
}
