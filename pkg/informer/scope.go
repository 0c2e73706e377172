package informer

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/driftd/driftd/pkg/object"
)

const (
	firstRetry = 200 * time.Millisecond
	// Jitter adds up to half again to these.
	slowestRetry        = 8 * time.Second
	slowestRefusedRetry = 20 * time.Second
	// A run that lasted this long resets the backoff.
	steady = 30 * time.Second
	// onceAttempts bounds the tries of an Informer that only lists.
	onceAttempts = 5
)

// errRelist ends a run that has not failed.
var errRelist = errors.New("list again")

// scope keeps one namespace, or the whole cluster, listed and watched, and
// judges the health of that. An informer's own HasSynced cannot: it stays true
// through an outage. Informer.mu guards the fields.
type scope struct {
	*Informer
	namespace string
	ctx       context.Context
	cancel    context.CancelFunc
	wake      chan struct{}

	run *run
	// connected is set while a watch is open and the list before it has been taken in.
	connected bool
	// trouble is the latest failure, and alarm reports it once the grace is over.
	trouble error
	alarm   *time.Timer
	// reported is the failure that the spaces were told of, until the list that mends it.
	reported error
	// upset is set from any failure until then.
	upset bool
}

func startScope(i *Informer, namespace string) *scope {
	s := &scope{Informer: i, namespace: namespace, wake: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancel(i.ctx)
	i.running.Go(s.supervise)
	return s
}

func (s *scope) stop() {
	s.cancel()
	s.disarm()
}

func (s *scope) covered() iter.Seq[*space] {
	if s.namespace == "" {
		return maps.Values(s.spaces)
	}
	return func(yield func(*space) bool) {
		if space := s.spaces[s.namespace]; space != nil {
			yield(space)
		}
	}
}

// adopt takes on the spaces that the scope covers, and looks for new wishes in them.
func (s *scope) adopt() {
	for space := range s.covered() {
		if space.scope != s && s.reported != nil {
			space.fail(s.reported) // the next try may be far off, or never come
		}
		space.scope = s
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *scope) current() bool { return s.connected && s.run != nil && s.run.ctx.Err() == nil }

// everListed reports whether the identity has been let read here before.
func (s *scope) everListed() bool {
	for space := range s.covered() {
		if space.listed {
			return true
		}
	}
	return false
}

// release lets the shared informer's store forget an object that is no longer wanted.
func (s *scope) release(live *object.Live) {
	if s != nil && s.run != nil && live != nil {
		_ = s.run.store.Delete((*item)(live))
	}
}

// locked calls f under the lock, unless the scope has been stopped.
func (s *scope) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		f()
	}
}

// supervise starts a new run whenever one ends.
func (s *scope) supervise() {
	for failures := 0; ; {
		began := time.Now()
		err := s.attempt()
		if s.ctx.Err() != nil {
			return
		}
		if errors.Is(err, errRelist) {
			s.locked(func() { s.connected = false })
			continue
		}
		if time.Since(began) > steady {
			failures = 0
		}
		failures++
		final := s.options.Once && (failures == onceAttempts || !Transient(err) || errors.Is(err, errSilent))
		s.locked(func() { s.ended(err, failures, final) })
		if final || !s.pause(err, failures) {
			return
		}
	}
}

// ended decides what a run's failure means.
func (s *scope) ended(err error, failures int, final bool) {
	s.connected, s.upset = false, true
	switch {
	case apierrors.IsForbidden(err) && s.namespace == "" && s.resource.Namespaced:
		s.confined = true // the identity may still read single namespaces
		s.arrangeScopes()
	case final || !Transient(err):
		s.report(err)
		if apierrors.IsNotFound(err) {
			s.options.Upset()
		}
	case s.options.Once:
	case isExpired(err) && failures == 1:
		// Compaction is routine, and the list that follows may rightly outlast the grace.
		s.disarm()
	default:
		s.interrupted(err)
	}
}

// interrupted starts the grace, if it is not running.
func (s *scope) interrupted(err error) {
	s.connected, s.trouble = false, err
	if s.alarm != nil {
		return
	}
	var alarm *time.Timer
	alarm = time.AfterFunc(s.options.Grace, func() {
		s.locked(func() {
			if s.alarm == alarm {
				s.report(s.trouble)
			}
		})
	})
	s.alarm = alarm
}

func (s *scope) disarm() {
	if s.alarm != nil {
		s.alarm.Stop()
		s.alarm = nil
	}
}

func (s *scope) report(err error) {
	s.disarm()
	s.upset = true
	// A watch that came back now would replay old versions as if they were news.
	if s.run != nil && s.run.inSync {
		s.run.end(err)
	}
	if reason := Reason(err); reason != ReasonUnreachable && reason != ReasonUnauthorized {
		err = fmt.Errorf("read %s: %w", s.resource.GroupResource(), err)
	}
	s.reported = err
	for space := range s.covered() {
		space.fail(err)
	}
}

// pause waits before the next try. It returns false if the scope was stopped meanwhile.
func (s *scope) pause(err error, failures int) bool {
	slowest, hopeless := slowestRetry, false
	if !Transient(err) {
		s.locked(func() {
			// Each namespace is refused separately, so together they must not flood the audit log.
			slowest = slowestRefusedRetry + time.Duration(len(s.scopes))*time.Second
			// Access that was there may well come back: an API server refuses everyone as it starts.
			hopeless = apierrors.IsForbidden(err) && !s.everListed()
		})
	}
	if hopeless {
		select {
		case <-s.insisted:
		case <-s.ctx.Done():
		}
	}
	return sleep(s.ctx, Backoff(err, failures, slowest))
}

// Backoff returns how long to wait after so many failures in a row: twice as long
// each time up to slowest, no less than the server's Retry-After, and with jitter.
func Backoff(err error, failures int, slowest time.Duration) time.Duration {
	delay := time.Duration(min(float64(firstRetry)*math.Exp2(float64(failures-1)), float64(slowest)))
	if seconds, asked := apierrors.SuggestsClientDelay(err); asked {
		delay = max(delay, time.Duration(seconds)*time.Second)
	}
	return wait.Jitter(delay, 0.5)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

func isExpired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
