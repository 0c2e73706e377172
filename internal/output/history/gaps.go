package history

import (
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// blindness follows the objects that are unknown. All that are so for one reason share one gap.
type blindness struct {
	// objects has every unknown object. Its spell is nil if driftd has never seen it.
	objects map[object.ID]*blindSpell
	spells  map[string]*blindSpell
}

type blindSpell struct {
	opened  *Event
	reason  string
	objects int
}

// The reasons of the gap with which a process starts.
const (
	wasDown    = "driftd was not running"
	beginsHere = "history begins here"
)

// isStart reports whether the event is the first of its process. It ends any gap that an earlier one left open.
func (e *Event) isStart() bool {
	return e.Type == Gap && (e.Reason == wasDown || e.Reason == beginsHere)
}

// Start publishes the time that driftd was down, or that history begins here.
func (r *Recorder) Start() {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := &Event{Type: Gap, Since: r.store.lastRunning, Until: time.Now().UTC(), Reason: wasDown}
	if e.Since.IsZero() {
		e.Reason = beginsHere
	}
	r.publish(e)
}

// followBlindness publishes a gap with no end when driftd loses sight of an object, and
// another with both ends once it sees all those again. The first is what a kill leaves.
func (r *Recorder) followBlindness(id object.ID, c report.Change) {
	spell, wasUnknown := r.blind.objects[id]
	isUnknown := c.After != nil && c.After.State == report.Unknown
	switch {
	case isUnknown == wasUnknown:
	case isUnknown && c.Before == nil:
		r.blind.objects[id] = nil
	case isUnknown:
		r.blind.objects[id] = r.joinSpell(c.After)
	default:
		delete(r.blind.objects, id)
		if spell != nil {
			r.leaveSpell(spell)
		}
	}
}

func (r *Recorder) joinSpell(o *report.Object) *blindSpell {
	spell := r.blind.spells[o.Reason]
	if spell == nil {
		spell = &blindSpell{reason: o.Reason, opened: &Event{
			Type: Gap, Since: time.Now().UTC(), Reason: "driftd could not judge " + o.ID().String() + " and perhaps others: " + o.Reason,
		}}
		r.blind.spells[o.Reason] = spell
		r.publish(spell.opened)
	}
	spell.objects++
	return spell
}

func (r *Recorder) leaveSpell(spell *blindSpell) {
	spell.objects--
	if spell.objects == 0 {
		delete(r.blind.spells, spell.reason)
		opened := spell.opened
		r.publish(&Event{Type: Gap, Opened: opened.ID, Since: opened.Since, Until: time.Now().UTC(), Reason: opened.Reason})
	}
}
