package history

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// wholeObject stands for the path of a finding that has none, such as a missing object.
const wholeObject = ""

// driftKey keeps an object's drift from a release apart from the rest, so that
// an edit opens and closes at its own times whatever is being deployed.
type driftKey struct {
	id      object.ID
	release bool
}

func keyOf(e *Event) driftKey { return driftKey{e.Object(), e.Cause == report.Release} }

// drift is what is open on one object.
type drift struct {
	// Event has the opening event's ID and times, with the present state and fields. It is replaced, never modified.
	*Event
	// inherited is set until this process has had a verdict on the object.
	inherited bool
	// carried has the paths whose write only an earlier process saw. They keep that process's user.
	carried sets.Set[string]
	// announced has the ID of the latest event about each path, unless that is the opening one.
	announced map[string]string
	// repaired has the paths that a repair has just written.
	repaired []string
	// release is the event of the deployer's write that brought this drift, if that write made one.
	release *Event
}

// driftOf returns the part of a verdict that belongs under a key, or nil.
func driftOf(key driftKey, c report.Change) *Event {
	o := c.After
	if o == nil || o.State == report.InSync {
		return nil
	}
	e := eventOf(o)
	e.State, e.Since, e.Revision, e.UID = o.State, o.Since, c.Revision, uidOf(c)
	for _, f := range o.Fields {
		if field := fieldOf(f, o); (field.Cause == report.Release) == key.release {
			e.Fields = append(e.Fields, field)
		}
	}
	switch {
	case isWhole(o.State) && keyOf(e) == key:
	case len(e.Fields) > 0:
		e.Cause = causeOf(e.Fields)
	default:
		return nil
	}
	return e
}

// causeOf returns Edit if any field is an edit, and otherwise the first field's cause.
func causeOf(fields []Field) report.Cause {
	if slices.ContainsFunc(fields, func(f Field) bool { return f.Cause == report.Edit }) {
		return report.Edit
	}
	return fields[0].Cause
}

// isWhole reports whether a state is a finding in itself, with or without fields.
func isWhole(s report.State) bool { return s != report.Drifted && s != report.Edited }

// follow publishes what a verdict changes in the drift under one key.
func (r *Recorder) follow(key driftKey, c report.Change) {
	was, now := r.open[key], driftOf(key, c)
	switch {
	case was == nil && now == nil:
	case was == nil:
		r.openDrift(key, now, c.Before == nil)
	case now == nil:
		r.closeDrift(key, was, c)
	default:
		r.changeDrift(key, was, now, c)
	}
}

func (r *Recorder) openDrift(key driftKey, e *Event, found bool) {
	e.Type, e.Found = Opened, found
	// What driftd finds as it starts began no earlier than it was last running, or it would be open already.
	switch {
	case r.ready || e.Since.IsZero():
		e.Since = time.Now().UTC()
	case e.Since.Before(r.store.lastRunning):
		e.Since = r.store.lastRunning
	}
	r.publish(e)
	r.open[key] = &drift{Event: e}
	r.store.setOpen(key, e)
}

func (r *Recorder) closeDrift(key driftKey, d *drift, c report.Change) {
	accepted, ended := d.end(d.Fields, c)
	last := d.nextEvent(Closed, ended, c)
	switch {
	case len(ended) > 0:
		r.accept(d, accepted, c)
		last.Ending = ended[0].Ending
	case len(accepted) > 0:
		last.Fields, last.Ending = accepted, InBaseline
	default:
		last.Ending = d.ending(wholeObject, c, nil)
	}
	if last.Ending == InBaseline {
		last.Type = Accepted
		describeAcceptance(last, c.After)
	}
	if c.After != nil {
		last.Now = c.After.State
	}
	r.publish(last)
	delete(r.open, key)
	r.store.setOpen(key, nil)
}

