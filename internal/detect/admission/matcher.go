package admission

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/wake"
)

const (
	// A request to the API server lasts a minute at most.
	requestLifetime = time.Minute
	maxRequests     = 10_000
	// maxPerVersion bounds the requests on one version. Past it, nobody is named.
	maxPerVersion = 64

	// freshness is how long a request to delete or scale can name a user. Such a request says
	// little of its result, so a later write that the webhook is not told of would fit it too.
	freshness = 5 * time.Second

	// Finalizers can hold up a deletion for long.
	deletionLifetime = 24 * time.Hour
	maxDeletions     = 2_000
)

// transition is what is known of the step from one version of an object to the next.
type transition struct {
	requests   []request
	overflowed bool

	write *watchedWrite
	// held is set while a review that fits may still be on its way.
	held bool
	// afterLoss is set if a review was dropped just before the write.
	afterLoss bool
	// told is the user whom the caller was last given, and revise gives it another.
	told    string
	revise  func(Writer)
	counted bool
}

// writer returns the one user whose request fits the write. Ambiguous is set if several users' do.
func (t *transition) writer() (writer Writer, ambiguous bool) {
	if t.write == nil || t.held {
		return Writer{}, false
	}
	recentEnough := false
	for i := range t.requests {
		r := &t.requests[i]
		if !t.write.fits(r) {
			continue
		}
		if t.overflowed || writer.User != "" && writer.User != r.writer.User {
			return Writer{}, true
		}
		writer = r.writer
		age := t.write.seen.Sub(r.received)
		isFresh := age <= freshness && !t.afterLoss
		recentEnough = recentEnough || isFresh || r.operation == store && age <= requestLifetime
	}
	if !recentEnough {
		return Writer{}, false
	}
	return writer, false
}

// matcher pairs requests with watched writes, whichever comes first.
type matcher struct {
	metrics Metrics
	// lost is when a review was last dropped.
	lost    atomic.Pointer[time.Time]
	changed wake.Signal

	mu          sync.Mutex
	transitions *recent[version, *transition]
	// deletions holds, by uid, the transitions that began a deletion.
	deletions *recent[string, *transition]
	// revised holds the transitions whose writer may no longer be the one told.
	revised map[*transition]bool
}

func newMatcher(metrics Metrics) *matcher {
	return &matcher{
		metrics: metrics, changed: wake.NewSignal(), revised: map[*transition]bool{},
		transitions: newRecent[version, *transition](requestLifetime, maxRequests),
		deletions:   newRecent[string, *transition](deletionLifetime, maxDeletions),
	}
}

func (m *matcher) noteLoss() { m.lost.Store(new(time.Now())) }

// transitionFrom returns the step from a version, which it adds if need be. It is called with mu held.
func (m *matcher) transitionFrom(from version) *transition {
	t := m.transitions.get(from)
	if t == nil {
		t = &transition{}
	}
	m.transitions.put(from, t)
	return t
}

func (m *matcher) add(r request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.transitionFrom(r.from)
	t.overflowed = len(t.requests) == maxPerVersion
	if !t.overflowed {
		t.requests = append(t.requests, r)
	}
	m.reconsider(t)
}

// match returns the writer as far as it is known. With hold, none is named until release is called.
func (m *matcher) match(write watchedWrite, revise func(Writer), hold bool) (writer Writer, release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.deletions.get(write.from.uid)
	if t == nil || !write.completes {
		t = m.transitionFrom(write.from)
		lost := m.lost.Load()
		t.write, t.held, t.afterLoss = &write, hold, lost != nil && write.seen.Sub(*lost) <= freshness
	}
	if write.begins {
		m.deletions.put(write.from.uid, t)
	}
	t.revise = revise
	return m.decide(t), func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		t.held = false
		m.reconsider(t)
	}
}

// decide returns the writer, and notes that the caller has been given it. It is called with mu held.
func (m *matcher) decide(t *transition) Writer {
	writer, ambiguous := t.writer()
	if !t.counted && (ambiguous || writer.User != "") {
		t.counted = true
		m.metrics.CountWrite(!ambiguous)
	}
	t.told = writer.User
	return writer
}

// reconsider has run decide a transition again, if its write has been seen. It is called with mu held.
func (m *matcher) reconsider(t *transition) {
	if t.write != nil {
		m.revised[t] = true
		m.changed.Send()
	}
}

// run delivers revisions. One goroutine does, so that they arrive in order and no caller's lock is held.
func (m *matcher) run(ctx context.Context) {
	for wake.Wait(ctx, m.changed) {
		var deliveries []func()
		m.mu.Lock()
		for t := range m.revised {
			told, revise := t.told, t.revise
			if writer := m.decide(t); writer.User != told {
				deliveries = append(deliveries, func() { revise(writer) })
			}
		}
		clear(m.revised)
		m.mu.Unlock()
		for _, deliver := range deliveries {
			deliver()
		}
	}
}
