package discovery

import (
	"slices"
	"sync"
	"time"
)

// refreshDelays are the times after a CRD change at which to refresh: discovery
// and OpenAPI catch up later, and send no event.
var refreshDelays = []time.Duration{100 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second}

// schedule holds the times at which to refresh. It is safe for concurrent use.
type schedule struct {
	wake func()

	mu  sync.Mutex
	due []time.Time
}

func (s *schedule) soon() { s.after(refreshDelays[0]) }

func (s *schedule) afterCRDChange() { s.after(refreshDelays...) }

// after schedules a refresh at the end of each delay. A refresh that is already
// scheduled for the second half of a delay serves for it too.
func (s *schedule) after(delays ...time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, delay := range delays {
		at := time.Now().Add(delay)
		if !slices.ContainsFunc(s.due, func(t time.Time) bool { return t.After(at.Add(-delay/2)) && !t.After(at) }) {
			s.due = append(s.due, at)
		}
	}
	s.wake()
}

func (s *schedule) timer() <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.due) == 0 {
		return nil
	}
	return time.After(time.Until(slices.MinFunc(s.due, time.Time.Compare)))
}

// takeDue removes the refreshes whose time has come, and reports whether there were any.
func (s *schedule) takeDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.due)
	s.due = slices.DeleteFunc(s.due, func(t time.Time) bool { return !t.After(time.Now()) })
	return len(s.due) < before
}
