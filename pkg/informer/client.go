// Package informer shows what is in a cluster: its kinds, their schemas, and
// selected live objects, kept current by shared informers. Whatever it has been unable
// to see for longer than a grace, it reports as an error, never as an old or an absent object.
package informer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"time"

	"golang.org/x/term"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/object"
)

const (
	dialTimeout = 5 * time.Second
	// idleTimeout is how long a server may stay silent when it owes an answer.
	idleTimeout = 30 * time.Second
	// minProgress is the least that counts as an answer in that time, so that one which trickles for ever ends too.
	minProgress = 16 << 10
	// Discovery is the first request, so a server that never answers is found out sooner.
	discoveryTimeout = 10 * time.Second
	// loginTimeout replaces that where a credential plugin may be waiting for a person.
	loginTimeout = 5 * time.Minute
)

// Client reads from one cluster. It is safe for concurrent use.
type Client struct {
	discovery *discovery.DiscoveryClient
	rest      rest.Interface
	host      string

	discoveryTimeout time.Duration
	timing           Timing
}

// NewClient prepares a client. It sends no request.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // each informer bounds its own requests, and backs off when told to
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.DisableCompression = config.DisableCompression || onLoopback(config.Host)
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext
	}
	if config.BearerTokenFile != "" {
		// Unlike the stock reader, this one looks at the file again as soon as a token is rejected.
		token := transport.NewCachedFileTokenSource(config.BearerTokenFile)
		config.Wrap(transport.ResettableTokenSourceWrapTransport(token))
		config.BearerToken, config.BearerTokenFile = "", ""
	}
	host := secret.URL(config.Host)
	if _, _, err := rest.DefaultServerUrlFor(config); err != nil { // its message quotes any password
		return nil, fmt.Errorf("set up a client for %s: the address is neither a URL nor HOST:PORT", host)
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("set up a client for %s: %w", host, err)
	}
	timeout := discoveryTimeout
	if plugin := config.ExecProvider; plugin != nil {
		httpClient.Transport = pluginGuard{httpClient.Transport, plugin.Command}
		if term.IsTerminal(int(os.Stderr.Fd())) {
			timeout = loginTimeout
		}
	}
	client, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, fmt.Errorf("set up a client for %s: %w", host, err)
	}
	return &Client{
		discovery: client, rest: client.RESTClient(), host: host, discoveryTimeout: timeout,
		timing: Timing{Renewal: DefaultRenewal, Grace: DefaultGrace},
	}, nil
}

// WithTiming returns a Client whose informers have this timing. A zero duration keeps its value.
func (c *Client) WithTiming(timing Timing) *Client {
	timed := *c
	timed.timing = Timing{
		Once:    timing.Once,
		Renewal: cmp.Or(timing.Renewal, c.timing.Renewal), Grace: cmp.Or(timing.Grace, c.timing.Grace),
	}
	return &timed
}

// Timing returns what the Client's informers do by default.
func (c *Client) Timing() Timing { return c.timing }

// Host returns the server's address, without any credentials in it.
func (c *Client) Host() string { return c.host }

// On loopback, compression costs both ends time and saves nothing.
func onLoopback(host string) bool {
	u, err := url.Parse(host)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// Get reads one object. It returns nil if there is none.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (*object.Live, error) {
	live, err := c.one(ctx, c.request("GET", resource, namespace).Name(name))
	if isAbsent(err, name) {
		return nil, nil
	}
	return live, err
}

// Find is Get for an identity that may only list, as driftd is installed. A missing kind has no objects.
func (c *Client) Find(
	ctx context.Context, gvr schema.GroupVersionResource, namespace, name string,
) (*object.Live, error) {
	all := c.request("GET", Resource{GroupVersionResource: gvr}, namespace).MaxRetries(10) // client-go's default
	data, err := c.readAll(ctx, all.Param("fieldSelector", "metadata.name="+name))
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	var list struct{ Items []json.RawMessage }
	if err := json.Unmarshal(data, &list); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return object.ParseLive(list.Items[0])
}

// isAbsent tells a missing object from a missing kind, which is a 404 too.
func isAbsent(err error, name string) bool {
	status, ok := statusOf(err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.Details != nil && status.Details.Name == name
}

// DryRunApply returns what a forced server-side apply would make of an object. It changes nothing.
func (c *Client) DryRunApply(
	ctx context.Context, resource Resource, namespace, name string, body []byte,
) (*object.Live, error) {
	return c.one(ctx, c.request("PATCH", resource, namespace).Name(name).Body(body).
		SetHeader("Content-Type", string(types.ApplyPatchType)).
		Param("dryRun", "All").Param("force", "true").Param("fieldManager", "driftd-dry-run"))
}

// Request addresses a resource in one namespace, or in all if that is "". The client must have no base path.
func Request(client rest.Interface, verb string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	prefix := []string{"/apis", resource.Group, resource.Version}
	if resource.Group == "" {
		prefix = []string{"/api", resource.Version}
	}
	return client.Verb(verb).AbsPath(prefix...).NamespaceIfScoped(namespace, namespace != "").
		Resource(resource.Resource)
}

func (c *Client) request(verb string, resource Resource, namespace string) *rest.Request {
	// Timeout(0) lifts discovery's limit, which would cut watches short. Callers retry for themselves.
	return Request(c.rest, verb, resource.GroupVersionResource, namespace).
		SetHeader("Accept", "application/json").Timeout(0).MaxRetries(0)
}

func (c *Client) one(ctx context.Context, request *rest.Request) (*object.Live, error) {
	data, err := c.readAll(ctx, request)
	if err != nil {
		return nil, err
	}
	return object.ParseLive(data)
}

func (c *Client) readAll(ctx context.Context, request *rest.Request) ([]byte, error) {
	body, err := c.open(ctx, request)
	if err != nil {
		return nil, err
	}
	defer body.close()
	return io.ReadAll(body)
}

// response is a body that fails once the server has been silent for too long.
type response struct {
	body io.ReadCloser
	// owed is how many more bytes renew the timer.
	owed    int
	timer   *time.Timer
	cancel  context.CancelCauseFunc
	explain func(error) error
}

func (c *Client) open(ctx context.Context, request *rest.Request) (*response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	r := &response{
		cancel:  cancel,
		timer:   time.AfterFunc(idleTimeout, func() { cancel(errSilent) }),
		explain: func(err error) error { return c.explain(ctx, err) },
	}
	var err error
	if r.body, err = request.Stream(ctx); err != nil {
		defer r.close()
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *response) Read(p []byte) (int, error) {
	if r.owed <= 0 {
		r.owed = minProgress
		r.timer.Reset(idleTimeout)
	}
	n, err := r.body.Read(p)
	r.owed -= n
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.explain(err)
	}
	return n, err
}

func (r *response) close() {
	r.timer.Stop()
	if r.body != nil {
		_ = r.body.Close()
	}
	r.cancel(nil)
}
