package history

import (
	"slices"

	"github.com/driftd/driftd/pkg/object"
)

const (
	maxEvents = 1000
	maxBytes  = 4 << 20
	// maxPerObject keeps an object that flaps from pushing out all the others.
	maxPerObject = 30
)

// ring holds the latest events, oldest first. The zero value is empty.
type ring struct {
	events   []*Event
	bytes    int
	byObject map[object.ID]int
}

func (r *ring) add(e *Event) {
	if r.byObject == nil {
		r.byObject = map[object.ID]int{}
	}
	if r.byObject[e.ID] == maxPerObject {
		r.remove(slices.IndexFunc(r.events, func(old *Event) bool { return old.ID == e.ID }))
	}
	r.events = append(r.events, e)
	r.bytes += e.size()
	r.byObject[e.ID]++
	for len(r.events) > maxEvents {
		r.remove(0)
	}
	// The largest goes first: one big ConfigMap weighs as much as all the rest.
	for r.bytes > maxBytes && len(r.events) > 1 {
		largest := slices.MaxFunc(r.events[:len(r.events)-1], func(a, b *Event) int { return a.size() - b.size() })
		r.remove(slices.Index(r.events, largest))
	}
}

func (r *ring) remove(i int) {
	e := r.events[i]
	r.events = slices.Delete(r.events, i, i+1)
	r.bytes -= e.size()
	if r.byObject[e.ID]--; r.byObject[e.ID] == 0 {
		delete(r.byObject, e.ID)
	}
}

// size counts the parts of an event that have no small limit.
func (e *Event) size() int {
	size := len(e.Message)
	for i := range e.Fields {
		f := &e.Fields[i]
		size += len(f.Path) + len(f.Desired) + len(f.Live)
	}
	return size
}
