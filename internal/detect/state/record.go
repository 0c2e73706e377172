package state

import (
	"cmp"
	"strconv"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// record is what is stored of one object. It holds no value of the object's, and no hash of one.
type record struct {
	Group        string       `json:"group,omitempty"`
	Kind         string       `json:"kind"`
	Namespace    string       `json:"namespace,omitempty"`
	Name         string       `json:"name"`
	UID          string       `json:"uid,omitempty"`
	State        report.State `json:"state"`
	Cause        report.Cause `json:"cause,omitempty"`
	User         string       `json:"user,omitempty"`
	Impersonator string       `json:"impersonator,omitempty"`
	Since        time.Time    `json:"since,omitzero"`
	Fields       []field      `json:"fields,omitempty"`
}

type field struct {
	Path         string       `json:"path"`
	Change       string       `json:"change"`
	Manager      string       `json:"manager,omitempty"`
	Cause        report.Cause `json:"cause,omitempty"`
	User         string       `json:"user,omitempty"`
	Impersonator string       `json:"impersonator,omitempty"`
	Time         time.Time    `json:"time,omitzero"`
	FirstSeen    time.Time    `json:"firstSeen,omitzero"`
	// Mark is a number that any write to the field would have moved.
	Mark int64 `json:"mark,omitempty"`
}

func (r *record) id() object.ID {
	return object.ID{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// key identifies a record. An object may have two: one of its findings, and one of the edits that were undone.
type key struct {
	id     object.ID
	undone bool
}

func (r *record) key() key { return key{r.id(), r.State == report.InSync} }

// newRecord returns what to store of an object, or nil if there is nothing that a restart would lose.
func newRecord(o *report.Object, live *object.Live) *record {
	if o == nil || o.State == report.InSync || o.State == report.Orphaned {
		return nil
	}
	id := o.ID()
	r := &record{
		Group: id.Group, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name,
		State: o.State, Cause: o.Cause, User: o.User, Impersonator: o.Impersonator, Since: o.Since,
	}
	if live != nil {
		r.UID = live.UID
	}
	// All that the scan reports is in the object's metadata, except the users and the time of a scaling.
	scanned := o.State.FromScan()
	for _, f := range o.Fields {
		if !scanned || f.User != "" || !f.FirstSeen.IsZero() {
			r.Fields = append(r.Fields, field{
				f.Path, f.Change, f.Manager, f.Cause, f.User, f.Impersonator,
				f.Time, f.FirstSeen, mark(f.Change, f.Manager, live),
			})
		}
	}
	if scanned && r.User == "" && r.Fields == nil {
		return nil
	}
	return r
}

// mark returns the time of the manager's latest write. It adds the object's generation if a write
// may have left no time, as a scaling does. A removal has no manager, and may be undone and
// repeated without a trace, so its mark is the generation, or the resourceVersion of a kind that has none.
func mark(change, manager string, live *object.Live) (latest int64) {
	if live == nil {
		return 0
	}
	if change == string(compare.Removed) {
		resourceVersion, _ := strconv.ParseInt(live.ResourceVersion, 10, 64) // if it is no number, it marks nothing
		return cmp.Or(live.Generation, resourceVersion)
	}
	untimed := false
	for _, m := range live.Managers {
		if m.Name == manager && m.Subresource != "status" {
			latest, untimed = max(latest, m.Unix), untimed || m.Unix == 0
		}
	}
	if untimed || latest == 0 {
		return latest + live.Generation
	}
	return latest
}

// stillTrueOf returns as much of the record as holds for the object as it is now, or nil.
func (r *record) stillTrueOf(live *object.Live) *report.Object {
	if live != nil && live.UID != r.UID {
		return nil
	}
	o := &report.Object{State: r.State, Cause: r.Cause, User: r.User, Impersonator: r.Impersonator, Since: r.Since}
	for _, f := range r.Fields {
		isUnmarked := f.Mark == 0 && f.Change == string(compare.Removed) // as an older driftd stored it
		if !isUnmarked && mark(f.Change, f.Manager, live) != f.Mark {
			// Someone may have written the field since. An edit stays one, so that no alert resolves.
			f.User, f.Impersonator, f.Time = "", "", time.Time{}
			if f.Cause != report.Edit {
				f.Cause = ""
			}
		}
		o.Fields = append(o.Fields, report.Field{
			Path: f.Path, Change: f.Change, Manager: f.Manager,
			Cause: f.Cause, User: f.User, Impersonator: f.Impersonator,
			Time: f.Time, FirstSeen: f.FirstSeen,
		})
	}
	return o
}
