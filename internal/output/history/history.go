// Package history remembers the recent past: drift appearing and clearing, and
// repairs. It lives in memory, is bounded, and also goes to the log.
package history

import (
	"bytes"
	"cmp"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// maxFields is how many fields or paths one event keeps.
const maxFields = 20

// What is the sort of an event.
type What string

// The sorts of event.
const (
	Drifted    What = "drifted"
	Missing    What = "missing"
	Orphaned   What = "orphaned"
	Edited     What = "edited"
	Undeclared What = "undeclared"
	InSync     What = "in sync"
	Untracked  What = "no longer tracked"
	Repair     What = "repair"
)

// Event is one thing that happened to an object. It is never modified.
type Event struct {
	// Number grows with each event.
	Number      uint64
	Time        time.Time
	What        What
	ID          object.ID
	Source      string
	Application string
	Cause       report.Cause
	// User deleted a missing object or made an undeclared one, and Manager is the tool that made it.
	User, Manager string
	// Found is set if the object was already so at its first verdict.
	Found bool
	// Fields is the fresh drift, and Omitted counts the fields or paths past maxFields.
	Fields  []report.Field
	Omitted int
	// Result, Paths and Message describe a Repair.
	Result, Message string
	Paths           []string
}

// History is safe for concurrent use.
type History struct {
	log *logger

	mu     sync.Mutex
	number uint64
	// open holds the objects that are out of sync, or were before they turned unknown.
	open map[object.ID]openDrift
	// Releases are kept apart, so that a large deploy cannot push out an edit.
	releases, others ring
}

type openDrift struct {
	state report.State
	cause report.Cause
}

// New returns an empty history that also logs drift appearing and clearing, without values.
func New(log *slog.Logger) *History {
	return &History{log: newLogger(log), open: map[object.ID]openDrift{}}
}

// Observe records a new verdict, if it is news.
func (h *History) Observe(c report.Change) {
	if c.Before == c.After {
		return
	}
	if fields, whole := c.Reattributed(); whole || fields != nil {
		h.reattribute(c.After, fields, whole)
		h.log.reattributed(c.After, fields, whole)
	}
	if e := h.record(c); e != nil {
		h.log.event(e)
	}
}

func (h *History) record(c report.Change) *Event {
	o := cmp.Or(c.After, c.Before)
	e := &Event{Time: time.Now(), ID: o.ID(), Source: o.Source, Application: o.Application, Cause: o.Cause, Found: c.Before == nil}

	h.mu.Lock()
	defer h.mu.Unlock()
	was, wasOpen := h.open[e.ID]
	switch {
	case c.After == nil || o.State == report.InSync:
		if !wasOpen {
			return nil
		}
		delete(h.open, e.ID)
		e.What, e.Cause = InSync, was.cause
		if c.After == nil {
			e.What = Untracked
		}
	case o.State == report.Unknown:
		return nil
	default:
		h.open[e.ID] = openDrift{o.State, o.Cause}
		if len(c.New) == 0 && was.state == o.State {
			return nil
		}
		e.What, e.User, e.Manager = What(o.State), o.User, o.Manager
		e.Fields, e.Omitted = first(c.New)
		for i := range e.Fields {
			// A value may be a slice of a whole object, which it would keep alive.
			f := &e.Fields[i]
			f.Desired, f.Live = bytes.Clone(f.Desired), bytes.Clone(f.Live)
		}
	}
	h.add(e)
	return e
}

// reattribute gives the latest event about each field, or about the whole object, the user that it has now.
func (h *History) reattribute(o *report.Object, fields []report.Field, whole bool) {
	id, pending := o.ID(), map[string]report.Field{}
	for _, f := range fields {
		pending[f.Path] = f
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if open, ok := h.open[id]; ok {
		h.open[id] = openDrift{open.state, o.Cause}
	}
	var places []**Event
	for _, r := range []*ring{&h.releases, &h.others} {
		for i, e := range r.events {
			if e.ID == id && e.What == What(o.State) {
				places = append(places, &r.events[i])
			}
		}
	}
	slices.SortFunc(places, func(a, b **Event) int { return cmp.Compare((*b).Number, (*a).Number) })
	for _, place := range places {
		e := **place // readers hold the old one
		if whole {
			e.User, e.Cause, whole = o.User, o.Cause, false
		}
		e.Fields = slices.Clone(e.Fields)
		for i, f := range e.Fields {
			if now, ok := pending[f.Path]; ok {
				e.Fields[i].User, e.Fields[i].Cause, e.Cause = now.User, now.Cause, o.Cause
				delete(pending, f.Path)
			}
		}
		*place = &e
	}
}

// ObserveRepair records an attempt at a repair.
func (h *History) ObserveRepair(r report.Repair) {
	o := r.Object
	e := &Event{Time: r.Time, What: Repair, ID: o.ID(), Source: o.Source, Application: o.Application, Cause: o.Cause}
	e.Result, e.Message = r.Result, r.Message
	e.Paths, e.Omitted = first(r.Paths)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(e)
}

func (h *History) add(e *Event) {
	h.number++
	e.Number = h.number
	if e.Cause == report.Release {
		h.releases.add(e)
	} else {
		h.others.add(e)
	}
}

// Events returns all that is remembered, newest first.
func (h *History) Events() []*Event {
	h.mu.Lock()
	events := slices.Concat(h.releases.events, h.others.events)
	h.mu.Unlock()
	slices.SortFunc(events, func(a, b *Event) int { return cmp.Compare(b.Number, a.Number) })
	return events
}

func first[T any](all []T) (kept []T, omitted int) {
	kept = slices.Clone(all[:min(len(all), maxFields)])
	return kept, len(all) - len(kept)
}
