package history

import (
	"slices"

	"github.com/driftd/driftd/internal/report"
)

// releaseContinuedBy returns the event of a release that a write completes, or nil. A release that undoes an
// edit, or restores an object, shows that when the object moves, and shows the rest when its manifest does.
func (r *Recorder) releaseContinuedBy(c report.Change) *Event {
	d := r.open[driftKey{id: c.Write.Object.ID(), release: true}]
	if d == nil || d.release == nil || c.Write.Action != report.Updated {
		return nil
	}
	if c.Redeclared || c.Write.Revision != "" && c.Write.Revision == d.release.Revision {
		return d.release
	}
	return nil
}

// recordRelease publishes a release, or adds it to the event that began it.
func (r *Recorder) recordRelease(e, begun *Event, c report.Change) {
	if begun == nil {
		r.publish(e)
	} else {
		e.ID, e.Time, e.Cluster, e.Action = begun.ID, begun.Time, begun.Cluster, begun.Action
		r.subscriber(e)
		whole := *e
		whole.Author, whole.Fields = begun.Author, slices.Concat(begun.Fields, e.Fields)
		e = &whole
		r.store.add(e) // in the place of the event with its ID
	}
	if d := r.open[driftKey{id: e.Object(), release: true}]; d != nil && (begun != nil || len(c.New) > 0) {
		d.release = e
	}
}
