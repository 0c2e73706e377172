package source

import (
	"slices"
	"sync"
	"time"
)

// slowRead is how long a read may take before a snapshot tells of it. Most end sooner, and cost no snapshot.
const slowRead = 3 * time.Second

// Publisher passes on those of a source's snapshots that differ from the last. While a read takes long, during
// which the source would miss any change, it publishes the last one again with each Application.ReadingSince set.
type Publisher struct {
	publish func(*Snapshot)

	mu   sync.Mutex
	last *Snapshot
	// timer is set during a read, and announced once a snapshot has told of that read.
	timer     *time.Timer
	announced bool
}

// NewPublisher takes the function that Source.Run is given. Call Idle before Run returns.
func NewPublisher(publish func(*Snapshot)) *Publisher { return &Publisher{publish: publish} }

// Reading starts a read, unless one is under way. Publish or Idle ends it.
func (p *Publisher) Reading() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil || p.last == nil {
		return
	}
	began := time.Now()
	var timer *time.Timer
	timer = time.AfterFunc(slowRead, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.timer == timer {
			p.announced = true
			p.publish(p.last.readingSince(began))
		}
	})
	p.timer = timer
}

// Publish ends any read with its outcome, which it may modify. Each application and each
// of their Manifests that is as in the last snapshot gets that pointer. A Policy is compared by its pointer.
func (p *Publisher) Publish(s *Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	announced := p.endRead()
	if p.last != nil {
		s.reusePointers(p.last)
	}
	if announced || p.last == nil || !s.equal(p.last) {
		p.last = s
		p.publish(s)
	}
}

// Idle ends any read, which has found nothing new.
func (p *Publisher) Idle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.endRead() {
		p.publish(p.last)
	}
}

func (p *Publisher) endRead() (announced bool) {
	if p.timer != nil {
		p.timer.Stop()
	}
	announced, p.timer, p.announced = p.announced, nil, false
	return announced
}

func (s *Snapshot) readingSince(began time.Time) *Snapshot {
	marked := *s
	marked.Applications = make([]*Application, len(s.Applications))
	for i, a := range s.Applications {
		marked.Applications[i] = new(*a)
		marked.Applications[i].ReadingSince = began
	}
	return &marked
}

// Reading reports whether any application's source is in a read that takes long.
func (s *Snapshot) Reading() bool {
	return slices.ContainsFunc(s.Applications, func(a *Application) bool { return !a.ReadingSince.IsZero() })
}
