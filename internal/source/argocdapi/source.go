// Package argocdapi is the source that asks Argo CD's API what its Applications have deployed to this cluster.
//
// It lists the Applications, follows their stream, and asks for an Application's
// manifests once for each sync. At rest it sends nothing.
package argocdapi

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
)

// Options configures a Source.
type Options struct {
	Server Server
	// Destinations are this cluster's names and URLs in Argo CD. With none, it is in-cluster if Argo CD runs here.
	Destinations []string
	// Cluster is nil if there is none.
	Cluster *informer.Client
	// Namespace, if set, leaves out the Applications that deploy nothing there.
	Namespace string
	// Once reads everything once, and follows no change.
	Once bool
}

// Source is a source.Source.
type Source struct {
	options Options
	client  *client
}

// New sends no request yet. It fails only for a bad option.
func New(o Options) (*Source, error) {
	c, err := newClient(o.Server)
	if err != nil {
		return nil, err
	}
	if _, err := c.token(); err != nil {
		return nil, fmt.Errorf("ask Argo CD: %w", err)
	}
	return &Source{options: o, client: c}, nil
}

// Run implements source.Source.
func (s *Source) Run(ctx context.Context, publish func(*source.Snapshot)) {
	f := &follower{
		Source: s, tasks: make(chan func(), 64),
		entries: map[string]*entry{}, elsewhere: map[string]string{}, waiting: sets.New[*entry](),
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.client.http.CloseIdleConnections()
	defer f.running.Wait()
	defer cancel()
	f.running.Go(func() { f.watch(ctx) })
	f.run(ctx, publish)
}
