package informer

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// pluginGuard goes round a transport that runs a credential plugin. client-go
// waits for a plugin without limit, and its failure reads like the network's.
type pluginGuard struct {
	next    http.RoundTripper
	command string
}

// RoundTrip returns once the request's context ends, even if the plugin has not.
func (g pluginGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	var authenticated atomic.Bool // no connection is sought before the plugin has answered
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { authenticated.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { authenticated.Store(true) },
	})
	type outcome struct {
		response *http.Response
		err      error
	}
	done := make(chan outcome)
	go func() {
		response, err := g.next.RoundTrip(request.WithContext(ctx))
		select {
		case done <- outcome{response, err}:
		case <-ctx.Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()

	var result outcome
	select {
	case result = <-done:
	case <-ctx.Done():
		result.err = context.Cause(ctx)
	}
	if result.err != nil && !authenticated.Load() {
		return nil, causef(ReasonUnauthorized, "run the credential plugin %s: %w", g.command, result.err)
	}
	return result.response, result.err
}
