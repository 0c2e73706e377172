package history

import (
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// unknowns follows the objects that are unknown. All that are so for one reason share one gap.
type unknowns struct {
	// objects has every unknown object. Its outage is nil if driftd has never seen it.
	objects map[object.ID]*outage
	outages map[string]*outage
}

// outage is a time in which some objects are unknown for one reason.
type outage struct {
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

// followUnknown publishes a gap with no end when driftd loses sight of an object, and
// another with both ends once it sees all those again. If driftd is killed meanwhile, only the first is left.
func (r *Recorder) followUnknown(id object.ID, c report.Change) {
	o, wasUnknown := r.unknown.objects[id]
	isUnknown := c.After != nil && c.After.State == report.Unknown
	switch {
	case isUnknown == wasUnknown:
	case isUnknown && c.Before == nil:
		r.unknown.objects[id] = nil
	case isUnknown:
		r.unknown.objects[id] = r.joinOutage(c.After)
	default:
		delete(r.unknown.objects, id)
		if o != nil {
			r.leaveOutage(o)
		}
	}
}

func (r *Recorder) joinOutage(verdict *report.Object) *outage {
	o := r.unknown.outages[verdict.Reason]
	if o == nil {
		reason := "driftd could not judge " + verdict.ID().String() + " and perhaps others: " + verdict.Reason
		o = &outage{reason: verdict.Reason, opened: &Event{Type: Gap, Since: time.Now().UTC(), Reason: reason}}
		r.unknown.outages[verdict.Reason] = o
		r.publish(o.opened)
	}
	o.objects++
	return o
}

func (r *Recorder) leaveOutage(o *outage) {
	o.objects--
	if o.objects == 0 {
		delete(r.unknown.outages, o.reason)
		gap := o.opened
		r.publish(&Event{Type: Gap, Opened: gap.ID, Since: gap.Since, Until: time.Now().UTC(), Reason: gap.Reason})
	}
}
