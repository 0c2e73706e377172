package engine

import (
	"context"
	"slices"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Secrets returns the values of the Secrets that the engine has read, declared or live, for other parts to mask.
func (e *Engine) Secrets() *secret.Known { return &e.table.secrets.known }

// MaskAgain has the findings described afresh, for when another part has added to Secrets.
func (e *Engine) MaskAgain() { e.table.maskAgain() }

// AwaitQueued returns once the objects that are queued have been judged, or ctx has ended. It is for one caller.
func (e *Engine) AwaitQueued(ctx context.Context) {
	t := e.table
	t.mu.Lock()
	records := t.order
	t.mu.Unlock()
	for _, r := range records {
		for t.isQueued(r) {
			if !wake.Wait(ctx, t.processed) {
				return
			}
		}
	}
}

func (t *table) isQueued(r *record) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return r.queued
}

// HoldFindings keeps back every finding that shows a value until release is called. It is for a part
// that has yet to add to Secrets the values that the cluster holds at the start. Call it before Run.
func (e *Engine) HoldFindings() (release func()) {
	t, placeholder := e.table, &record{id: object.ID{Kind: "Secret"}}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expectSecret(placeholder)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.settleSecret(placeholder)
	}
}

// secretReader is the part of the table that an evaluation uses to wait for Secrets.
type secretReader interface {
	secretsAreUnread() bool
	afterSecrets(requeue func())
}

// secrets keeps findings from showing a Secret's value. All but known is guarded by the table's lock.
type secrets struct {
	known secret.Known
	// unread has the Secrets that driftd started with, until each has had its verdict.
	unread map[*record]bool
	// waiting requeues each object whose findings wait for those.
	waiting []func()
}

// readDeclared learns the values that new manifests, and their applications, hold.
func (t *table) readDeclared(snapshot *source.Snapshot, added []candidate) {
	learned, read := false, map[*application]bool{}
	for _, c := range added {
		a := c.application
		learned = a.policy.Learn(&t.secrets.known, c.manifest) || learned
		if !read[a] {
			read[a] = true
			learned = a.policy.LearnValues(&t.secrets.known, a.name) || learned
		}
	}
	for _, a := range snapshot.Applications {
		if a.Whole == nil {
			continue
		}
		for _, m := range a.Whole.Objects {
			learned = a.Policy.Learn(&t.secrets.known, m) || learned
		}
	}
	if learned {
		t.maskAgain()
	}
}

// readLive learns the values of a live object, if it is a Secret.
func (t *table) readLive(id object.ID, live *object.Live) {
	if live != nil && t.secrets.known.Read(id, live.Body) {
		t.maskAgain()
	}
}

// maskAgain has every object that may have findings compared again, now that more values are known.
func (t *table) maskAgain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.secrets.unread) > 0 {
		return // no finding has been let out yet
	}
	for _, r := range t.order {
		if r.queued || r.isOutOfSync() || r.state.last.outcome != nil {
			t.markDirty(r)
		}
	}
}

// expectSecret notes a new record. It is called with mu held.
func (t *table) expectSecret(r *record) {
	if !secret.Is(r.id) || t.meta.complete {
		return
	}
	if t.secrets.unread == nil {
		t.secrets.unread = map[*record]bool{}
	}
	t.secrets.unread[r] = true
}

// secretsAreUnread reports whether findings must wait, as one may hold a live Secret's value.
func (t *table) secretsAreUnread() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.secrets.unread) > 0
}

// afterSecrets calls requeue once the Secrets have been read.
func (t *table) afterSecrets(requeue func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.secrets.unread) == 0 {
		requeue()
		return
	}
	t.secrets.waiting = append(t.secrets.waiting, requeue)
}

// settleSecret notes that a record has had its verdict, or is gone. It is called with mu held.
func (t *table) settleSecret(r *record) {
	delete(t.secrets.unread, r)
	if len(t.secrets.unread) > 0 {
		return
	}
	for _, requeue := range t.secrets.waiting {
		requeue()
	}
	t.secrets.waiting = nil
}

func showsValues(result compare.Result) bool {
	isAccepted := func(t compare.Tolerated) bool { return t.Accepted }
	return len(result.Findings) > 0 || slices.ContainsFunc(result.Tolerated, isAccepted)
}
