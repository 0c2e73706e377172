package engine

import (
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// table holds the records, and the queue of those that have changed.
type table struct {
	queue workqueue.TypedRateLimitingInterface[*record]
	ready chan struct{}
	// errorsChanged is signalled when the report's errors may have changed.
	errorsChanged wake.Signal
	// processed is signalled when a worker is done with a record.
	processed wake.Signal
	// started is the zero of the clock in record.waitingSince, which is a third the size of a time.Time.
	started time.Time
	// maxWait is how long a change may wait for its verdict before the object is reported unknown.
	maxWait time.Duration

	// mu guards what follows, and every record. Informers call in with their own
	// lock held, so no informer may be called under this one.
	mu      sync.Mutex
	records map[object.ID]*record
	// order has the records sorted by ID. It is replaced, never modified.
	order []*record
	// unselected has the manifests of the declared objects that Options.Select leaves out.
	unselected map[object.ID]sets.Set[*manifest.Object]
	meta       reportMeta
	// unplannedSince is when the oldest snapshot came that the records do not stand for yet, or 0.
	unplannedSince time.Duration
	// unjudged counts the records that have had no verdict yet.
	unjudged int
	secrets  secrets
}

// A whole folder may have to be compared at once, so a change gets this many times the grace of a watch.
const waitGraceFactor = 2

func newTable(grace time.Duration) *table {
	return &table{
		queue: workqueue.NewTypedRateLimitingQueueWithConfig(
			workqueue.NewTypedItemExponentialFailureRateLimiter[*record](time.Second, 5*time.Minute),
			workqueue.TypedRateLimitingQueueConfig[*record]{Name: "verdicts"}),
		ready: make(chan struct{}), errorsChanged: wake.NewSignal(), processed: wake.NewSignal(),
		started: time.Now().Add(-time.Nanosecond), maxWait: waitGraceFactor * max(grace, informer.DefaultGrace),
		records: map[object.ID]*record{}, unselected: map[object.ID]sets.Set[*manifest.Object]{},
	}
}

// enqueue is called with mu held.
func (t *table) enqueue(r *record) {
	r.queued = true
	t.queue.Add(r)
}

// enqueueChange is enqueue for a change that makes the present verdict doubtful.
func (t *table) enqueueChange(r *record) {
	if r.waitingSince == 0 {
		r.waitingSince = time.Since(t.started)
	}
	t.enqueue(r)
}

// observe takes an event from the informer of a declared kind.
func (t *table) observe(w *watch, event informer.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if event.Name == "" {
		// After a reconnect, requeue what is out of sync: writers that saw Current == false are waiting for a Change.
		for _, r := range t.inNamespace(event.Namespace) {
			if r.isOutOfSync() && r.declaration.watch() == w {
				t.enqueue(r)
			}
		}
		return
	}
	r := t.records[w.resource.ID(event.Namespace, event.Name)]
	if r != nil && r.declaration.watch() == w {
		r.changes.add(observation{live: event.Live, err: event.Err, gap: event.Gap, arrived: time.Now()})
		r.deleted = event.Err == nil && (event.Live == nil || event.Live.Terminating)
		t.enqueueChange(r)
	}
}

func (t *table) addLateUser(id object.ID, user lateUser) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.records[id]; r != nil && len(r.changes.users) < maxBacklog {
		r.changes.users = append(r.changes.users, user)
		t.enqueue(r)
	}
}

// markDirty has a record compared again. It is called with mu held.
func (t *table) markDirty(r *record) {
	r.changes.dirty = true
	t.enqueue(r)
}

func (t *table) markAllDirty() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.order {
		t.markDirty(r)
	}
}

// AutoscalersChanged implements autoscaler.Listener.
func (t *table) AutoscalersChanged(target object.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.records[target]; r != nil {
		t.markDirty(r)
	}
}

// AutoscalersChangedIn implements autoscaler.Listener.
func (t *table) AutoscalersChangedIn(namespace string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.inNamespace(namespace) {
		if k := r.declaration.kind; k != nil && k.scalable() {
			t.markDirty(r)
		}
	}
}

func (t *table) declares(id object.ID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.records[id]
	return r != nil && r.declaration.manifest != nil || len(t.unselected[id]) > 0
}

// inNamespace is called with mu held.
func (t *table) inNamespace(namespace string) []*record {
	first := func(from string) int {
		i, _ := slices.BinarySearchFunc(t.order, from, func(r *record, from string) int {
			return strings.Compare(r.id.Namespace, from)
		})
		return i
	}
	return t.order[first(namespace):first(namespace+"\x00")]
}

func (t *table) setMeta(meta reportMeta) {
	t.mu.Lock()
	t.meta = meta
	t.checkReady()
	t.mu.Unlock()
	t.errorsChanged.Send()
}

// checkReady is called with mu held.
func (t *table) checkReady() {
	if t.unjudged <= 0 && t.meta.complete && !wake.IsClosed(t.ready) {
		close(t.ready)
	}
}
