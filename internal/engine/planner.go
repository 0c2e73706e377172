package engine

import (
	"context"
	"maps"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// planner keeps records and informers in step with the manifests and with what
// the server serves. Only declared and wake may be used outside its goroutine.
type planner struct {
	*Engine
	declared atomic.Pointer[manifest.Snapshot]
	wake     signal

	catalog *catalog
	members *members // nil without a set
	// snapshot is the one that the records stand for.
	snapshot *manifest.Snapshot
	counts   map[typeName]int
	kinds    map[typeName]*kind
	// underway is set once there have been objects, so that any further one is a change.
	underway bool
}

func newPlanner(e *Engine) *planner {
	p := &planner{Engine: e, wake: newSignal(), snapshot: &manifest.Snapshot{}, counts: map[typeName]int{}}
	p.catalog = newCatalog(e, p.wake)
	if e.options.Set != "" {
		p.members = newMembers(p)
	}
	return p
}

func (p *planner) run(ctx context.Context) {
	defer p.stop()
	var alarm <-chan time.Time
	for {
		select {
		case <-p.wake:
		case <-alarm:
		case <-ctx.Done():
			return
		}
		if next := p.declared.Load(); next != nil {
			p.plan(ctx, next)
			alarm = p.catalog.alarm()
		}
	}
}

func (p *planner) stop() {
	for _, k := range p.kinds {
		if k.watch != nil {
			k.watch.informer.Stop()
		}
	}
	p.catalog.stop()
	p.autoscalers.stop()
	if p.members != nil {
		p.members.stop()
	}
}

// plan costs what has changed, unless a kind has, which concerns all objects.
func (p *planner) plan(ctx context.Context, next *manifest.Snapshot) {
	gone, come := difference(p.snapshot.Objects, next.Objects)
	p.catalog.update(ctx, p.count(gone, come), p.extraGroups())
	if ctx.Err() != nil {
		return // the catalog's error would be only that
	}
	oldKinds := p.kinds
	p.kinds = map[typeName]*kind{}
	for name := range p.counts {
		p.kinds[name] = p.bind(ctx, name.gvk(), oldKinds[name])
		if old := oldKinds[name]; old != nil && old != p.kinds[name] {
			gone, come = p.snapshot.Objects, next.Objects
		}
	}

	changed := p.redeclare(gone, come, oldKinds)
	for name, old := range oldKinds {
		if k := p.kinds[name]; old.watch != nil && (k == nil || k.watch != old.watch) {
			old.watch.informer.Stop()
			delete(changed, old.watch)
		}
	}
	p.autoscalers.follow(ctx, p.catalog, p.scalableNamespaces(len(changed) > 0 || !maps.Equal(oldKinds, p.kinds)))
	p.want(changed)

	outline := p.sketch(next)
	p.snapshot, p.underway = next, p.underway || len(next.Objects) > 0
	if p.members != nil {
		p.members.update(ctx, &outline)
	}
	p.mu.Lock()
	p.outline = outline
	p.checkReady()
	p.mu.Unlock()
	p.troubled.send()
}

// difference trims what two snapshots share at either end. An edit to one file leaves that file's objects.
func difference(before, after []*manifest.Object) (gone, come []*manifest.Object) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return before, after
}

// count returns the kinds that are now declared.
func (p *planner) count(gone, come []*manifest.Object) []schema.GroupVersionKind {
	for _, m := range gone {
		p.counts[typeOf(m)]--
	}
	for _, m := range come {
		p.counts[typeOf(m)]++
	}
	maps.DeleteFunc(p.counts, func(_ typeName, n int) bool { return n == 0 })
	var kinds []schema.GroupVersionKind
	for name := range p.counts {
		kinds = append(kinds, name.gvk())
	}
	return kinds
}

func (p *planner) extraGroups() []string {
	groups := []string{scaledObject.Group}
	if p.members != nil {
		groups = append(groups, p.members.groups()...)
	}
	return groups
}

// want tells these watches which objects are theirs.
func (p *planner) want(watches sets.Set[*watch]) {
	if len(watches) == 0 {
		return
	}
	selections := map[*watch]informer.Selection{}
	for w := range watches {
		selections[w] = informer.Selection{}
	}
	// Only the planner writes order and declarations, so it may read them unlocked.
	for _, r := range p.order {
		if selection := selections[r.declaration.watch()]; selection != nil {
			selection[r.id.Namespace] = append(selection[r.id.Namespace], r.id.Name)
		}
	}
	for w, selection := range selections {
		w.informer.Want(selection)
	}
}

// scalableNamespaces returns where autoscalers matter.
func (p *planner) scalableNamespaces(changed bool) sets.Set[string] {
	if !changed {
		return p.autoscalers.namespaces
	}
	namespaces := sets.New[string]()
	for _, r := range p.order {
		if d := r.declaration; d.watch() != nil && d.kind.scalable() {
			namespaces.Insert(r.id.Namespace)
		}
	}
	return namespaces
}
