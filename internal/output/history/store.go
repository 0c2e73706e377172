package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/output/history/database"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
)

// The tables of the database, and the keys of metaTable.
const (
	eventsTable  = "events"  // ID: event
	namesTable   = "names"   // object's name, NUL, ID: nothing
	lesserTable  = "lesser"  // class, ID: nothing
	openTable    = "open"    // drift's key: event
	cursorsTable = "cursors" // reader: time
	metaTable    = "meta"

	versionKey = "version"
	runningKey = "running"
)

const (
	fileName = "history.db"

	reasonUnavailable = "HistoryUnavailable" // the history's file is damaged, in use or from a newer driftd
	reasonNotSaved    = "HistoryNotSaved"    // a write to the history's file failed, and is retried

	maxInMemory = 8 << 20

	// heartbeat is how closely a gap after a kill is dated.
	heartbeat = 30 * time.Second
	// saveInterval lets a stream of events share its writes to the disk.
	saveInterval = 100 * time.Millisecond
	retryDelay   = 2 * time.Second
)

// Options says where to keep events, and how many.
type Options struct {
	// Dir is empty for history in memory.
	Dir string
	// MaxAge and MaxSize, which is in bytes, are zero for no limit.
	MaxAge  time.Duration
	MaxSize int64
	Log     *slog.Logger
}

// Store keeps events, the drift that is open, and how far each reader has come. It is safe for concurrent use.
type Store struct {
	options Options
	db      database.Database
	clock   *clock
	queued  wake.Signal
	// inherited is the drift that the last process left open, and lastRunning when that last wrote.
	inherited   []*Event
	lastRunning time.Time
	// unavailable says why Options.Dir is not used, and notSaved why the last write to it failed.
	unavailable, notSaved report.Failure

	// saving is held while a batch is written.
	saving sync.Mutex

	mu      sync.Mutex
	unsaved batch
	cursors map[string]time.Time
	repeats repeats
}

// Open returns a Store, and never fails.
// A file that cannot be used is left as it is, history is kept in memory, and Errors says why.
func Open(options Options) *Store {
	options.MaxAge, options.MaxSize = cmp.Or(options.MaxAge, math.MaxInt64), cmp.Or(options.MaxSize, math.MaxInt64)
	s := &Store{options: options, clock: newClock(), queued: wake.NewSignal(), cursors: map[string]time.Time{}}
	if options.Dir != "" {
		err := s.openFile()
		if err == nil {
			return s
		}
		s.inherited, s.lastRunning, s.cursors = nil, time.Time{}, map[string]time.Time{}
		err = fmt.Errorf("%s is left as it is, and history is kept only in memory until a restart: %w", s.path(), err)
		s.unavailable.Set(options.Log, reasonUnavailable, err)
	}
	s.db, s.options.MaxSize = database.InMemory(), min(options.MaxSize, maxInMemory)
	return s
}

func (s *Store) path() string { return filepath.Join(s.options.Dir, fileName) }

func (s *Store) openFile() (err error) {
	if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
		return err
	}
	s.db, err = database.Open(s.path(), s.load)
	return err
}

// load reads what an earlier process left, and fails for a file that this one must not write.
func (s *Store) load(tx database.Tx, tables []string) error {
	if len(tables) == 0 {
		return nil
	}
	switch version, err := strconv.Atoi(string(tx.Get(metaTable, versionKey))); {
	case err != nil:
		return errors.New("it is not driftd's history")
	case version > Version:
		return fmt.Errorf("it has the format version %d, and this driftd reads only %d", version, Version)
	}
	damage := s.lastRunning.UnmarshalText(tx.Get(metaTable, runningKey))
	for _, value := range tx.Ascend(openTable, "", database.End) {
		e, err := decode(value)
		s.inherited, damage = append(s.inherited, e), cmp.Or(damage, err)
	}
	for reader, value := range tx.Ascend(cursorsTable, "", database.End) {
		var cursor time.Time
		damage = cmp.Or(damage, cursor.UnmarshalText(value))
		s.cursors[reader] = cursor
	}
	for id, value := range tx.Ascend(eventsTable, "", database.End) {
		if damage == nil && !json.Valid(value) {
			damage = fmt.Errorf("the event %q is not JSON", id)
		}
	}
	if damage != nil {
		return fmt.Errorf("it is damaged: %w", damage)
	}
	return nil
}

// Run saves what is queued until ctx ends.
func (s *Store) Run(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		pause := saveInterval
		if !s.save() {
			pause = retryDelay
			s.queued.Send()
		}
		if !backoff.Sleep(ctx, pause) {
			return
		}
		select {
		case <-s.queued:
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Close saves what is still queued. Call it once nothing records or reads.
func (s *Store) Close() error {
	s.save()
	return s.db.Close()
}

// Errors returns what is wrong with the file now.
func (s *Store) Errors() []report.Error {
	return append(s.unavailable.Errors(), s.notSaved.Errors()...)
}

// Cursor returns the time up to which a reader has dealt with events, or the zero time.
func (s *Store) Cursor(reader string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cursors[reader]
}

// SetCursor moves a reader's cursor, and returns once it has tried to save that.
func (s *Store) SetCursor(reader string, t time.Time) {
	s.mu.Lock()
	s.cursors[reader] = t
	s.mu.Unlock()
	s.save()
}

func decode(value []byte) (*Event, error) {
	e := &Event{}
	return e, json.Unmarshal(value, e)
}
