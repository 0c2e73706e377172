package history

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/output/history/database"
)

// A page ends early once it has taken this much work, so that no query holds much memory or time.
const (
	maxExamined  = 20_000
	maxPageBytes = 8 << 20
)

// Read returns one page. It holds only events that have been saved, so that none which was shown can be lost.
func (s *Store) Read(q Query) (Page, error) {
	s.mu.Lock()
	waiting := s.unsaved.bytes > 0 && s.notSaved.Errors() == nil
	s.mu.Unlock()
	if waiting {
		s.save()
	}

	page, limit := Page{Version: Version, Events: []*Event{}, Errors: s.Errors()}, cmp.Or(q.Limit, defaultLimit)
	err := s.db.View(func(tx database.Tx) error {
		examined, size, last := 0, 0, ""
		for id, value := range q.candidates(tx) {
			if len(page.Events) == limit || examined == maxExamined || size > maxPageBytes {
				page.Next = last
				return nil
			}
			e, err := decode(value)
			if err != nil {
				return fmt.Errorf("read the event %s: %w", id, err)
			}
			examined, last = examined+1, id
			if q.matches(e) {
				page.Events, size = append(page.Events, e), size+len(value)
			}
		}
		return nil
	})
	return page, err
}

// Get returns the event with an ID, or nil.
func (s *Store) Get(id string) (e *Event, err error) {
	err = s.db.View(func(tx database.Tx) (err error) {
		if value := tx.Get(eventsTable, id); value != nil {
			e, err = decode(value)
		}
		return err
	})
	return e, err
}

// Each visits all the events that a query selects, oldest first, and also those that cannot be saved at present.
func (s *Store) Each(q Query, visit func(*Event)) error {
	s.mu.Lock()
	unsaved := slices.Clone(s.unsaved.events)
	s.mu.Unlock()
	last := ""
	for {
		page, err := s.Read(q)
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			visit(e)
			last = e.ID
		}
		if page.Next == "" {
			break
		}
		q.Cursor = page.Next
	}
	from, to := q.bounds()
	for _, e := range unsaved {
		if e.ID > last && from <= e.ID && e.ID < to && q.matches(e.Event) {
			visit(e.Event)
		}
	}
	return nil
}

// bounds returns the range of IDs that the times and the cursor leave. From is included.
func (q Query) bounds() (from, to string) {
	from, to = idAt(q.Since), database.End
	if !q.Until.IsZero() {
		to = idAt(q.Until)
	}
	switch {
	case q.Cursor == "":
	case q.NewestFirst:
		to = min(to, q.Cursor)
	default:
		from = max(from, q.Cursor+"\x00")
	}
	return from, to
}

// candidates yields the events within bounds, between the gaps that reach into them from either side.
func (q Query) candidates(tx database.Tx) iter.Seq2[string, []byte] {
	first, last := q.gapsOpenAtSince(tx), q.gapsEndedAfterUntil(tx)
	if q.NewestFirst {
		first, last = last, first
	}
	return func(yield func(string, []byte) bool) {
		for _, part := range []iter.Seq2[string, []byte]{q.byID(tx, first), q.within(tx), q.byID(tx, last)} {
			for id, value := range part {
				if !yield(id, value) {
					return
				}
			}
		}
	}
}

// gapsOpenAtSince returns the IDs of the gaps that were recorded before Since, and had not ended by then.
func (q Query) gapsOpenAtSince(tx database.Tx) (ids []string) {
	ended := map[string]bool{}
	for gap := range gapsOf(tx, tx.Descend(namesTable, nameKey("", ""), nameKey("", idAt(q.Since)))) {
		if gap.isStart() {
			break
		}
		ended[gap.Opened] = true
		if gap.Until.IsZero() && !ended[gap.ID] {
			ids = append(ids, gap.ID)
		}
	}
	return ids
}

// gapsEndedAfterUntil returns the IDs of the gaps that began before Until, and were recorded only later.
func (q Query) gapsEndedAfterUntil(tx database.Tx) (ids []string) {
	if q.Until.IsZero() {
		return nil
	}
	for gap := range gapsOf(tx, tx.Ascend(namesTable, nameKey("", idAt(q.Until)), nameKey("", database.End))) {
		if gap.Since.Before(q.Until) {
			ids = append(ids, gap.ID)
		}
	}
	return ids
}

// gapsOf yields the gaps for some keys of the index, where a gap has the empty name.
func gapsOf(tx database.Tx, keys iter.Seq2[string, []byte]) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for key := range keys {
			gap, err := decode(tx.Get(eventsTable, strings.TrimPrefix(key, nameKey("", ""))))
			if err == nil && !yield(gap) {
				return
			}
		}
	}
}

// within yields the events within bounds. With a name it uses the index.
func (q Query) within(tx database.Tx) iter.Seq2[string, []byte] {
	from, to := q.bounds()
	walk := tx.Ascend
	if q.NewestFirst {
		walk = tx.Descend
	}
	if q.Name == "" {
		return walk(eventsTable, from, to)
	}
	var ids []string
	for _, name := range []string{q.Name, ""} {
		enough := len(ids) + maxExamined + 1
		for key := range walk(namesTable, nameKey(name, from), nameKey(name, to)) {
			ids = append(ids, strings.TrimPrefix(key, nameKey(name, "")))
			if len(ids) == enough {
				break
			}
		}
	}
	return q.byID(tx, ids)
}

// byID yields in the query's order those of some events that come after its cursor.
func (q Query) byID(tx database.Tx, ids []string) iter.Seq2[string, []byte] {
	from, to := Query{Cursor: q.Cursor, NewestFirst: q.NewestFirst}.bounds()
	ids = slices.DeleteFunc(ids, func(id string) bool { return id < from || id >= to })
	slices.Sort(ids)
	if q.NewestFirst {
		slices.Reverse(ids)
	}
	return func(yield func(string, []byte) bool) {
		for _, id := range ids {
			if !yield(id, tx.Get(eventsTable, id)) {
				return
			}
		}
	}
}
