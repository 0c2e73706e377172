package deploy

import (
	"sync"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// board has the verdicts by manifest. An object's ID is no key: it gains a
// namespace once its CustomResourceDefinition is served.
type board struct {
	// changed is signalled after each verdict.
	changed chan struct{}

	mu    sync.Mutex
	cards map[*manifest.Object]card
	dirty map[*manifest.Object]bool
}

// card is what is known of one declared object.
type card struct {
	latest engine.Verdict
	// known is the latest verdict that was not unknown, or else the latest. A write
	// may stand on it while a watch is down, since a write guards itself.
	known engine.Verdict
	// lastSeen outlasts the object's deletion.
	lastSeen *object.Live
}

func newBoard(e *engine.Engine) *board {
	b := &board{changed: make(chan struct{}, 1), cards: map[*manifest.Object]card{}, dirty: map[*manifest.Object]bool{}}
	e.Subscribe(func(change report.Change) {
		if change.After == nil {
			return
		}
		if v, ok := e.Verdict(change.After.ID()); ok && v.Manifest != nil {
			b.post(v)
		}
	})
	return b
}

func (b *board) post(v engine.Verdict) {
	b.mu.Lock()
	c := b.cards[v.Manifest]
	c.latest = v
	if !unknown(v) || c.known.Object == nil || unknown(c.known) || v.Result.Undecided {
		c.known = v
	}
	if v.Input.Live != nil {
		c.lastSeen = v.Input.Live
	}
	b.cards[v.Manifest], b.dirty[v.Manifest] = c, true
	b.mu.Unlock()
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// card returns false for a manifest that only repeats another.
func (b *board) card(m *manifest.Object) (card, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, ok := b.cards[m]
	return c, ok
}

// news returns the cards that have changed since the last call. The first returns them all.
func (b *board) news() []card {
	b.mu.Lock()
	defer b.mu.Unlock()
	var cards []card
	for m := range b.dirty {
		cards = append(cards, b.cards[m])
	}
	clear(b.dirty)
	return cards
}

func unknown(v engine.Verdict) bool { return v.Object.State == report.Unknown }
