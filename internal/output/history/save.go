package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/driftd/driftd/internal/output/history/database"
	"github.com/driftd/driftd/internal/secret"
)

const (
	// maxFields and maxValues bound one event. Both values of the largest ConfigMap fit.
	maxFields = 500
	maxValues = 3 << 20
	// maxUnsaved bounds the bytes that wait for a disk that is full or stuck.
	maxUnsaved = 16 << 20
)

// batch is what has yet to be saved.
type batch struct {
	events     []classified
	amendments []amendment
	// open has nil for drift that has closed.
	open  map[driftKey]*Event
	bytes int
	// lost is the gap for the events that had no room, or nil.
	lost *Event
}

type classified struct {
	*Event
	class class
}

// amendment corrects the stored event with an ID. It copies the authors
// from users, and hides the values of the fields that are masked there.
type amendment struct {
	id    string
	users *Event
	// whole is set if the user of the whole object is meant too.
	whole bool
}

func (s *Store) add(e *Event) {
	e = e.Trimmed(maxFields, min(maxValues, int(s.options.MaxSize/8)))
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.queued.Send()
	b := &s.unsaved
	if b.bytes+e.size() > maxUnsaved {
		since := e.Time
		if b.lost != nil {
			since = b.lost.Since
		}
		b.lost = gapAt(e, since, "events could not be saved")
		return
	}
	b.events = append(b.events, classified{e, s.repeats.classify(e)})
	b.bytes += e.size()
}

func (s *Store) amend(id string, users *Event, whole bool) {
	users = users.Trimmed(maxFields, 0)
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := &s.unsaved; b.bytes+users.size() <= maxUnsaved {
		b.amendments = append(b.amendments, amendment{id, users, whole})
		b.bytes += users.size()
	}
	s.queued.Send()
}

func (s *Store) setOpen(key driftKey, e *Event) {
	if s.options.Dir == "" || s.unavailable.Errors() != nil {
		return // no later process will read it
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved.open == nil {
		s.unsaved.open = map[driftKey]*Event{}
	}
	s.unsaved.open[key] = e
	s.queued.Send()
}

// size is about what an event takes in the database.
func (e *Event) size() int {
	size := 512 + len(e.Reason)
	for _, f := range e.Fields {
		size += 128 + len(f.Path) + len(f.Before) + len(f.After)
	}
	return size
}

// save writes all that is queued in one transaction, and reports whether that succeeded. If not, it stays queued.
func (s *Store) save() bool {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	b, cursors := s.unsaved, maps.Clone(s.cursors)
	b.open = maps.Clone(b.open)
	s.mu.Unlock()

	used := s.db.Used() + int64(b.bytes)
	err := s.db.Update(func(tx database.Tx) error {
		if err := s.prune(tx, used); err != nil {
			return err
		}
		tx.Put(metaTable, versionKey, []byte(strconv.Itoa(Version)))
		tx.Put(metaTable, runningKey, timeText(time.Now()))
		for reader, cursor := range cursors {
			tx.Put(cursorsTable, reader, timeText(cursor))
		}
		return b.write(tx)
	})
	if err != nil {
		s.notSaved.Set(s.options.Log, reasonNotSaved, fmt.Errorf("save history in %s: %w", s.path(), err))
		return false
	}
	s.notSaved.Set(s.options.Log, reasonNotSaved, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved.remove(b)
	return true
}

func (b *batch) write(tx database.Tx) error {
	events := b.events
	if b.lost != nil {
		events = append(slices.Clip(events), classified{Event: b.lost})
	}
	for _, e := range events {
		if err := insert(tx, e); err != nil {
			return err
		}
	}
	for _, a := range b.amendments {
		if err := a.apply(tx); err != nil {
			return err
		}
	}
	for key, e := range b.open {
		name := fmt.Sprint(key.id.GroupKind(), "/", key.id.Namespace, "/", key.id.Name, "/", key.release)
		if e == nil {
			tx.Delete(openTable, name)
		} else if err := put(tx, openTable, name, e.Trimmed(math.MaxInt, maxOpenValues)); err != nil {
			return err
		}
	}
	return nil
}

// maxOpenValues bounds the bytes of values in one open drift.
// It is low because open drift is never dropped, however much there is.
const maxOpenValues = 16 << 10

// remove takes away what an earlier copy of the batch held.
func (b *batch) remove(saved batch) {
	b.events = slices.Clone(b.events[len(saved.events):])
	b.amendments = slices.Clone(b.amendments[len(saved.amendments):])
	b.bytes -= saved.bytes
	maps.DeleteFunc(b.open, func(key driftKey, e *Event) bool {
		written, ok := saved.open[key]
		return ok && written == e
	})
	if b.lost == saved.lost {
		b.lost = nil
	}
}

func insert(tx database.Tx, e classified) error {
	tx.Put(namesTable, nameKey(e.Name, e.ID), nil)
	if e.class != important {
		tx.Put(lesserTable, string(e.class)+e.ID, nil)
	}
	return put(tx, eventsTable, e.ID, e.Event)
}

func (a amendment) apply(tx database.Tx) error {
	value := tx.Get(eventsTable, a.id)
	if value == nil {
		return nil // it has been dropped
	}
	e, err := decode(value)
	if err != nil {
		return err
	}
	e.Cause = a.users.Cause
	if a.whole {
		e.Author = a.users.Author
	}
	for i := range e.Fields {
		f := &e.Fields[i]
		if j := slices.IndexFunc(a.users.Fields, func(named Field) bool { return named.Path == f.Path }); j >= 0 {
			f.correct(a.users.Fields[j])
		}
	}
	return put(tx, eventsTable, a.id, e)
}

func (f *Field) correct(by Field) {
	f.Author, f.Cause = by.Author, by.Cause
	if !by.Masked || f.Masked {
		return
	}
	f.Masked = true
	for _, value := range []*json.RawMessage{&f.Before, &f.After} {
		if *value != nil {
			*value = secret.HiddenJSON()
		}
	}
}

// put stores an event. It leaves values byte for byte as they are, so that a later process can compare them.
func put(tx database.Tx, table, key string, e *Event) error {
	var value bytes.Buffer
	encoder := json.NewEncoder(&value)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		return fmt.Errorf("encode an event about %s: %w", e.Object(), err)
	}
	tx.Put(table, key, value.Bytes())
	return nil
}

func nameKey(name, id string) string { return name + "\x00" + id }

func timeText(t time.Time) []byte { return []byte(t.UTC().Format(time.RFC3339Nano)) }
