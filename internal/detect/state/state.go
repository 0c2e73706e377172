// Package state keeps the cause, user and first-seen time of each open finding in
// a ConfigMap, so that a restart resolves no alert. Losing it costs only that history.
package state

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

// Options configures a Store.
type Options struct {
	Client          corev1client.ConfigMapInterface
	Namespace, Name string
	// Ready is closed once every object has had a verdict.
	Ready <-chan struct{}
	// Complete reports whether an object without a verdict is known to need none, as it
	// is not while a source or a watch fails.
	Complete func() bool
	// Reevaluate has Previous asked again, for history that was read after its objects were judged.
	Reevaluate func()
	Log        *slog.Logger
}

// Store follows the verdicts, and reads and writes the ConfigMap. It is safe for concurrent use.
type Store struct {
	options Options
	changed wake.Signal

	// syncing is held for a read or a save, and guards stored, which is nil until the
	// ConfigMap has been read and understood.
	syncing sync.Mutex
	stored  *corev1.ConfigMap

	mu sync.Mutex
	// own has this process's open findings.
	// Inherited has those of other processes that Previous has not yet handed out.
	own, inherited map[key]*record
	failure        report.Failure
	omitted        int
	cursors        map[string]time.Time
}

// New returns a Store that has read nothing.
func New(options Options) *Store {
	return &Store{
		options: options, changed: wake.NewSignal(),
		own: map[key]*record{}, inherited: map[key]*record{}, cursors: map[string]time.Time{},
	}
}

// Previous returns what another process knew of an object and is still true, or nil. It answers once.
func (s *Store) Previous(id object.ID, live *object.Live) *report.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.inherited[key{id: id}]
	if r == nil {
		return nil
	}
	delete(s.inherited, r.key())
	return r.stillTrueOf(live)
}

// Observe takes in a verdict. An object that turns unknown keeps its history.
func (s *Store) Observe(c report.Change) {
	// A verdict that stands counts too: its marks may have moved, or an inherited record be out of date.
	if c.After != nil && c.After.State == report.Unknown || c.After == nil && c.Before == nil {
		return
	}
	s.set(key{id: cmp.Or(c.After, c.Before).ID()}, newRecord(c.After, c.Live))
}

// set replaces a record, or drops it if next is nil.
func (s *Store) set(k key, next *record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case next == nil && (s.own[k] != nil || s.inherited[k] != nil):
		delete(s.own, k)
		delete(s.inherited, k)
	case next != nil && !reflect.DeepEqual(s.own[k], next):
		s.own[k] = next
	default:
		return
	}
	s.changed.Send()
}

// Annotate adds to a report what is wrong with the ConfigMap now.
func (s *Store) Annotate(r *report.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Errors = append(r.Errors, s.failure.Errors()...)
	if s.omitted > 0 {
		const note = "%s is full, so a restart would lose the history of the least urgent objects: %d."
		r.Notes = append(r.Notes, fmt.Sprintf(note, s.name(), s.omitted))
	}
}

func (s *Store) name() string {
	return object.ID{Kind: "ConfigMap", Namespace: s.options.Namespace, Name: s.options.Name}.String()
}

// inherit keeps the records that differ from this process's own, and reports whether there were any.
func (s *Store) inherit(records []*record) (differs bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		if !reflect.DeepEqual(s.own[r.key()], r) {
			s.inherited[r.key()], differs = r, true
		}
	}
	return differs
}

// forgetClosed drops the inherited history of objects that turn out to have no finding.
func (s *Store) forgetClosed() {
	s.mu.Lock()
	none := len(s.inherited) == 0
	s.mu.Unlock()
	if none || !s.options.Complete() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.inherited, func(k key, _ *record) bool { return s.own[k] == nil })
}

// records returns all that is to be saved.
func (s *Store) records() []*record {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.inherited)
	maps.Copy(all, s.own)
	return slices.Collect(maps.Values(all))
}
