// Package helm is the source of the releases that Helm 3 and 4 record in a
// cluster. It follows their Secrets and ConfigMaps, and needs no Helm library.
//
// A recordWatch lists the records, newRelease says what those of one release
// mean, and the follower turns each release into an application.
package helm

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/informer"
)

// rightsPeriod is how often a namespace that refused is asked again. No watch tells of a new right.
const rightsPeriod = 5 * time.Minute

// Options says which releases to follow.
type Options struct {
	Client    *informer.Client
	Discovery *discovery.Cache
	Config    *rest.Config
	// Patterns select releases.
	Patterns []Pattern
	// Names, if set, says that only objects of these names will be judged. What cannot bear on them may be left out.
	Names []string
	// Scope applies to the releases that only Any selects, or that are declared.
	Scope source.Scope
	// Declared also follows the HelmReleases of the sources before this one.
	Declared bool
	// Trust has globs of the namespaces whose records may cause writes anywhere.
	Trust []string
	// Namespace is the kubeconfig's. It is tried for an identity that may list neither all records nor the namespaces.
	Namespace string
}

// Source supplies an application for each Helm release.
type Source struct {
	options  Options
	metadata metadata.Interface

	upstream atomic.Pointer[source.Snapshot]
	changed  wake.Signal
}

// New returns a source.Follower. It sends no request.
func New(o Options) (*Source, error) {
	for _, glob := range o.Trust {
		if !wildcard.IsNamespace(glob) {
			return nil, fmt.Errorf("--helm-trust=%s: name one namespace, or give a glob", glob)
		}
	}
	config := rest.CopyConfig(o.Config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{} // the engine bounds its requests
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("set up a client for Helm's records: %w", err)
	}
	return &Source{options: o, metadata: client, changed: wake.NewSignal()}, nil
}

// Follow implements source.Follower.
func (s *Source) Follow(upstream *source.Snapshot) {
	if old := s.upstream.Swap(upstream); old == nil || !reflect.DeepEqual(old.HelmReleases, upstream.HelmReleases) {
		s.changed.Send()
	}
}

// Run implements source.Source.
func (s *Source) Run(ctx context.Context, publish func(*source.Snapshot)) {
	f := startFollower(ctx, s)
	defer func() { f.stop() }()
	rights := time.NewTicker(rightsPeriod)
	defer rights.Stop()
	publisher := source.NewPublisher(publish)
	defer publisher.Idle()
	for {
		var declared []source.HelmRelease
		upstream := s.upstream.Load()
		if upstream != nil && s.options.Declared {
			declared = upstream.HelmReleases
		}
		publisher.Reading()
		next := f.snapshot(ctx, declared)
		if next != nil && upstream != nil && ctx.Err() == nil {
			publisher.Publish(next)
		}
		select {
		case <-s.changed:
		case <-rights.C:
			if f.gainedRights(ctx) {
				f = f.restart(ctx, s)
			}
		case <-ctx.Done():
			return
		}
	}
}

// includesByName reports whether a release is in scope wherever its objects are.
func (o *Options) includesByName(id releaseID) bool {
	return o.Scope.Namespace == "" || id.namespace == o.Scope.Namespace || Names(o.Patterns, id.application())
}

func (o *Options) trusts(namespace string) bool {
	return slices.ContainsFunc(o.Trust, func(glob string) bool { return wildcard.MatchGlob(glob, namespace) })
}