func (r *Recorder) changeDrift(key driftKey, d *drift, now *Event, c report.Change) {
	old, written := map[string]Field{}, sets.New[string]()
	for _, f := range d.Fields {
		old[f.Path] = f
	}
	for _, f := range c.New {
		written.Insert(f.Path)
	}
	var fresh, reattributed, hidden []Field
	carried := sets.New[string]()
	for i, f := range now.Fields {
		was, stood := old[f.Path]
		delete(old, f.Path)
		switch {
		case !stood:
			fresh = append(fresh, f)
		case d.inherited && sameWrite(was, f):
			now.Fields[i] = continued(was, f)
			carried.Insert(f.Path)
		case d.inherited || written.Has(f.Path):
			f.Before, f.Masked, f.Again = was.After, f.Masked || was.Masked, true
			fresh = append(fresh, f)
		default:
			if d.carried.Has(f.Path) {
				f = continued(was, f)
				carried.Insert(f.Path)
			}
			// Another manager may come to own the same value, as a repair does just before it undoes it.
			f.Manager = cmp.Or(was.Manager, f.Manager)
			now.Fields[i] = f
			if f.User != was.User {
				reattributed = append(reattributed, f)
			}
		}
		if stood && f.Masked && !was.Masked {
			hidden = append(hidden, was)
		}
	}
	r.hide(d, hidden)
	gone := slices.DeleteFunc(slices.Clone(d.Fields), func(f Field) bool { _, gone := old[f.Path]; return !gone })
	accepted, ended := d.end(gone, c)
	r.accept(d, accepted, c)

	stateChanged := now.State != d.State
	if !stateChanged && now.User == "" && (d.inherited || d.carried.Has(wholeObject)) {
		now.Author, now.Cause = d.Author, d.Cause
		carried.Insert(wholeObject)
	}
	if !isWhole(now.State) {
		now.Cause = causeOf(now.Fields)
	}
	userChanged := !stateChanged && now.User != d.User
	now.ID, now.Time, now.Type, now.Cluster, now.Since, now.Found = d.ID, d.Time, Opened, d.Cluster, d.Since, d.Found
	d.Event = now
	if stateChanged || len(fresh)+len(ended) > 0 {
		changed := d.nextEvent(Changed, append(fresh, ended...), c)
		r.publish(changed)
		d.announce(changed, stateChanged)
	}
	if userChanged || len(reattributed) > 0 {
		r.reattribute(d, reattributed, userChanged, c)
	}
	d.inherited, d.carried = false, carried
	r.store.setOpen(key, now)
}

// sameWrite reports whether a field that an earlier process stored is still as it was.
func sameWrite(was, now Field) bool {
	if was.Masked || was.TooLarge || now.Before == nil && now.After == nil { // the values cannot tell
		return was.Manager == now.Manager && was.Written.Equal(now.Written)
	}
	return bytes.Equal(was.After, now.After)
}

// continued adds to a field what only the process that saw it arrive could know.
func continued(was, now Field) Field {
	if now.User == "" {
		now.Author = was.Author
	}
	if now.Cause == report.Unclear {
		now.Cause = was.Cause
	}
	if now.Before == nil && now.After == nil {
		now.Before, now.After, now.Masked = was.Before, was.After, was.Masked
	}
	return now
}

// nextEvent returns a later event about the drift.
func (d *drift) nextEvent(t Type, fields []Field, c report.Change) *Event {
	e := *d.Event
	e.Type, e.Opened, e.Fields, e.Found, e.Revision, e.UID = t, d.ID, fields, d.inherited, c.Revision, uidOf(c)
	return &e
}

func (d *drift) announce(e *Event, whole bool) {
	if d.announced == nil {
		d.announced = map[string]string{}
	}
	if whole {
		d.announced[wholeObject] = e.ID
	}
	for _, f := range e.Fields {
		d.announced[f.Path] = e.ID
		if f.Ending != "" {
			delete(d.announced, f.Path)
		}
	}
	d.repaired = nil
}

// eventAbout returns the ID of the latest event about a path.
func (d *drift) eventAbout(path string) string { return cmp.Or(d.announced[path], d.ID) }

// reattribute corrects the latest event about each of the fields, and about the whole object.
func (r *Recorder) reattribute(d *drift, fields []Field, whole bool, c report.Change) {
	r.publish(d.nextEvent(Attributed, fields, c))
	if whole {
		r.store.amend(d.eventAbout(wholeObject), d.nextEvent(Attributed, nil, c), true)
	}
	r.amendFields(d, fields)
}

// hide takes out of their events the values that have since turned out to be a Secret's.
func (r *Recorder) hide(d *drift, fields []Field) {
	for i := range fields {
		fields[i].Masked = true
	}
	r.amendFields(d, fields)
}

func (r *Recorder) amendFields(d *drift, fields []Field) {
	byEvent := map[string][]Field{}
	for _, f := range fields {
		id := d.eventAbout(f.Path)
		byEvent[id] = append(byEvent[id], f)
	}
	for id, fields := range byEvent {
		r.store.amend(id, &Event{Cause: d.Cause, Fields: fields}, false)
	}
}
