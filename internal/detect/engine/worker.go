package engine

import (
	"context"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
)

// worker evaluates the records in the queue, and tells the subscribers. Several goroutines run one worker.
type worker struct {
	table       *table
	evaluator   *evaluator
	subscribers []func(report.Change)
}

func (w *worker) run(ctx context.Context) {
	for {
		r, closed := w.table.queue.Get()
		if closed {
			return
		}
		if ctx.Err() == nil {
			w.process(ctx, r)
		}
		w.table.queue.Done(r)
		w.table.processed.Send()
	}
}

// process judges what has happened to a record since its last verdict, one event at a time.
func (w *worker) process(ctx context.Context, r *record) {
	t := w.table
	t.mu.Lock()
	e := evaluation{
		evaluator: w.evaluator, id: r.id, declaration: r.declaration, state: r.state,
		requeue: func() { t.queue.Add(r) },
	}
	taken := r.changes
	r.changes = changes{}
	t.mu.Unlock()

	if e.declaration.isZero() {
		w.retire(r)
		return
	}
	e.state.dirty = e.state.dirty || taken.dirty
	e.users = taken.users
	for backlog := taken.backlog; ; {
		var event *observation
		if len(backlog) > 0 {
			event = &backlog[0]
		}
		if event != nil {
			t.readLive(r.id, event.live)
		}
		change, done := e.step(ctx, event)
		if !done {
			w.postpone(r, &e, backlog)
			return
		}
		backlog = backlog[min(1, len(backlog)):]
		w.publish(r, &e, change, len(backlog) == 0)
		if len(backlog) == 0 {
			break
		}
	}
	if e.state.worthRetrying() {
		t.queue.AddRateLimited(r)
	} else {
		t.queue.Forget(r)
	}
}

// postpone puts back the events that wait for an answer from the server. The answer requeues the record.
func (w *worker) postpone(r *record, e *evaluation, backlog []observation) {
	w.table.mu.Lock()
	defer w.table.mu.Unlock()
	r.state, r.queued = e.state, true
	r.changes.users = append(e.users, r.changes.users...)
	if r.declaration.watch() == e.declaration.watch() { // else the events are of another watch, and void
		later := r.changes.backlog
		r.changes.backlog = slices.Clone(backlog)
		for _, event := range later {
			r.changes.add(event)
		}
	}
}

func (w *worker) publish(r *record, e *evaluation, change report.Change, last bool) {
	t := w.table
	t.mu.Lock()
	before := r.state
	r.state = e.state
	r.queued = !last || !r.changes.isEmpty() || r.declaration != e.declaration
	switch {
	case !last:
	case len(r.changes.backlog) > 0:
		r.waitingSince = r.changes.backlog[0].arrived.Sub(t.started)
	case r.declaration != e.declaration:
		r.waitingSince = time.Since(t.started)
	case !e.state.pending:
		r.waitingSince = 0
	}
	t.mu.Unlock()

	if before.hasErrors() || e.state.hasErrors() {
		t.errorsChanged.Send()
	}
	// While pending, the old verdict does not describe the latest version.
	if change.After == nil || e.state.pending {
		return
	}
	w.notify(change)
	if change.Before == nil {
		// Only now, so that whoever waits for Ready has heard of every object.
		t.mu.Lock()
		t.unjudged--
		t.settleSecret(r)
		t.checkReady()
		t.mu.Unlock()
	}
}

// retire drops a record that is no longer declared. Its worker does it, so that subscribers hear of it last.
func (w *worker) retire(r *record) {
	t := w.table
	t.mu.Lock()
	last, removal := r.state.object, r.removal()
	if !r.declaration.isZero() || t.records[r.id] != r {
		t.mu.Unlock()
		return
	}
	r.state = state{}
	t.mu.Unlock()
	if last != nil {
		w.notify(removal)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if last != nil {
		t.unjudged++
	}
	if r.declaration.isZero() { // else it has just come back, and is queued for a first verdict
		delete(t.records, r.id)
		t.unjudged--
		t.settleSecret(r)
		t.checkReady()
	}
	t.queue.Forget(r)
	t.errorsChanged.Send()
}

func (w *worker) notify(change report.Change) {
	for _, listener := range w.subscribers {
		listener(change)
	}
}
