// Package history turns verdicts into one stream of events, and keeps it. The Recorder alone
// decides what is news. The log, Kubernetes Events, metrics, the page and notifications read its events.
package history

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// Version is the format of events, in the database and in JSON.
const Version = 1

// Type is the sort of an event.
type Type string

// The types of event.
const (
	Opened       Type = "opened"
	Changed      Type = "changed"
	Closed       Type = "closed"
	Accepted     Type = "accepted"
	Release      Type = "release"
	Gap          Type = "gap"
	RepairFailed Type = "repair_failed"
	// Attributed names a user who became known late, or takes a name back. Only
	// subscribers get it. The store corrects the earlier event instead.
	Attributed Type = "attributed"
)

// Ending is how drift ended.
type Ending string

// The endings.
const (
	PutBack  Ending = "put_back"
	Repaired Ending = "repaired"
	Released Ending = "released"
	Deleted  Ending = "deleted"
	// InBaseline ends drift that was accepted, and Ignored drift that a rule now lets pass.
	InBaseline Ending = "accepted"
	Ignored    Ending = "ignored"
	// Untracked is for an object that driftd no longer reports.
	Untracked Ending = "untracked"
	// Unseen is for drift that ended while driftd was down, in a way that it cannot tell.
	Unseen Ending = "unseen"
)

// Words returns the ending as it reads in a sentence.
func (e Ending) Words() string {
	switch e {
	case Untracked:
		return "no longer tracked"
	case Unseen:
		return "ended while driftd was down"
	default:
		return strings.ReplaceAll(string(e), "_", " ")
	}
}

// Event is one thing that happened. It is never modified once published. Its JSON form is a promise to users.
type Event struct {
	// ID is unique for ever, and sorts by Time.
	ID      string       `json:"id"`
	Time    time.Time    `json:"time"`
	Type    Type         `json:"type"`
	Cluster string       `json:"cluster,omitempty"`
	Cause   report.Cause `json:"cause,omitempty"`

	Application string `json:"application,omitempty"`
	APIVersion  string `json:"apiVersion,omitempty"`
	Kind        string `json:"kind,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name,omitempty"`
	Source      string `json:"source,omitempty"`
	Revision    string `json:"revision,omitempty"`
	// UID is the live object's, if it has one. It is not kept.
	UID string `json:"-"`

	// State is the object's while the drift stood. Action is set instead for a write that no finding stands for.
	State  report.State  `json:"state,omitempty"`
	Action report.Action `json:"action,omitempty"`
	// Found is set if this happened before driftd looked, so that Time is only when it was noticed.
	Found bool `json:"found,omitempty"`
	// Author made or deleted the whole object.
	report.Author
	Fields []Field `json:"fields,omitempty"`
	// MoreFields counts those that were left out.
	MoreFields int `json:"moreFields,omitempty"`

	// Opened is the ID of the event that opened this drift or gap, and Since is when that began.
	Opened string    `json:"opened,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Ending is set if the event ends the drift, which stood for Seconds.
	Ending  Ending  `json:"ending,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Now is the object's state after the ending, if it is still reported.
	Now report.State `json:"now,omitempty"`

	AcceptedBy string `json:"acceptedBy,omitempty"`
	// Until is when an acceptance expires, or a gap ended.
	Until time.Time `json:"until,omitzero"`
	// Reason says why drift was accepted, a repair failed, or there is a gap.
	Reason string `json:"reason,omitempty"`
}

// Field is a change to one field. An event that ends drift repeats its fields as they stood.
type Field struct {
	Path   string `json:"path"`
	Change string `json:"change,omitempty"`
	// Before and After are absent on the side that lacks the field.
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
	Masked bool            `json:"masked,omitempty"`
	// Again is set if the field had drifted already, so that Before is an earlier edit's value.
	Again bool `json:"again,omitempty"`
	// TooLarge is set if the values were left out for their size.
	TooLarge bool `json:"tooLarge,omitempty"`
	report.Author
	Cause report.Cause `json:"cause,omitempty"`
	// Written is the manager's last change to any of its fields, by the server's clock.
	Written time.Time `json:"written,omitzero"`
	// Ending is set if this field's drift has ended.
	Ending Ending `json:"ending,omitempty"`
}

