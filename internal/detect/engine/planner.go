package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/autoscaler"
	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/cluster/inventory"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// planner keeps records and informers in step with the sources and with what
// the server serves. Only declare and reconfigured may be called outside its goroutine.
type planner struct {
	options     Options
	table       *table
	evaluator   *evaluator
	discovery   *discovery.View
	autoscalers *autoscaler.Index
	related     *relatedIndex
	applySet    *inventory.ApplySet // nil without a set

	latest atomic.Pointer[source.Snapshot]
	// optionsChanged is set when the comparator may know other tools than at the last plan.
	optionsChanged atomic.Bool
	wake           wake.Signal

	// snapshot is the one that the records stand for. It is nil before the first plan.
	snapshot *source.Snapshot
	desired  desired
	counts   map[typeName]int
	kinds    map[typeName]*kind
	orphans  []object.ID
	// scalableNamespaces is where autoscalers matter.
	scalableNamespaces sets.Set[string]
	// initialLoadDone is set once there have been objects, so that any further one is a change.
	initialLoadDone bool
	loadedAt        time.Time
}

func newPlanner(options Options, t *table, d *discovery.View, a *autoscaler.Index, wake wake.Signal) *planner {
	p := &planner{
		options: options, table: t, discovery: d, autoscalers: a, wake: wake,
		related: newRelatedIndex(), counts: map[typeName]int{},
	}
	if options.Set.Name != "" {
		p.applySet = inventory.NewApplySet(inventory.Options{
			Set: options.Set, Client: options.Client, Discovery: d, Declared: t.declares, Wake: wake.Send,
		})
	}
	return p
}

// declare passes over the first snapshots while they are pending: a source that is
// still to come may outrank the others, whose verdicts would then be false alarms.
func (p *planner) declare(snapshot *source.Snapshot) {
	if !snapshot.Pending || p.latest.Load() != nil {
		p.table.snapshotArrived(func() { p.latest.Store(snapshot) })
		p.wake.Send()
	}
}

func (p *planner) reconfigured() {
	p.optionsChanged.Store(true)
	p.wake.Send()
}

func (p *planner) run(ctx context.Context) {
	defer p.stop()
	for wake.Wait(ctx, p.wake) {
		if next := p.latest.Load(); next != nil {
			p.plan(ctx, next)
			p.table.snapshotPlanned(func() bool { return p.latest.Load() == next })
		}
	}
}

func (p *planner) stop() {
	for _, k := range p.kinds {
		if k.watch != nil {
			k.watch.informer.Stop()
		}
	}
	p.discovery.Close()
	p.autoscalers.Stop()
	if p.applySet != nil {
		p.applySet.Stop()
	}
}

// plan is O(changed objects), or O(all) if a kind's resource or schema has changed.
func (p *planner) plan(ctx context.Context, snapshot *source.Snapshot) {
	next, removed, added := p.desired.next(snapshot)
	var reading sync.WaitGroup
	reading.Go(func() { p.table.readDeclared(snapshot, added) })
	p.discovery.Update(ctx, p.interest(removed, added))
	reading.Wait()
	if ctx.Err() != nil {
		return // discovery's error would be only that
	}
	oldKinds := p.kinds
	if optionsChanged := p.optionsChanged.Swap(false); p.updateKinds(ctx) || optionsChanged {
		removed, added = p.desired.candidates(), next.candidates()
	}
	if p.related.update(snapshot, removed, added, p.handoversBy) {
		p.table.markAllDirty()
	}
	changed := p.table.redeclare(redeclaration{
		removed: removed, added: added, oldKinds: oldKinds, kinds: p.kinds,
		selects: p.selects, afterStart: p.initialLoadDone,
	})
	for name, old := range oldKinds {
		if k := p.kinds[name]; old.watch != nil && (k == nil || k.watch != old.watch) {
			old.watch.informer.Stop()
			changed.Delete(old.watch)
		}
	}
	if len(changed) > 0 || !maps.Equal(oldKinds, p.kinds) {
		p.scalableNamespaces = p.findScalableNamespaces()
	}
	if len(changed) > 0 {
		p.table.awaitFirstVerdicts()
	}
	p.autoscalers.Follow(ctx, p.scalableNamespaces)
	p.updateSelections(changed)

	meta := newReportMeta(snapshot, slices.Collect(maps.Values(p.kinds)), &p.table.secrets.known)
	if snapshot != p.snapshot && len(meta.errors) == 0 && !snapshot.Reading() {
		p.loadedAt = time.Now().UTC().Truncate(time.Second)
	}
	meta.loadedAt = p.loadedAt
	if err := p.discovery.Outdated(); err != nil {
		meta.discoveryError = &report.Error{
			Reason: informer.Reason(err), Message: "the kinds and schemas in use may be out of date: " + err.Error(),
		}
	}
	if p.snapshot != nil && p.snapshot != snapshot && p.snapshot.Reading() {
		defer p.table.slowReadEnded()
	}
	p.snapshot, p.desired, p.initialLoadDone = snapshot, next, p.initialLoadDone || len(p.counts) > 0
	if p.applySet != nil {
		p.updateOrphans(ctx, &meta)
	}
	p.table.setMeta(meta)
}

