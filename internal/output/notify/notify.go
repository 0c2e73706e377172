// Package notify tells Slack and webhooks of edits that stand, and of their ends.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

const (
	reasonFailing = "NotificationFailing" // a receiver does not take its messages

	// gathering lets the events of one command fall due together.
	gathering = time.Second
	// A receiver gets singlesBurst messages at once, and then one for each singlesInterval. More make a digest.
	singlesBurst    = 10
	singlesInterval = 6 * time.Second
	// digestPause follows a digest, so that a storm gives few.
	digestPause = 30 * time.Second

	firstRetry   = time.Second
	slowestRetry = time.Minute
)

// Metrics is told of each attempt. It must not block.
type Metrics interface {
	CountNotification(receiver string, delivered bool)
	SetFailing(receiver string, failing bool)
}

// SharedCursors holds, for all replicas and their successors, the time up to which each receiver has been told.
type SharedCursors interface {
	Cursor(ctx context.Context, receiver string) time.Time
	SetCursor(receiver string, t time.Time)
}

// Options configures a Notifier. Shared may be nil.
type Options struct {
	Receivers []Receiver
	// After is how long an edit must stand.
	After    time.Duration
	Cluster  string
	Recorder *history.Recorder
	Store    *history.Store
	Shared   SharedCursors
	// Undo returns the command that takes back an object's edits, or "".
	Undo    func(object.ID) string
	Metrics Metrics
	Log     *slog.Logger
}

// Notifier sends messages while Lead runs. It is safe for concurrent use.
type Notifier struct {
	Options
	started time.Time
	senders []*sender
}

// sender serves one receiver, so that no other waits for it.
type sender struct {
	*Notifier
	receiver Receiver
	news     wake.Signal
	singles  *rate.Limiter
	failure  report.Failure
}

// New returns a Notifier that sends nothing until Lead.
func New(options Options) *Notifier {
	n := &Notifier{Options: options, started: time.Now()}
	for _, r := range options.Receivers {
		singles := rate.NewLimiter(rate.Every(singlesInterval), singlesBurst)
		n.senders = append(n.senders, &sender{Notifier: n, receiver: r, news: wake.NewSignal(), singles: singles})
	}
	return n
}

// Observe takes in an event. It does not block.
func (n *Notifier) Observe(e *history.Event) {
	if isByHand(e) {
		for _, s := range n.senders {
			s.news.Send()
		}
	}
}

// Errors has an entry for each receiver whose last attempt failed.
func (n *Notifier) Errors() (errs []report.Error) {
	for _, s := range n.senders {
		errs = append(errs, s.failure.Errors()...)
	}
	return errs
}

// Lead sends until ctx ends. Call it only once every object has had a verdict. It may be called again.
func (n *Notifier) Lead(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range n.senders {
		running.Go(func() { s.run(ctx) })
	}
	running.Wait()
}

func (s *sender) run(ctx context.Context) {
	defer s.failure.Forget()
	defer s.Metrics.SetFailing(s.receiver.Name, false)
	cursor := s.savedCursor(ctx)
	if cursor.IsZero() {
		backoff.Sleep(ctx, s.After) // so that all that was found falls due together
	}
	for backoff.Sleep(ctx, gathering) {
		d, err := s.collect(cursor)
		if err != nil {
			s.noteAttempt(err)
			backoff.Sleep(ctx, slowestRetry)
			continue
		}
		if !s.deliverAll(ctx, d) {
			return
		}
		cursor = d.to
		var nextDue <-chan time.Time
		if !d.next.IsZero() {
			nextDue = time.After(time.Until(d.next))
		}
		select {
		case <-s.news:
		case <-nextDue:
		case <-ctx.Done():
		}
	}
}

// deliverAll sends what is due, singly or as a digest. It returns false if ctx ends first.
func (s *sender) deliverAll(ctx context.Context, d *due) bool {
	var messages []message
	if d.found.Began > 0 {
		messages = append(messages, message{digest: &d.found})
	}
	count := d.all.Began + d.all.Ended
	isBurst := count > maxSingles || !s.singles.AllowN(time.Now(), count)
	if isBurst {
		messages = append(messages, message{digest: &d.all})
	} else {
		messages = append(messages, d.singles...)
	}
	for i, m := range messages {
		if i > 0 {
			backoff.Sleep(ctx, s.receiver.format.spacing)
		}
		if !s.deliver(ctx, s.complete(m, d)) {
			return false
		}
		if i+1 < len(messages) && !d.from.IsZero() && m.time.Before(messages[i+1].time) {
			s.saveCursor(m.time)
		}
	}
	if len(messages) > 0 || d.from.IsZero() {
		s.saveCursor(d.to)
	}
	return !isBurst || backoff.Sleep(ctx, digestPause)
}

func (s *sender) complete(m message, d *due) message {
	m.cluster = s.Cluster
	switch {
	case m.event == nil:
		m.time = d.to
	case m.event.Ending == "":
		m.undo = s.Undo(m.event.Object())
	}
	return m
}

// deliver tries until the message is taken, or refused for good. It returns false if ctx ends first.
func (s *sender) deliver(ctx context.Context, m message) bool {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := s.attempt(ctx, m)
		s.noteAttempt(err)
		if err == nil {
			return true
		}
		delay := backoff.Delay(firstRetry, slowestRetry, failures)
		if refused, ok := errors.AsType[*refusal](err); ok {
			if refused.isFinal() {
				s.Log.Error("a notification was refused, and is dropped", "receiver", s.receiver.Name, "error", err)
				return true
			}
			delay = max(delay, refused.retryAfter)
		}
		backoff.Sleep(ctx, delay)
	}
	return false
}

// attempt sends a message once. The request may outlast ctx by a moment,
// since one that is cut off may have arrived, and would be sent again.
func (s *sender) attempt(ctx context.Context, m message) error {
	request, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, cancel) })()
	return s.receiver.send(request, m)
}

func (s *sender) noteAttempt(err error) {
	s.Metrics.CountNotification(s.receiver.Name, err == nil)
	s.Metrics.SetFailing(s.receiver.Name, err != nil)
	if err != nil {
		err = fmt.Errorf("notify %s (%s): %w", s.receiver.Name, s.receiver.file, err)
	}
	s.failure.Set(s.Log, reasonFailing, err)
}

func (s *sender) savedCursor(ctx context.Context) time.Time {
	own := s.Store.Cursor(s.receiver.Name)
	if s.Shared != nil {
		if shared := s.Shared.Cursor(ctx, s.receiver.Name); shared.After(own) {
			return shared
		}
	}
	return own
}

func (s *sender) saveCursor(t time.Time) {
	if s.Shared != nil {
		s.Shared.SetCursor(s.receiver.Name, t)
	}
	s.Store.SetCursor(s.receiver.Name, t)
}
