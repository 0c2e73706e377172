package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// maxBacklog bounds the versions of one object that wait to be judged.
const maxBacklog = 64

// record is the engine's state for one object. Engine.mu guards it.
type record struct {
	id object.ID
	// manifests has more than one element if the object is declared twice.
	manifests   []*manifest.Object
	declaration declaration
	// backlog keeps every event. The queue would merge them, and hide which write brought which difference.
	backlog []sighting
	verdict verdict

	// queued is set from a change until the verdict on it is out.
	queued bool
	// doubted is set if something beside the manifest and the object may change the verdict.
	doubted bool
}

// declaration is what the planner says of an object. The zero value retires the record.
type declaration struct {
	manifest *manifest.Object
	kind     *kind
	// rival declares the same object differently.
	rival *manifest.Object
	// misnamed is set if no object can have this name or namespace. It is then not watched.
	misnamed *problem
	// orphan is set instead of manifest for an undeclared member of the set.
	orphan *orphan
	// late is set if the object was declared while driftd was running.
	late bool
}

// sighting is one event on an object.
type sighting struct {
	live    *object.Live
	err     error
	gap     bool
	arrived time.Time
}

// enqueue is called with mu held.
func (e *Engine) enqueue(r *record) {
	r.queued = true
	e.queue.Add(r)
}

// observe takes an event from the informer of a declared kind.
func (e *Engine) observe(w *watch, event informer.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Name == "" {
		// Those who were told to hold back during a reconnect are owed a Change.
		for _, r := range e.inNamespace(event.Namespace) {
			if o := r.verdict.object; o != nil && o.State != report.InSync && r.follows(w) {
				e.enqueue(r)
			}
		}
		return
	}
	r := e.records[object.ID{Group: w.resource.Group, Kind: w.resource.Kind, Namespace: event.Namespace, Name: event.Name}]
	if r == nil || !r.follows(w) {
		return
	}
	s := sighting{live: event.Live, err: event.Err, gap: event.Gap, arrived: time.Now()}
	if len(r.backlog) == maxBacklog {
		r.backlog, s.gap = r.backlog[:maxBacklog-1], true
	}
	r.backlog = append(r.backlog, s)
	e.enqueue(r)
}

func (r *record) follows(w *watch) bool {
	return r.declaration.manifest != nil && r.declaration.watch() == w
}

// doubt has a record compared again. It is called with mu held.
func (e *Engine) doubt(r *record) {
	r.doubted = true
	e.enqueue(r)
}

// inNamespace is called with mu held.
func (e *Engine) inNamespace(namespace string) []*record {
	first := func(from string) int {
		i, _ := slices.BinarySearchFunc(e.order, from, func(r *record, from string) int { return strings.Compare(r.id.Namespace, from) })
		return i
	}
	return e.order[first(namespace):first(namespace+"\x00")]
}

func (e *Engine) work(ctx context.Context) {
	for {
		r, closed := e.queue.Get()
		if closed {
			return
		}
		if ctx.Err() == nil {
			e.process(ctx, r)
		}
		e.queue.Done(r)
	}
}

// process judges what has happened to a record since its last verdict, a step at a time.
func (e *Engine) process(ctx context.Context, r *record) {
	e.mu.Lock()
	j := judge{Engine: e, id: r.id, declaration: r.declaration, verdict: r.verdict}
	j.verdict.doubted = j.verdict.doubted || r.doubted
	backlog := r.backlog
	r.backlog, r.doubted = nil, false
	e.mu.Unlock()

	if j.declaration == (declaration{}) {
		e.retire(r)
		return
	}
	if len(backlog) == 0 {
		e.publish(r, &j, j.step(ctx, nil), true)
	}
	for i := range backlog {
		e.publish(r, &j, j.step(ctx, &backlog[i]), i == len(backlog)-1)
	}
	if j.verdict.worthRetrying() {
		e.queue.AddRateLimited(r)
	} else {
		e.queue.Forget(r)
	}
}

func (e *Engine) publish(r *record, j *judge, change report.Change, last bool) {
	e.mu.Lock()
	before := r.verdict
	r.verdict = j.verdict
	r.queued = !last || len(r.backlog) > 0 || r.doubted || r.declaration != j.declaration
	e.mu.Unlock()

	if before.troubled() || j.verdict.troubled() {
		e.troubled.send()
	}
	if change.After == nil {
		return
	}
	e.notify(change)
	if change.Before == nil {
		// Only now, so that whoever waits for Ready has heard of every object.
		e.mu.Lock()
		e.unjudged--
		e.checkReady()
		e.mu.Unlock()
	}
}

// retire drops a record that is no longer declared. Its worker does it, so that subscribers hear of it last.
func (e *Engine) retire(r *record) {
	e.mu.Lock()
	last := r.verdict.object
	if r.declaration != (declaration{}) || e.records[r.id] != r {
		e.mu.Unlock()
		return
	}
	r.verdict = verdict{}
	e.mu.Unlock()
	if last != nil {
		e.notify(report.Change{Before: last})
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if last != nil {
		e.unjudged++
	}
	if r.declaration == (declaration{}) { // else it has just come back, and is queued for a first verdict
		delete(e.records, r.id)
		e.unjudged--
		e.checkReady()
	}
	e.queue.Forget(r)
	e.troubled.send()
}

func (e *Engine) notify(change report.Change) {
	for _, listener := range e.subscribers {
		listener(change)
	}
}
