package applyset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// pruneWorkers bounds the requests that a prune has in flight.
const pruneWorkers = 16

// PruneOptions says what a prune may delete.
type PruneOptions struct {
	// Declared are the objects that are applied as members of the set. A cluster-scoped object's namespace is ignored.
	Declared []object.ID
	// Skipped are in the manifests too, but are not applied. They are kept as declared objects are.
	Skipped []object.ID
	// Accepted are in no manifest, and are kept all the same.
	Accepted []object.ID
	// Only, if set, limits the prune to the members for which it holds.
	Only func(object.ID) bool
	// Also names the objects that may go although they hold data or other objects, as [NAMESPACE/]KIND/NAME.
	Also []string
	// All allows a prune by manifests that use none of the members' namespaces.
	All bool
	// Unlisted allows a prune although some kinds cannot be listed, and so may hold dependents that are not seen.
	Unlisted bool
	// Limit is the most objects that may go, those in cascades included.
	Limit  int
	DryRun bool
	// Tools knows the deployers, and their marks against pruning.
	Tools *knowntools.Table

	// Discover asks which kinds the server has.
	Discover func(context.Context) (*informer.Discovery, error)
	// Retry, if set, makes each request, and may repeat it.
	Retry func(context.Context, func() error) error
	// Warn, if set, hears of the kinds that Unlisted lets pass.
	Warn func(string)
}

// PruneResult is what became of one member that is no longer declared.
type PruneResult struct {
	ID object.ID
	// Err is nil if it was deleted, and a *KeptError if it was left on purpose.
	Err error
	// Cascade lists what the cluster deletes with it.
	Cascade []object.ID
}

// Pruner deletes the members of a set that are no longer declared.
type Pruner struct {
	set     *Writer
	options PruneOptions
	served  *servedKinds
	graph   *graph
	// members are as BeginPrune found them.
	members []*node
	// mixed is set if the parent has mixedAnnotation.
	mixed bool
}

// BeginPrune finds the members to prune, and writes nothing. Call it before the
// manifests are applied: it refuses those of another environment, which it can
// tell only while their objects are not yet members.
func (w *Writer) BeginPrune(ctx context.Context, options PruneOptions) (*Pruner, error) {
	p, err := w.newPruner(ctx, options)
	if err != nil {
		return nil, err
	}
	p.members, err = p.listMembers(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the members of the set: %w", err)
	}
	for _, n := range p.members {
		if !p.graph.add(n).declared && (options.Only == nil || options.Only(n.id)) {
			p.graph.addOrphan(n)
		}
	}
	if options.All {
		return p, nil
	}
	return p, p.graph.checkEnvironment(p.members, p.mixed)
}

func (w *Writer) newPruner(ctx context.Context, options PruneOptions) (*Pruner, error) {
	if options.Retry == nil {
		options.Retry = func(_ context.Context, request func() error) error { return request() }
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	p := &Pruner{set: w, options: options}
	if err := p.discover(ctx); err != nil {
		return nil, err
	}
	p.graph = newGraph(w.set, p.scoped(slices.Concat(options.Declared, options.Skipped, options.Accepted)), options.Also)
	p.graph.accepted = options.Accepted
	return p, nil
}

// scoped returns a copy of ids in which no cluster-scoped object has a namespace.
func (p *Pruner) scoped(ids []object.ID) []object.ID {
	ids = slices.Clone(ids)
	for i, id := range ids {
		if kind, ok := p.served.byKind[id.GroupKind()]; ok && !kind.namespaced {
			ids[i].Namespace = ""
		}
	}
	return ids
}

// MayDelete reports whether Run might delete anything.
func (p *Pruner) MayDelete() bool { return len(p.graph.candidates()) > 0 }

// Run deletes what BeginPrune found, but for what must be kept. With no results, an
// error means that nothing was deleted. If the set is locked, Run also narrows its record.
func (p *Pruner) Run(ctx context.Context) ([]PruneResult, error) {
	g := p.graph
	if p.MayDelete() {
		if err := p.survey(ctx); err != nil {
			return nil, fmt.Errorf("nothing was pruned: %w", err)
		}
	}
	if err := g.checkNames(); err != nil {
		return nil, fmt.Errorf("nothing was pruned: %w", err)
	}
	if err := checkLimit(g.decide(), p.options.Limit, p.set.set.Name); err != nil {
		return nil, fmt.Errorf("nothing was pruned: %w", err)
	}
	for phase := range deletionPhases {
		// Deciding again spares what an object needs whose deletion has just failed.
		p.deleteAll(ctx, slices.DeleteFunc(g.decide().roots, func(n *node) bool { return deletionPhase(n.id) != phase }))
	}

	var results []PruneResult
	deleted := g.decide()
	for _, n := range g.orphans {
		result := PruneResult{ID: n.id, Err: n.err}
		for _, taken := range deleted.cascades[n] {
			result.Cascade = append(result.Cascade, taken.id)
		}
		results = append(results, result)
	}
	slices.SortFunc(results, func(a, b PruneResult) int { return a.ID.Compare(b.ID) })
	return results, p.narrow(ctx)
}

func checkLimit(d deletion, limit int, set string) error {
	cascaded := d.countCascaded()
	switch {
	case len(d.roots)+cascaded <= limit:
		return nil
	case cascaded > 0:
		return fmt.Errorf("deleting %d of the set's members would take %d more with them, and --prune-limit is %d; "+
			"--dry-run with a higher limit lists them", len(d.roots), cascaded, limit)
	}
	return fmt.Errorf("the manifests no longer declare %d of the set's members, and --prune-limit is %d; `driftd check --set %s` lists them",
		len(d.roots), limit, set)
}

func (p *Pruner) deleteAll(ctx context.Context, nodes []*node) {
	var group errgroup.Group
	group.SetLimit(pruneWorkers)
	for _, n := range nodes {
		group.Go(func() error {
			n.err = p.options.Retry(ctx, func() error {
				if err := p.set.lock.check(ctx); err != nil {
					return err
				}
				return p.deleteMember(ctx, n)
			})
			if errors.Is(n.err, errNotMember) {
				n.err = &KeptError{Reason: n.err.Error()}
			}
			n.deleted = n.err == nil
			return nil
		})
	}
	_ = group.Wait() // each node holds its own error
}

// narrow needs the lock: another apply may have just recorded a kind that it is about to create.
func (p *Pruner) narrow(ctx context.Context) error {
	w := p.set
	if w.lock == nil || p.options.DryRun {
		return nil
	}
	members := p.scoped(p.options.Declared)
	for _, n := range p.members {
		if !n.deleted {
			members = append(members, n.id)
		}
	}
	clear(w.recorded)
	return p.options.Retry(ctx, func() error {
		if err := w.lock.check(ctx); err != nil {
			return err
		}
		if p.mixed && p.options.All && len(namespacesOf(members).Difference(namespacesOf(p.scoped(p.options.Declared)))) == 0 {
			if err := w.clearMixed(ctx); err != nil {
				return err
			}
		}
		return w.parent().record(ctx, members, false)
	})
}
