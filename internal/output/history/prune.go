package history

import (
	"strings"
	"time"

	"github.com/driftd/driftd/internal/output/history/database"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// class says how soon an event is dropped when the store is full.
type class string

const (
	released  class = "r"
	repeated  class = "f"
	important class = ""
)

const (
	// maxPerHour is how many events of one object are important, so that one that flaps cannot push out the others'.
	maxPerHour = 30
	// ageSlack lets old events go a day at a time, and not at every save.
	ageSlack = 24 * time.Hour
	// dropSuffix ends the ID of a gap that stands in the place of the last of some missing events.
	dropSuffix = "-gap"
)

// repeats counts each object's events in the present hour.
type repeats struct {
	began  time.Time
	counts map[object.ID]int
}

func (r *repeats) classify(e *Event) class {
	if e.Cause == report.Release {
		return released
	}
	if e.Time.Sub(r.began) > time.Hour {
		r.began, r.counts = e.Time, map[object.ID]int{}
	}
	r.counts[e.Object()]++
	if r.counts[e.Object()] > maxPerHour && e.Type != Gap {
		return repeated
	}
	return important
}

// prune drops what is too old, and then what does not fit. Used counts what is about to be written too.
func (s *Store) prune(tx database.Tx, used int64) error {
	oldest := time.Now().Add(-s.options.MaxAge)
	if len(pick(tx, important, idAt(oldest.Add(-min(ageSlack, s.options.MaxAge/10))), 1)) > 0 {
		freed, err := drop(tx, important, pick(tx, important, idAt(oldest), s.options.MaxSize),
			"older events were dropped for their age")
		if err != nil {
			return err
		}
		used -= freed
	}

	// The file needs room beside its content, as a page is copied before it is changed.
	if used <= s.options.MaxSize/10*8 {
		return nil
	}
	excess := used - s.options.MaxSize/10*7
	for _, step := range []struct {
		class class
		what  string
	}{{released, "releases"}, {repeated, "events of objects that changed very often"}, {important, "older events"}} {
		ids := pick(tx, step.class, database.End, excess)
		freed, err := drop(tx, step.class, ids, step.what+" were dropped for lack of room")
		if err != nil {
			return err
		}
		excess -= freed
	}
	return nil
}

// pick returns the IDs of a class's oldest events before an ID, until they amount to so many bytes.
// For the class important it picks among all events. It picks none if all it finds are gaps from earlier drops.
func pick(tx database.Tx, c class, before string, bytes int64) (ids []string) {
	keys, worthwhile := tx.Ascend(eventsTable, "", before), false
	if c != important {
		keys = tx.Ascend(lesserTable, string(c), string(c)+before)
	}
	for key := range keys {
		if bytes <= 0 {
			break
		}
		id := strings.TrimPrefix(key, string(c))
		ids = append(ids, id)
		if !strings.HasSuffix(id, dropSuffix) {
			bytes -= int64(len(tx.Get(eventsTable, id)))
			worthwhile = true
		}
	}
	if !worthwhile {
		return nil
	}
	return ids
}

// drop replaces events by one gap.
func drop(tx database.Tx, c class, ids []string, reason string) (freed int64, _ error) {
	var gap *Event
	for _, id := range ids {
		value := tx.Get(eventsTable, id)
		e, err := decode(value)
		if err != nil {
			return 0, err
		}
		since := e.Time
		if gap != nil {
			since = gap.Since
		} else if e.Type == Gap {
			since = e.Since
		}
		gap, freed = gapAt(e, since, reason), freed+int64(len(value))
		tx.Delete(eventsTable, id)
		tx.Delete(namesTable, nameKey(e.Name, id))
		tx.Delete(lesserTable, string(released)+id)
		tx.Delete(lesserTable, string(repeated)+id)
	}
	if gap == nil {
		return 0, nil
	}
	return freed, insert(tx, classified{gap, c})
}

// gapAt returns the gap for some events that are missing, of which last is the latest.
func gapAt(last *Event, since time.Time, reason string) *Event {
	return &Event{
		ID: last.ID + dropSuffix, Time: last.Time, Type: Gap,
		Cluster: last.Cluster, Since: since, Until: last.Time, Reason: reason,
	}
}
