package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// writeTimeout is how long a client that does not read holds its place among the scrapes in flight.
// It leaves room for a report's wait for the first verdicts, and for a profile.
const writeTimeout = time.Minute

// shutdownGrace is how long the requests in progress may delay an exit.
const shutdownGrace = 2 * time.Second

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("%s %s: %w", flag, address, failed.Err) // the rest repeats the address
	}
	return listener, err
}

// serve adds a task that answers on the listener until the daemon stops.
func (d *daemon) serve(what string, listener net.Listener, handler http.Handler) {
	d.tasks = append(d.tasks, func(ctx context.Context) error {
		server := &http.Server{
			Handler:           handler,
			BaseContext:       func(net.Listener) context.Context { return ctx },
			ReadHeaderTimeout: 10 * time.Second,
			WriteTimeout:      writeTimeout,
			IdleTimeout:       5 * time.Minute,
			ErrorLog:          slog.NewLogLogger(d.Log.Handler(), slog.LevelWarn),
		}
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(listener) }()
		d.Log.Info("serving "+what, "url", "http://"+listener.Addr().String())
		select {
		case err := <-failed:
			return fmt.Errorf("serve %s: %w", what, err)
		case <-ctx.Done():
		}
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
}
