package apply

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// verdictCache has the verdicts by manifest. An object's ID is no key: it gains a
// namespace once its CustomResourceDefinition is served.
type verdictCache struct {
	// changed is signalled after each verdict.
	changed wake.Signal

	mu      sync.Mutex
	entries map[*manifest.Object]verdictEntry
	dirty   map[*manifest.Object]bool
}

// verdictEntry is what is known of one declared object.
type verdictEntry struct {
	latest engine.Verdict
	// known is the latest verdict that was not unknown, or else the latest. A write
	// may rely on it while a watch is down, since each write has a precondition.
	known engine.Verdict
	// lastSeen outlasts the object's deletion.
	lastSeen *object.Live
	// generationSeen is when the present generation was first seen, and
	// statusChanged is set if its status has changed since.
	generationSeen time.Time
	statusChanged  bool
}

func newVerdictCache(e *engine.Engine) *verdictCache {
	c := &verdictCache{changed: wake.NewSignal(), entries: map[*manifest.Object]verdictEntry{},
		dirty: map[*manifest.Object]bool{}}
	e.Subscribe(func(change report.Change) {
		if change.After == nil {
			return
		}
		if v, ok := e.Verdict(change.After.ID()); ok && v.Manifest != nil {
			c.set(v)
		}
	})
	return c
}

func (c *verdictCache) set(v engine.Verdict) {
	defer c.changed.Send()
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[v.Manifest]
	entry.latest = v
	if !unknown(v) || entry.known.Object == nil || unknown(entry.known) || v.Result.Undecided {
		entry.known = v
	}
	if live, last := v.Input.Live, entry.lastSeen; live != nil {
		if last == nil || last.Generation != live.Generation {
			entry.generationSeen, entry.statusChanged = time.Now(), false
		} else if !bytes.Equal(last.Status, live.Status) {
			entry.statusChanged = true
		}
		entry.lastSeen = live
	}
	c.entries[v.Manifest], c.dirty[v.Manifest] = entry, true
}

// get returns false for a manifest that repeats another, or that the command's selection leaves out.
func (c *verdictCache) get(m *manifest.Object) (verdictEntry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.entries[m]
	return entry, ok
}

// known returns the verdict that a write of a selected manifest may rely on.
func (c *verdictCache) known(m *manifest.Object) engine.Verdict {
	entry, _ := c.get(m)
	return entry.known
}

// markAllChanged makes the next drainChanged return every entry.
func (c *verdictCache) markAllChanged() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for m := range c.entries {
		c.dirty[m] = true
	}
}

// drainChanged returns the entries that have changed since the last call, sorted.
func (c *verdictCache) drainChanged() []verdictEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	var entries []verdictEntry
	for m := range c.dirty {
		entries = append(entries, c.entries[m])
	}
	clear(c.dirty)
	slices.SortFunc(entries, func(a, b verdictEntry) int { return a.latest.Input.ID.Compare(b.latest.Input.ID) })
	return entries
}

func unknown(v engine.Verdict) bool { return v.Object.State == report.Unknown }