// Finding returns the field in the form of a report's, with Before as the desired value.
func (f Field) Finding() report.Field {
	return report.Field{
		Path: f.Path, Change: f.Change, Desired: f.Before, Live: f.After, Masked: f.Masked,
		Manager: f.Manager, User: f.User, Impersonator: f.Impersonator, Cause: f.Cause,
	}
}

// Object returns the identity of the event's object. It is zero for a gap.
func (e *Event) Object() object.ID {
	o := report.Object{APIVersion: e.APIVersion, Kind: e.Kind, Namespace: e.Namespace, Name: e.Name}
	return o.ID()
}

// IsFreshDrift reports whether the event brings new drift. One that only ends part of the drift does not.
func (e *Event) IsFreshDrift() bool {
	switch e.Type {
	case Opened:
		return true
	case Changed:
		if len(e.Fields) == 0 {
			return e.Action != report.Deleted
		}
		return e.State == report.Missing || slices.ContainsFunc(e.Fields, func(f Field) bool { return f.Ending == "" })
	default:
		return false
	}
}

// Verdict returns the event in the form of a report's object, with the fields that have not ended.
func (e *Event) Verdict() *report.Object {
	o := &report.Object{
		APIVersion: e.APIVersion, Kind: e.Kind, Namespace: e.Namespace,
		Name: e.Name, Source: e.Source, Application: e.Application,
		State: e.State, Cause: e.Cause, Manager: e.Manager, User: e.User, Impersonator: e.Impersonator,
	}
	for _, f := range e.Fields {
		if f.Ending == "" {
			o.Fields = append(o.Fields, f.Finding())
		}
	}
	return o
}

// Stood is how long the drift had stood at the time of the event.
func (e *Event) Stood() time.Duration { return e.Time.Sub(e.Since) }

// Authors returns the distinct authors of the object and its fields.
func (e *Event) Authors() (authors []report.Author) {
	add := func(a report.Author) {
		if a != (report.Author{}) && !slices.Contains(authors, a) {
			authors = append(authors, a)
		}
	}
	add(e.Author)
	for _, f := range e.Fields {
		add(f.Author)
	}
	return authors
}

// AuthorNames lists the first few authors. Of an event that brings drift, it leaves out those whose drift it only ends.
func (e *Event) AuthorNames() string {
	own := Event{Author: e.Author, Fields: e.Fields}
	if e.IsFreshDrift() {
		own.Fields = slices.DeleteFunc(slices.Clone(e.Fields), func(f Field) bool { return f.Ending != "" })
	}
	var names []string
	for _, a := range own.Authors() {
		if len(names) == 3 {
			return strings.Join(names, ", ") + ", …"
		}
		names = append(names, a.String())
	}
	return strings.Join(names, ", ")
}

// Trimmed returns a copy with at most so many fields, and so many bytes of values.
func (e *Event) Trimmed(fields, bytes int) *Event {
	trimmed := *e
	trimmed.Fields = slices.Clone(e.Fields[:min(len(e.Fields), fields)])
	trimmed.MoreFields += len(e.Fields) - len(trimmed.Fields)
	for i := range trimmed.Fields {
		f := &trimmed.Fields[i]
		if size := len(f.Before) + len(f.After); size <= bytes {
			bytes -= size
		} else {
			f.Before, f.After, f.TooLarge = nil, nil, true
		}
	}
	return &trimmed
}

// eventOf describes an object with no fields. The scan's findings have no cause in the report, and are all edits.
func eventOf(o *report.Object) *Event {
	return &Event{
		Application: o.Application, APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name,
		Source: o.Source, Cause: cmp.Or(o.Cause, report.Edit), Author: o.Author(),
	}
}

func fieldOf(f report.Field, o *report.Object) Field {
	return Field{
		Path: f.Path, Change: f.Change, Before: f.Desired, After: f.Live, Masked: f.Masked,
		Author: f.Author(), Cause: cmp.Or(f.Cause, o.Cause, report.Edit), Written: f.Time,
	}
}
