package engine

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/detect/deployer"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// recheckDelay is how soon a source is asked again while it has yet to publish a change.
const recheckDelay = 100 * time.Millisecond

// application is a source's application under one policy. A new policy gets a new application.
type application struct {
	name     string
	policy   *source.Policy
	deployer deployer.Deployer
	// upcoming indexes policy.Upcoming. An object that names no namespace has the policy's.
	upcoming map[object.ID][]*manifest.Object

	// deployed follows the source's snapshots, whatever the policy. The applications of one name share it.
	deployed *atomic.Pointer[deployed]

	mu sync.Mutex
	// confirmedAt is when the source was last asked and said that the policy is current.
	confirmedAt time.Time
	// waiting is not empty while the source is being asked.
	waiting []func()
}

func newApplication(a *source.Application) *application {
	app := &application{name: a.Name, policy: a.Policy, deployed: &atomic.Pointer[deployed]{}}
	app.deployer = deployer.Of(a.Name, a.Policy)
	if a.Policy.Upcoming != nil {
		app.upcoming = map[object.ID][]*manifest.Object{}
		for _, m := range a.Policy.Upcoming.Objects {
			id := m.IDIn(app.policy.Namespace)
			app.upcoming[id] = append(app.upcoming[id], m)
		}
	}
	return app
}

// upcomingManifests returns none for an object that the upcoming revisions drop.
func (a *application) upcomingManifests(id object.ID) []*manifest.Object {
	id.Namespace = cmp.Or(id.Namespace, a.policy.Namespace)
	return a.upcoming[id]
}

// answer says whether a policy was still the latest when an event arrived.
type answer int

const (
	answerCurrent answer = iota
	// answerAwaited means that the source is being asked, and the caller will be requeued.
	answerAwaited
	// answerUnknown means that the source has not confirmed the policy in time.
	answerUnknown
)

// currentAt tells whether the policy was still the latest when an event arrived.
// Events that wait together share one request.
func (a *application) currentAt(
	ctx context.Context, arrived time.Time, confirmTimeout time.Duration, r *requests, requeue func(),
) answer {
	if a.policy.Current == nil {
		return answerCurrent
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case !a.confirmedAt.Before(arrived):
		return answerCurrent
	case time.Since(arrived) >= confirmTimeout:
		return answerUnknown
	}
	a.waiting = append(a.waiting, requeue)
	if len(a.waiting) == 1 {
		deadline := arrived.Add(confirmTimeout)
		r.start(ctx, r.reads, func() { a.ask(ctx, deadline) })
	}
	return answerAwaited
}

func (a *application) ask(ctx context.Context, deadline time.Time) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	asked := time.Now()
	current, err := a.policy.Current(ctx)
	confirmed := current && err == nil
	if !confirmed {
		backoff.Sleep(ctx, recheckDelay)
	}
	a.mu.Lock()
	if confirmed {
		a.confirmedAt = asked
	}
	waiting := a.waiting
	a.waiting = nil
	a.mu.Unlock()
	for _, requeue := range waiting {
		requeue()
	}
}
