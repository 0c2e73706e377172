package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// maxWrites is how many of the latest writes can still be given a user.
const maxWrites = 4096

// Recorder decides which verdicts are news, and publishes those as events. It is
// safe for concurrent use, and none of its methods waits for the disk.
type Recorder struct {
	store      *Store
	cluster    string
	subscriber func(*Event)

	mu   sync.Mutex
	open map[driftKey]*drift
	// ready is set once every object has had its first verdict.
	ready bool
	// held has the changes of the objects that are being repaired, until the result is known.
	held map[object.ID]*repairing
	// writes has the ID of the event for each recent writeKey.
	writes  *lru.Cache
	unknown unknowns
}

// repairing is a repair that is under way.
type repairing struct {
	changes []report.Change
	// repaired has the paths that it wrote, once it has succeeded.
	repaired []string
}

type writeKey struct {
	id              object.ID
	resourceVersion string
}

// NewRecorder carries on from the drift that was open when the store was last written.
// The subscriber hears of each event in order. It must not block or call the Recorder.
func NewRecorder(store *Store, cluster string, subscriber func(*Event)) *Recorder {
	r := &Recorder{
		store: store, cluster: cluster, subscriber: subscriber, open: map[driftKey]*drift{},
		held: map[object.ID]*repairing{}, writes: lru.New(maxWrites),
		unknown: unknowns{objects: map[object.ID]*outage{}, outages: map[string]*outage{}},
	}
	for _, e := range store.inherited {
		r.open[keyOf(e)] = &drift{Event: e, inherited: true}
	}
	return r
}

// Observe takes in a verdict.
func (r *Recorder) Observe(c report.Change) {
	if c.Before == c.After && c.Write == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := cmp.Or(c.After, c.Before); o != nil {
		if held := r.held[o.ID()]; held != nil {
			held.changes = append(held.changes, c)
			return
		}
	}
	r.observe(c)
}

func (r *Recorder) observe(c report.Change) {
	var begun *Event
	if c.Write != nil {
		c.Revision = cmp.Or(c.Write.Revision, c.Revision)
		begun = r.releaseContinuedBy(c)
	}
	if c.Before != c.After {
		id := cmp.Or(c.After, c.Before).ID()
		r.followUnknown(id, c)
		if c.After == nil || c.After.State != report.Unknown {
			r.follow(driftKey{id: id}, c)
			r.follow(driftKey{id: id, release: true}, c)
		}
	}
	if c.Write != nil {
		r.recordWrite(c, begun)
	}
}

func (r *Recorder) recordWrite(c report.Change, begun *Event) {
	o := c.Write.Object
	e := eventOf(o)
	e.Type, e.Action, e.Revision, e.UID = Changed, c.Write.Action, c.Revision, uidOf(c)
	if e.Cause == report.Release {
		e.Type = Release
	}
	for _, f := range o.Fields {
		e.Fields = append(e.Fields, fieldOf(f, o))
	}
	if len(e.Fields) > 0 {
		e.Author = report.Author{} // each field has its own
	}
	key := writeKey{o.ID(), c.Write.ResourceVersion}
	if earlier, known := r.writes.Get(key); known {
		e.Type = Attributed
		r.publish(e)
		r.store.amend(earlier.(string), e, true)
		return
	}
	if e.Type == Release {
		r.recordRelease(e, begun, c)
	} else {
		r.publish(e)
	}
	if key.resourceVersion != "" {
		r.writes.Add(key, e.ID)
	}
}

// Repairing holds an object's changes back until done is called. The watch
// may bring a repair's effect before the repair's own answer.
func (r *Recorder) Repairing(id object.ID) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	held := &repairing{}
	r.held[id] = held
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, c := range held.changes {
			r.observe(c)
			r.markRepaired(id, held.repaired) // the change may be the one that brought the drift
		}
		delete(r.held, id)
	}
}

// ObserveRepair takes in an attempt at a repair. One that succeeded shows as the ending of its drift.
func (r *Recorder) ObserveRepair(attempt report.Repair) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := attempt.Object
	if attempt.Result == "repaired" {
		paths := append(slices.Clone(attempt.Paths), wholeObject)
		r.markRepaired(o.ID(), paths)
		if held := r.held[o.ID()]; held != nil {
			held.repaired = paths
		}
		return
	}
	e := eventOf(o)
	e.Type, e.State, e.Reason = RepairFailed, o.State, attempt.Result+": "+attempt.Message
	for _, f := range o.Fields {
		if slices.Contains(attempt.Paths, f.Path) {
			e.Fields = append(e.Fields, fieldOf(f, o))
		}
	}
	r.publish(e)
}

func (r *Recorder) markRepaired(id object.ID, paths []string) {
	for _, release := range []bool{false, true} {
		if d := r.open[driftKey{id, release}]; d != nil {
			d.repaired = paths
		}
	}
}

// Standing returns the drift that is open and is no release's, each as its opening
// event with the present fields. Every later event will have a time after now.
func (r *Recorder) Standing() (events []*Event, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, d := range r.open {
		if !key.release {
			events = append(events, d.Event)
		}
	}
	_, now = r.store.clock.next()
	return events, now
}

// publish is called with mu held. It completes the event, which must not be modified afterwards.
func (r *Recorder) publish(e *Event) {
	e.ID, e.Time = r.store.clock.next()
	e.Cluster = r.cluster
	if e.Type == Opened && !e.Found {
		e.Since = e.Time
	}
	if e.Ending != "" {
		e.Seconds = e.Stood().Round(time.Millisecond).Seconds()
	}
	if e.Type != Attributed {
		r.store.add(e)
	}
	r.subscriber(e)
}

func uidOf(c report.Change) string {
	if c.Live == nil {
		return ""
	}
	return c.Live.UID
}
