// Package storage fetches the artifacts that Flux's sources serve, and keeps those that are in use.
//
// An artifact may hold Secrets in the clear. It is kept in a file that has no
// name, and is unpacked into a private folder only while builds need it.
package storage

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/pkg/object"
)

const (
	firstRetry   = time.Second
	slowestRetry = 30 * time.Second
)

// The errors of a Store that are no failure.
var (
	ErrPending = errors.New("it is being fetched")
	ErrGone    = errors.New("its source no longer has it")
)

// Artifact is a source's status.artifact.
type Artifact struct {
	Revision string `json:"revision"`
	URL      string `json:"url"`
	Path     string `json:"path"`
	Digest   string `json:"digest"`
	Size     int64  `json:"size"`
}

// ArtifactOf returns what a live source offers now. It is the zero value if the source is nil, or has none.
func ArtifactOf(source *object.Live) Artifact {
	var status struct {
		Artifact Artifact `json:"artifact"`
	}
	if source != nil {
		_ = json.Unmarshal(source.Status, &status) // a source that is new has no status
	}
	return status.Artifact
}

// Store holds artifacts. Get is safe for concurrent use. Sweep and Close must not run beside a build.
type Store struct {
	ctx     context.Context // parent of the downloads
	fetcher *Fetcher
	once    bool
	changed func()
	running sync.WaitGroup

	mu      sync.Mutex
	entries map[key]*entry
	// dropped are for Sweep to delete.
	dropped []*entry
	// cleanedAt is when the folders that other processes left were last looked for.
	cleanedAt time.Time
}

type key struct {
	source   object.ID
	revision string
}

type entry struct {
	artifact Artifact
	cancel   context.CancelFunc
	// used is set if it has been asked for since the last Sweep.
	used bool
	// archive is nil for as long as err is not.
	archive *Archive
	err     error
}

// NewStore returns an empty Store. It calls changed, which must not block, when Get may have another answer
// or Sweep has something to do. With once, it fetches nothing ahead of need, and tries nothing again.
func NewStore(ctx context.Context, fetcher *Fetcher, once bool, changed func()) *Store {
	return &Store{ctx: ctx, fetcher: fetcher, once: once, changed: changed, entries: map[key]*entry{}}
}

// Request asks for one revision of a source.
type Request struct {
	Source   object.ID
	Revision string
	// Offered is the source's present artifact, and Attempted is the revision that Flux last tried.
	// The store keeps both, as Flux may apply either after its source has stopped serving it.
	Offered   Artifact
	Attempted string
}

// Get never waits. It returns ErrPending while the artifact is first being fetched.
func (s *Store) Get(r Request) (*Archive, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Offered.Revision != "" && (!s.once || r.Offered.Revision == r.Revision) {
		s.offer(key{r.Source, r.Offered.Revision}, r.Offered)
	}
	for _, revision := range []string{r.Revision, r.Attempted, r.Offered.Revision} {
		if e := s.entries[key{r.Source, revision}]; e != nil {
			e.used = true
		}
	}
	if e := s.entries[key{r.Source, r.Revision}]; e != nil {
		return e.archive, e.err
	}
	return nil, ErrGone
}

// offer starts to fetch an artifact, unless it is known.
func (s *Store) offer(k key, a Artifact) {
	old := s.entries[k]
	if old != nil && (old.artifact == a || old.archive != nil && old.artifact.Digest == a.Digest) {
		return
	}
	if old != nil { // the same revision, with other files
		old.cancel()
		s.dropped = append(s.dropped, old) // a build may be reading it
	}
	ctx, cancel := context.WithCancel(s.ctx)
	e := &entry{artifact: a, cancel: cancel, err: ErrPending}
	s.entries[k] = e
	s.running.Go(func() { s.fetch(ctx, e) })
}

func (s *Store) fetch(ctx context.Context, e *entry) {
	for failures := 1; ; failures++ {
		archive, err := s.fetcher.fetch(ctx, e.artifact)
		if !s.finish(ctx, e, archive, err) {
			return
		}
		s.changed()
		if err == nil || s.once || !backoff.Sleep(ctx, backoff.Delay(firstRetry, slowestRetry, failures)) {
			return
		}
	}
}

// finish records the outcome of a download, unless the entry has been dropped meanwhile.
func (s *Store) finish(ctx context.Context, e *entry, archive *Archive, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		archive.close()
		return false
	}
	if archive != nil {
		archive.idle = s.changed
	}
	e.archive, e.err = archive, err
	return true
}

// Services returns the Service that each artifact is served by.
func (s *Store) Services() (services []object.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if name, ok := serviceOf(e.artifact.URL); ok {
			services = append(services, object.ID{Kind: "Service", Namespace: name.Namespace, Name: name.Name})
		}
	}
	return services
}

// Sweep deletes the artifacts that were not asked for since the last Sweep, and the folders that builds have done with.
func (s *Store) Sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) > 0 && time.Since(s.cleanedAt) > abandonedAfter {
		removeAbandoned()
		s.cleanedAt = time.Now()
	}
	for k, e := range s.entries {
		if !e.used {
			s.dropped = append(s.dropped, e)
			delete(s.entries, k)
		}
		e.used = false
		e.archive.removeIdleFolder()
	}
	s.deleteDropped()
}

// Close ends the downloads, and deletes everything.
func (s *Store) Close() {
	s.mu.Lock()
	s.dropped = slices.AppendSeq(s.dropped, maps.Values(s.entries))
	s.deleteDropped()
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Store) deleteDropped() {
	for _, e := range s.dropped {
		e.cancel()
		e.archive.close()
	}
	s.dropped = nil
}
