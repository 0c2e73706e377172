// Package gitops is the source for --gitops. It follows the Flux Kustomizations
// and Argo CD Applications that other sources declare, to any depth, or with no
// paths those that the cluster has. Each is built from its live object's settings.
//
// Each update walks the tree of applications from the top. A build records all
// that it reads, so an update builds only those for which something has changed.
package gitops

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/repository"
	"github.com/driftd/driftd/internal/source/gitops/storage"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Options configures a Source.
type Options struct {
	// Paths are those on the command line, and Repos are the --repo flags.
	Paths, Repos []string
	// Client, Discovery and Config are nil if there is no cluster.
	// Variables then come from the ConfigMaps and Secrets that are declared.
	Client    *informer.Client
	Discovery *discovery.Cache
	Config    *rest.Config
	// Once builds everything once, and watches no files.
	Once bool
	// Namespace is listed in place of the whole cluster, by an identity that may not list that.
	Namespace string
	// Scope and FluxStorage, the value of --flux-storage, are for when there are no Paths.
	Scope       source.Scope
	FluxStorage string
	// Proposal takes the checkouts for a change that is yet to be merged. They are built on any branch,
	// with the settings that they declare, and are not compared with what was deployed.
	Proposal bool
	// Application, if set, names a live application to build from the checkouts even if they do not declare it.
	Application string
	// ArgoCDDestinations are this cluster's names or URLs in an Argo CD that runs elsewhere.
	ArgoCDDestinations []string
	// SkipArgoCD leaves Argo CD's Applications to another source.
	SkipArgoCD bool
	// Overlay has content to read in place of files, as [files.Options.Overlay] does.
	Overlay map[string][]byte
	// Log gets a debug line for each build. It may be nil.
	Log *slog.Logger
}

// Source is a source.Follower.
type Source struct {
	options      Options
	repositories *repository.Config
	fetcher      *storage.Fetcher // nil if there is no cluster

	upstream atomic.Pointer[source.Snapshot]
	// changed is sent when an update may have another outcome, but for a change to files.
	changed wake.Signal
}

// New reads nothing yet. It fails only for a bad option.
func New(o Options) (*Source, error) {
	if len(o.Paths) == 0 && o.Client == nil {
		return nil, errors.New("--gitops needs a cluster, or the path of the manifests to start from")
	}
	repositories, err := repository.NewConfig(o.Paths, o.Repos)
	if err != nil {
		return nil, err
	}
	repositories.AnyBranch = o.Proposal
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	s := &Source{options: o, repositories: repositories, changed: wake.NewSignal()}
	if o.Client != nil {
		s.fetcher, err = storage.NewFetcher(o.Config, o.FluxStorage)
	}
	return s, err
}

// Follow implements source.Follower.
func (s *Source) Follow(upstream *source.Snapshot) {
	s.upstream.Store(upstream)
	s.changed.Send()
}

// Run implements source.Source.
func (s *Source) Run(ctx context.Context, publish func(*source.Snapshot)) {
	if !wake.Wait(ctx, s.changed) {
		return
	}
	u := &updater{
		Source: s, applications: map[object.ID]*application{}, made: map[object.ID][]*build.Declared{},
		listings: map[schema.GroupKind]listing{},
	}
	if s.options.Client != nil {
		u.cluster = newCluster(ctx, s.options.Client, s.options.Discovery, s.changed.Send)
		defer u.cluster.stop()
	}
	if u.fromCluster() {
		u.artifacts = storage.NewStore(ctx, s.fetcher, s.options.Once, s.changed.Send)
		defer u.artifacts.Close()
	}
	watch := &fileWatch{changed: make(chan []*files.Inputs)}
	defer watch.close()

	publisher := source.NewPublisher(publish)
	defer publisher.Idle()
	var changed []*files.Inputs
	for {
		publisher.Reading()
		snapshot := u.update(ctx, s.upstream.Load(), changed)
		if ctx.Err() != nil {
			return
		}
		if u.cluster != nil {
			u.cluster.dropUnused()
		}
		if u.artifacts != nil {
			u.artifacts.Sweep()
		}
		if !snapshot.Pending { // only the application that declares another can tell what to hide in it
			publisher.Publish(snapshot)
			if s.options.Once {
				return
			}
		}

		changed = nil
		watch.watch(ctx, u.inputs())
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		case changed = <-watch.changed:
		}
	}
}
