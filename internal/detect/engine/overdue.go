package engine

import (
	"context"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/wake"
)

// overdueSince returns the time of a change that has waited too long for its verdict, or 0 if the
// record's verdict stands. A snapshot that is not planned yet is a change for every record, and a source's
// slow read for each of its own. It is called with mu held.
func (t *table) overdueSince(r *record, now time.Duration) time.Duration {
	var readingSince time.Duration
	if a := r.declaration.application; a != nil {
		if began, ok := t.meta.readingSince[a.name]; ok {
			readingSince = began.Sub(t.started)
		}
	}
	for _, since := range [...]time.Duration{r.waitingSince, t.unplannedSince, readingSince} {
		if since != 0 && now-since > t.maxWait {
			return since
		}
	}
	return 0
}

// snapshotArrived starts the wait for a plan. It calls store under the
// lock, so that snapshotPlanned cannot come between.
func (t *table) snapshotArrived(store func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	store()
	// The first snapshot outdates no verdict.
	if t.unplannedSince == 0 && t.meta.complete {
		t.unplannedSince = time.Since(t.started)
	}
}

// snapshotPlanned ends that wait, or starts it again if a newer snapshot has come.
func (t *table) snapshotPlanned(isLatest func() bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Since(t.started)
	if t.overdueSince(&record{}, now) != 0 {
		t.requeueOutOfSync()
	}
	t.unplannedSince = 0
	if !isLatest() {
		t.unplannedSince = now
	}
}

// requeueOutOfSync is for writers that saw Current == false, and are waiting for a Change. It is called with mu held.
func (t *table) requeueOutOfSync() {
	for _, r := range t.order {
		if r.isOutOfSync() {
			t.enqueue(r)
		}
	}
}

// awaitFirstVerdicts starts the wait of the objects that have been declared since the engine was ready.
func (t *table) awaitFirstVerdicts() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !wake.IsClosed(t.ready) {
		return
	}
	for _, r := range t.order {
		if r.state.object == nil && r.waitingSince == 0 {
			r.waitingSince = time.Since(t.started)
		}
	}
}

// slowReadEnded is called once the records stand for what a slow read has found.
func (t *table) slowReadEnded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requeueOutOfSync()
}

// signalOverdue signals errorsChanged as verdicts turn overdue and recover, which no event marks.
func (t *table) signalOverdue(ctx context.Context) {
	tick := time.NewTicker(t.maxWait)
	defer tick.Stop()
	for was := false; ; {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
		t.mu.Lock()
		now := time.Since(t.started)
		is := slices.ContainsFunc(t.order, func(r *record) bool { return t.overdueSince(r, now) != 0 })
		t.mu.Unlock()
		if is || was {
			t.errorsChanged.Send()
		}
		was = is
	}
}