// interest counts the changes into p.counts, and returns what discovery must know of.
func (p *planner) interest(removed, added []candidate) discovery.Interest {
	for _, c := range removed {
		p.counts[typeOf(c.manifest)]--
	}
	for _, c := range added {
		p.counts[typeOf(c.manifest)]++
	}
	maps.DeleteFunc(p.counts, func(_ typeName, n int) bool { return n == 0 })
	interest := discovery.Interest{Groups: autoscaler.Groups()}
	for name := range p.counts {
		interest.Kinds = append(interest.Kinds, name.gvk())
	}
	if p.applySet != nil {
		interest.Groups = append(interest.Groups, p.applySet.Groups()...)
	}
	return interest
}

// updateKinds replaces p.kinds, and reports whether any kind that was there before has changed.
func (p *planner) updateKinds(ctx context.Context) (changed bool) {
	kinds := map[typeName]*kind{}
	for name := range p.counts {
		old := p.kinds[name]
		k := updatedKind(old, name.gvk(), p.discovery.Lookup(name.gvk()))
		switch {
		case k == old:
		case k.Served && k.watch == nil:
			k.watch = p.startWatch(ctx, k.Resource)
		case k.watch != nil && old.Schema != nil && old.Schema != k.Schema:
			k.watch.informer.Relist() // a new default changes objects without an event
		}
		kinds[name], changed = k, changed || old != nil && old != k
	}
	p.kinds = kinds
	return changed
}

func (p *planner) startWatch(ctx context.Context, resource informer.Resource) *watch {
	w := &watch{resource: resource}
	options := informer.Options{
		Handler:      func(event informer.Event) { p.table.observe(w, event) },
		OnKindChange: p.discovery.RefreshAfterCRDChange,
	}
	if p.options.ReportOnly {
		options.Filter = bodyDropper{evaluator: p.evaluator, table: p.table, watch: w}
	}
	w.informer = p.options.Client.Start(ctx, resource, options)
	return w
}

func (p *planner) handoversBy(c candidate) []compare.Handover {
	return p.options.Comparator.Handovers(p.kinds[typeOf(c.manifest)].identify(c), c.manifest.JSON)
}

func (p *planner) selects(id object.ID, metadata func() metav1.ObjectMeta) bool {
	served, _ := p.discovery.Served()
	return p.options.Select == nil || p.options.Select(served, id, metadata().Labels)
}

// updateSelections tells these watches which objects are theirs.
func (p *planner) updateSelections(watches sets.Set[*watch]) {
	if len(watches) == 0 {
		return
	}
	selections := map[*watch]informer.Selection{}
	for w := range watches {
		selections[w] = informer.Selection{}
	}
	// Only the planner writes order and declarations, so it may read them unlocked.
	for _, r := range p.table.order {
		if selection := selections[r.declaration.watch()]; selection != nil {
			selection[r.id.Namespace] = append(selection[r.id.Namespace], r.id.Name)
		}
	}
	for w, selection := range selections {
		w.informer.Want(selection)
	}
}

func (p *planner) findScalableNamespaces() sets.Set[string] {
	namespaces := sets.New[string]()
	for _, r := range p.table.order {
		if d := r.declaration; d.watch() != nil && d.kind.scalable() {
			namespaces.Insert(r.id.Namespace)
		}
	}
	return namespaces
}

// updateOrphans makes a record of each orphan, and adds to the report where there may be more.
func (p *planner) updateOrphans(ctx context.Context, meta *reportMeta) {
	found := p.applySet.Update(ctx, p.unjudged(len(meta.errors) > 0))
	maps.DeleteFunc(found.Orphans, func(id object.ID, o inventory.Orphan) bool {
		return !p.selects(id, o.Live.Metadata)
	})
	p.table.declareOrphans(p.orphans, found.Orphans)
	p.orphans = slices.Collect(maps.Keys(found.Orphans))

	meta.complete = meta.complete && !found.Pending
	for _, err := range found.Errors {
		e := report.Error{Reason: informer.Reason(err), Message: err.Error()}
		if errors.Is(err, inventory.ErrNoSet) {
			e.Reason = report.ReasonNothingSelected
		}
		if !slices.Contains(meta.errors, e) {
			meta.errors = append(meta.errors, e)
		}
	}
}

// unjudged returns what the sources hold although no record has its ID.
func (p *planner) unjudged(hasErrors bool) inventory.Unjudged {
	u := inventory.Unjudged{Unread: hasErrors || p.snapshot.Pending}
	kinds := slices.Collect(maps.Values(p.kinds))
	anyScopeUnknown := slices.ContainsFunc(kinds, func(k *kind) bool { return !k.scopeKnown })
	for _, a := range p.snapshot.Applications {
		app := p.desired[a.Name].application
		for _, skipped := range a.Manifests.Skipped {
			u.Unread = u.Unread || skipped.Unread
			if skipped.Object != nil {
				u.Objects = append(u.Objects, skipped.Object.IDIn(app.policy.Namespace))
			}
		}
		if !anyScopeUnknown {
			continue
		}
		for _, m := range a.Manifests.Objects {
			if !p.kinds[typeOf(m)].scopeKnown {
				u.Objects = append(u.Objects, m.IDIn(app.policy.Namespace))
			}
		}
	}
	return u
}
