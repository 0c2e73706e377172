package notify

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
)

const (
	// maxSingles is how many events that are due together still get a message each.
	maxSingles = 5
	// maxListed is how many events a digest names, and digestFields and digestValues how much of each.
	maxListed    = 20
	digestFields = 3
	digestValues = 1 << 10
)

// message is about one event, is a digest, or is a test.
type message struct {
	cluster string
	// time is when it fell due.
	time   time.Time
	event  *history.Event
	undo   string
	digest *digest
	test   bool
}

// digest counts many events, and names the first of them.
type digest struct {
	// AtStart is set for what driftd found at its very first start.
	AtStart bool             `json:"atStart,omitempty"`
	Began   int              `json:"began"`
	Ended   int              `json:"ended"`
	Events  []*history.Event `json:"events"`
}

func (d *digest) add(e *history.Event) {
	if e.Ending != "" {
		d.Ended++
	} else {
		d.Began++
	}
	if len(d.Events) < maxListed {
		d.Events = append(d.Events, e.Trimmed(digestFields, digestValues))
	}
}

// due is what fell due in a span of time. Its size is bounded, however much that was.
type due struct {
	from, to time.Time
	// next is when more falls due, or zero if nothing is waiting.
	next time.Time
	// found has what was there at the very first start. All has the rest, and singles the first of those.
	found, all digest
	singles    []message
}

// collect reads from the history what fell due after a time. There is no queue of messages, so a receiver
// that is down costs no memory, and a restart needs only that time. The zero time is the very first start.
func (n *Notifier) collect(after time.Time) (*due, error) {
	standing, now := n.Recorder.Standing()
	d := &due{from: after, to: now, found: digest{AtStart: true}}
	slices.SortFunc(standing, func(a, b *history.Event) int { return cmp.Compare(a.ID, b.ID) })
	for _, e := range standing {
		d.add(e, e.Since.Add(n.After))
	}
	q := history.Query{Since: cmp.Or(after, n.started).Add(-n.After), Until: now}
	// extensions has the further edits that have not yet stood for long enough, as of the event being read.
	var extensions []*history.Event
	err := n.Store.Each(q, func(e *history.Event) {
		for len(extensions) > 0 && e.Time.Sub(extensions[0].Time) >= n.After {
			d.add(extensions[0], extensions[0].Time.Add(n.After))
			extensions = extensions[1:]
		}
		if e.Ending != "" || e.Type == history.Changed || e.Type == history.Accepted {
			extensions = slices.DeleteFunc(extensions, func(earlier *history.Event) bool { return ends(e, earlier) })
		}
		switch {
		case e.Type == history.Changed && e.Action == report.Updated:
			d.add(e, e.Time.Add(n.After))
		case extendsDrift(e) && e.Stood() > n.After: // an earlier one is in the object's first message
			extensions = append(extensions, e)
		case e.Ending != "" && e.Stood() >= n.After:
			d.add(openingOf(e), e.Since.Add(n.After))
			d.add(e, e.Time)
		}
	})
	for _, e := range extensions {
		d.add(e, e.Time.Add(n.After))
	}
	slices.SortStableFunc(d.singles, func(a, b message) int { return a.time.Compare(b.time) })
	return d, err
}

func (d *due) add(e *history.Event, at time.Time) {
	switch {
	case !isByHand(e), !at.After(d.from):
	case at.After(d.to):
		if d.next.IsZero() || at.Before(d.next) {
			d.next = at
		}
	case d.from.IsZero() && e.Type == history.Opened && e.Found:
		d.found.add(e)
	default:
		d.all.add(e)
		if len(d.singles) < maxSingles {
			d.singles = append(d.singles, message{event: e, time: at})
		}
	}
}

// extendsDrift reports whether an event deletes an object that had drifted, or edits another of its fields.
// Yet another value of the same field is no news, or a fight over one would never stop sending.
func extendsDrift(e *history.Event) bool {
	return e.Type == history.Changed && (e.State == report.Missing || slices.ContainsFunc(e.Fields, isNew))
}

func isNew(f history.Field) bool { return f.Ending == "" && !f.Again }

// ends reports whether an event ends all that an earlier one added to the same drift.
func ends(e, extension *history.Event) bool {
	if e.Opened != extension.Opened {
		return false
	}
	stands := func(f history.Field) bool {
		return isNew(f) && !slices.ContainsFunc(e.Fields, func(later history.Field) bool {
			return later.Path == f.Path && later.Ending != ""
		})
	}
	return e.Ending != "" || !slices.ContainsFunc(extension.Fields, stands)
}

// isByHand reports whether an event is worth a message. A release is not, nor what the scan cannot tell from one.
// A declared object's unclear drift is, because a deletion whose user is unknown is always unclear.
func isByHand(e *history.Event) bool {
	return e.Cause == report.Edit || e.Cause == report.Unclear && e.Action == "" && !e.State.FromScan()
}

// openingOf stands in for the opening event of drift that has ended, with the fields as they last stood.
func openingOf(ending *history.Event) *history.Event {
	e := *ending
	e.ID, e.Time, e.Type, e.Opened, e.Found = ending.Opened, ending.Since, history.Opened, "", false
	e.Ending, e.Seconds, e.Now, e.AcceptedBy, e.Reason, e.Until = "", 0, "", "", "", time.Time{}
	e.Fields = slices.Clone(e.Fields)
	for i := range e.Fields {
		e.Fields[i].Ending = ""
	}
	return &e
}
