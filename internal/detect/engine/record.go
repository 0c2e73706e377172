package engine

import (
	"time"

	"github.com/driftd/driftd/internal/cluster/inventory"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// maxBacklog bounds the versions of one object that wait to be judged.
const maxBacklog = 64

// record is the engine's state for one object. The table's lock guards it.
type record struct {
	id object.ID
	// candidates has more than one element if the object is declared twice. Only the planner uses it.
	candidates  []candidate
	declaration declaration
	changes     changes
	state       state

	// deleted is set if the latest event, judged or not, found the object gone or going.
	deleted bool
	// queued is set from a change until the verdict on it is out.
	queued bool
	// waitingSince is when the oldest event or declaration without a verdict came,
	// on the table's clock. It is 0 if there is none.
	waitingSince time.Duration
}

func (r *record) isOutOfSync() bool {
	return r.state.object != nil && r.state.object.State != report.InSync
}

// candidate is one application's manifest of an object.
type candidate struct {
	manifest    *manifest.Object
	application *application
}

// declaration is what the planner says of an object. The zero value retires the record.
type declaration struct {
	candidate
	kind *kind
	// duplicate declares the same object differently.
	duplicate *manifest.Object
	// invalidName is set if no object can have this name or namespace. It is then not watched.
	invalidName *manifestError
	// orphan is set instead of all the above for an undeclared member of the set.
	orphan *inventory.Orphan
	// addedAfterStart is set if the object was declared while driftd was running.
	addedAfterStart bool
}

func (d declaration) isZero() bool { return d == declaration{} }

// watch returns nil for an object that is not watched.
func (d declaration) watch() *watch {
	if d.kind == nil || d.invalidName != nil {
		return nil
	}
	return d.kind.watch
}

// changes is what has happened to an object since its last evaluation.
type changes struct {
	// backlog keeps every event. The queue would merge them, and hide which write brought which difference.
	backlog []observation
	users   []lateUser
	// dirty forces a comparison, as something beside the manifest and the object has changed.
	dirty bool
}

func (c *changes) isEmpty() bool { return len(c.backlog) == 0 && len(c.users) == 0 && !c.dirty }

// observation is one event on an object.
type observation struct {
	live *object.Live
	err  error
	// gap is set if there may have been writes before this one that were not seen.
	gap     bool
	arrived time.Time
}

// add appends an event. A full backlog loses its newest one instead, which leaves a gap.
func (c *changes) add(o observation) {
	if len(c.backlog) >= maxBacklog {
		c.backlog, o.gap = c.backlog[:maxBacklog-1], true
	}
	c.backlog = append(c.backlog, o)
}

// lateUser is the user of a write that may have been judged already.
type lateUser struct {
	resourceVersion string
	user            attribution.User
}
