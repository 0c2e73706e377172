package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftd/driftd/internal/command/daemonclient"
)

// remoteFlags say how status and history reach a running daemon.
type remoteFlags struct {
	timeout      time.Duration
	ownNamespace string
}

func (f *remoteFlags) register(flags *pflag.FlagSet, timeout time.Duration, usage string) {
	flags.DurationVar(&f.timeout, "timeout", timeout, usage)
	flags.StringVar(&f.ownNamespace, ownNamespaceFlag, "",
		"`namespace` that driftd runs in (default: found by its pod)")
}

// context ends at --timeout, with an error that names the document. Cancelling it closes a port forward.
func (f *remoteFlags) context(cmd *cobra.Command, document string) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(cmd.Context())
	}
	cause := fmt.Errorf("no %s within --timeout %s", document, f.timeout)
	return context.WithTimeoutCause(cmd.Context(), f.timeout, cause)
}

// forward finds the daemon's pod, and forwards a port to it. It clears a namespace that only helped to find the pod.
func (f *remoteFlags) forward(ctx context.Context, g *globals, namespace *string) (*cluster, daemonclient.Pod, error) {
	c, err := g.connect()
	if err != nil {
		return nil, daemonclient.Pod{}, err
	}
	search := daemonclient.Search{Namespace: f.ownNamespace, Preferred: g.namespace, Fallback: c.Namespace}
	pod, err := daemonclient.Forward(ctx, c, search)
	if f.ownNamespace == "" && strings.HasPrefix(pod.Name, *namespace+"/") {
		*namespace = ""
	}
	return c, pod, err
}
