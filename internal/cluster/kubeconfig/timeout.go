package kubeconfig

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// limitRequests applies --request-timeout.
func limitRequests(config *rest.Config, flag string) error {
	timeout, err := clientcmd.ParseTimeout(flag)
	if err != nil || timeout < 0 {
		return fmt.Errorf("--request-timeout %q: want a duration such as 30s, or 0 for none", flag)
	}
	if timeout > 0 {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return limitedTransport{next, timeout} })
	}
	return nil
}

// limitedTransport ends a request after a time. A watch or a port forward need only have begun by then.
type limitedTransport struct {
	next    http.RoundTripper
	timeout time.Duration
}

func (t limitedTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(t.timeout, func() {
		cancel(fmt.Errorf("no answer within --request-timeout %s: %w", t.timeout, context.DeadlineExceeded))
	})
	release := func() { timer.Stop(); cancel(nil) }
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		release()
		return nil, err
	}
	if request.URL.Query().Has("watch") || response.StatusCode == http.StatusSwitchingProtocols {
		timer.Stop()
	}
	response.Body = releasingBody{response.Body, release}
	return response, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
