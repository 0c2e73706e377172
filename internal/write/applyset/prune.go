package applyset

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/write/rules/prune"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// pruneWorkers bounds the requests that a prune has in flight.
const pruneWorkers = 16

// PruneOptions says what a prune may delete, and how it reaches the server.
type PruneOptions struct {
	prune.Options
	DryRun bool

	// Discover asks which kinds the server has.
	Discover func(context.Context) (*informer.Discovery, error)
	// Retry makes each request, and may repeat it.
	Retry func(context.Context, func() error) error
	// Warn hears of the kinds that Unlisted lets pass.
	Warn func(string)
}

// PruneResult is what became of one member that is no longer declared.
type PruneResult struct {
	ID object.ID
	// Err is nil if it was deleted, and a *prune.KeptError if it was left on purpose.
	Err error
	// Cascade lists what the cluster deletes with it.
	Cascade []object.ID
}

// Pruner deletes the members of a set that are no longer declared.
type Pruner struct {
	*prune.Graph
	set     *Writer
	options PruneOptions
	served  *prune.Served
	// mixed is set if the parent has mixedAnnotation.
	mixed bool
}

// BeginPrune finds the members to prune, and writes nothing. Call it before the
// manifests are applied: it refuses those of another environment, which it can
// tell only while their objects are not yet members.
func (w *Writer) BeginPrune(ctx context.Context, options PruneOptions) (*Pruner, error) {
	p := &Pruner{set: w, options: options}
	err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	p.Graph = prune.NewGraph(w.set, p.served, options.Options)
	members, err := p.listMembers(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the members of the set: %w", err)
	}
	p.AddMembers(members)
	return p, p.CheckOrphans(p.mixed)
}

// Run deletes what BeginPrune found, but for what must be kept. With no results, an
// error means that nothing was deleted. If the set is locked, Run also narrows its record.
func (p *Pruner) Run(ctx context.Context) ([]PruneResult, error) {
	if err := p.check(ctx); err != nil {
		return nil, fmt.Errorf("nothing was pruned: %w", err)
	}
	for phase := range prune.DeletionPhases {
		inOtherPhase := func(n *prune.Node) bool { return prune.DeletionPhase(n.ID) != phase }
		// Deciding again spares what an object needs whose deletion has just failed.
		p.deleteAll(ctx, slices.DeleteFunc(p.Decide().Roots, inOtherPhase))
	}

	var results []PruneResult
	deleted := p.Decide()
	for _, n := range p.Orphans {
		result := PruneResult{ID: n.ID, Err: n.Err}
		for _, taken := range deleted.Cascades[n] {
			result.Cascade = append(result.Cascade, taken.ID)
		}
		results = append(results, result)
	}
	slices.SortFunc(results, func(a, b PruneResult) int { return a.ID.Compare(b.ID) })
	return results, p.narrow(ctx)
}

// check looks for all that the deletions could affect, and says why none may be made.
func (p *Pruner) check(ctx context.Context) error {
	if !p.MayDelete() {
		return p.Check()
	}
	if err := p.discover(ctx); err != nil { // kinds may have come since BeginPrune
		return err
	}
	warning, err := p.Survey(p.served, func(listings []*prune.Listing) { p.listAll(ctx, listings, "") })
	if err != nil {
		return err
	}
	if warning != "" {
		p.options.Warn(warning)
	}
	return p.Check()
}

func (p *Pruner) deleteAll(ctx context.Context, nodes []*prune.Node) {
	// Each node must get its error, even once ctx has ended.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), pruneWorkers, len(nodes), func(i int) {
		n := nodes[i]
		n.Err = p.options.Retry(ctx, func() error { return p.deleteMember(ctx, n) })
		n.Deleted = n.Err == nil
	})
}

// narrow takes the kinds and namespaces that have no members left out of the set's record.
// It needs the lock: another apply may have just recorded a kind that it is about to create.
func (p *Pruner) narrow(ctx context.Context) error {
	w := p.set
	if w.lock == nil || p.options.DryRun {
		return nil
	}
	members := p.served.Scoped(p.options.Declared)
	for _, n := range p.Members {
		if !n.Deleted {
			members = append(members, n.ID)
		}
	}
	clear(w.recorded)
	return p.options.Retry(ctx, func() error {
		if err := w.lock.check(ctx); err != nil {
			return err
		}
		if p.mixed && p.options.All && prune.IsOneEnvironment(members, p.served.Scoped(p.options.Declared)) {
			if err := w.clearMixed(ctx); err != nil {
				return err
			}
		}
		return w.parent().record(ctx, members, false)
	})
}
