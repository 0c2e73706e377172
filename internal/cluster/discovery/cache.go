// Package discovery knows which kinds the API server serves, and their schemas.
// It reads them again when a CRD or an APIService changes, and polls only for
// a change that would produce no watch event.
package discovery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
)

const (
	// schemaLag is how long a new kind may go without a schema before it is judged without one.
	schemaLag    = 10 * time.Second
	schemaPoll   = 250 * time.Millisecond
	slowestRetry = 10 * time.Second
	onceAttempts = 4
	// unwatchedPoll is how often an identity that may not watch CRDs looks for new kinds, if any kind matters.
	unwatchedPoll = 5 * time.Minute
)

// Cache follows the kinds of one cluster for every part of a process, each of which
// opens a View. It sends no request until it is asked something. It is safe for concurrent use.
type Cache struct {
	client   *informer.Client
	once     bool
	schedule *schedule
	changes  *changeTracker
	wake     wake.Signal
	start    func()
	latest   atomic.Pointer[answer]

	mu    sync.Mutex
	views map[*View]Interest
	// awaited is closed at the end of the next refresh to begin. It is nil if nobody waits for one.
	awaited chan struct{}

	// Only run uses these.
	schemas   *informer.Schemas
	informers []*informer.Informer
	failures  int
}

// New returns an empty Cache, which works until ctx ends. That must not be before its last use.
func New(ctx context.Context, client *informer.Client) *Cache {
	c := &Cache{
		client: client, once: client.Timing().Once, wake: wake.NewSignal(),
		views: map[*View]Interest{}, schemas: client.NewSchemas(),
	}
	c.schedule = &schedule{wake: c.wake.Send}
	c.changes = newChangeTracker(c.schedule)
	c.start = sync.OnceFunc(func() { go c.run(ctx) })
	c.latest.Store(&answer{})
	return c
}

// RefreshSoon schedules one refresh. Calls that come together share it.
func (c *Cache) RefreshSoon() { c.schedule.soon() }

// RefreshAfterCRDChange schedules several refreshes, because discovery lags a CRD change.
func (c *Cache) RefreshAfterCRDChange() {
	if !c.once {
		c.schedule.afterCRDChange()
	}
}

// RefreshIfNotWatchingCRDs is RefreshSoon for an identity that would not hear of a new kind.
func (c *Cache) RefreshIfNotWatchingCRDs() {
	if !c.changes.watchingAll() {
		c.RefreshSoon()
	}
}

// Discover asks the server now. Every View gets the answer too.
func (c *Cache) Discover(ctx context.Context) (*informer.Discovery, error) {
	if err := c.awaitRefresh(ctx, true); err != nil {
		return nil, err
	}
	a := c.latest.Load()
	if a.err != nil {
		return nil, a.err
	}
	return a.served, nil
}

// KindNamed returns the kind that a word such as "certs" names in the latest answer, or none. It sends no request.
func (c *Cache) KindNamed(word string) (kind schema.GroupKind) {
	if served := c.latest.Load().served; served != nil {
		resource, _ := served.Find(word) // a word need not name a kind
		kind = schema.GroupKind{Group: resource.Group, Kind: resource.Kind}
	}
	return kind
}

// Plural returns the resource name of a kind in the latest answer, or "". It sends no request.
func (c *Cache) Plural(kind schema.GroupKind) string {
	resource, _ := c.latest.Load().preferred(kind) // whoever judges the kind's objects reports the error
	return resource.Resource
}

// awaitRefresh waits for a refresh that begins after the call.
// With force, even a cluster that is read once is asked again.
func (c *Cache) awaitRefresh(ctx context.Context, force bool) error {
	c.mu.Lock()
	if c.awaited == nil {
		c.awaited = make(chan struct{})
	}
	done := c.awaited
	if force {
		c.schedule.after(0)
	}
	c.mu.Unlock()
	c.start()
	c.wake.Send()
	if !wake.Wait(ctx, done) {
		return ctx.Err()
	}
	return nil
}

func (c *Cache) run(ctx context.Context) {
	poll := time.NewTicker(unwatchedPoll)
	defer poll.Stop()
	for ctx.Err() == nil {
		c.mu.Lock()
		due, awaited, interest := c.schedule.takeDue(), c.awaited, union(maps.Values(c.views))
		c.awaited = nil
		c.mu.Unlock()
		if due || awaited != nil {
			c.refresh(ctx, interest, due)
		}
		if awaited != nil && ctx.Err() == nil {
			close(awaited)
		}
		select {
		case <-c.wake:
		case <-c.schedule.timer():
		case <-poll.C:
			if interest.AllGroups && !c.once {
				c.RefreshIfNotWatchingCRDs()
			}
		case <-ctx.Done():
		}
	}
	for _, i := range c.informers {
		i.Stop()
	}
}

// refresh replaces the latest answer, schedules the next refresh, and wakes every View.
func (c *Cache) refresh(ctx context.Context, interest Interest, due bool) {
	began, last := time.Now(), c.latest.Load()
	a := c.read(ctx, last, interest, c.once && !due)
	for attempt := 1; c.once && attempt < onceAttempts && serverAsksToRetry(a.failure); attempt++ {
		if backoff.Sleep(ctx, informer.Backoff(a.failure, attempt, slowestRetry)) {
			a = c.read(ctx, a, interest, false)
		}
	}
	if ctx.Err() != nil {
		return // the answer's error would be only that
	}
	a.failingSince = began
	if last.failure != nil {
		a.failingSince = last.failingSince
	}
	c.scheduleNext(ctx, a)
	if !last.interest.covers(interest) && c.changes.changedShortlyBefore(began) {
		c.RefreshAfterCRDChange() // that may have been a new kind's CRD, which was of no interest then
	}
	c.latest.Store(a)
	c.mu.Lock()
	defer c.mu.Unlock()
	for v := range c.views {
		v.wake()
	}
}

// serverAsksToRetry reports whether the server itself said that it cannot answer just now.
func serverAsksToRetry(err error) bool {
	if err == nil || !informer.Transient(err) {
		return false
	}
	reason := informer.Reason(err)
	return reason != informer.ReasonUnreachable && reason != informer.ReasonUnauthorized
}

// read asks for the kinds and then for the schemas.
// With reuse, it takes the kinds from the last answer if that has all.
func (c *Cache) read(ctx context.Context, last *answer, interest Interest, reuse bool) *answer {
	a := *last
	a.interest = interest
	if !reuse || !last.complete() {
		served, err := c.client.Discover(ctx)
		a.err = err
		if err != nil {
			a.failure = err
			return &a // what was served before stays in force: its watches tell whether it can be seen
		}
		a.served = served
	}
	resolved := slices.DeleteFunc(slices.Clone(interest.Kinds), func(kind schema.GroupVersionKind) bool {
		_, err := a.served.Resolve(kind)
		return err != nil
	})
	failed := c.schemas.Load(ctx, resolved)
	a.failure, a.schemas = nil, map[schema.GroupVersionKind]loadedSchema{}
	for _, kind := range resolved {
		loaded := loadedSchema{schema: c.schemas.Get(kind), err: failed[kind]}
		switch {
		case errors.Is(loaded.err, informer.ErrNoSchema):
			loaded.missingSince = cmp.Or(last.schemas[kind].missingSince, time.Now())
		case loaded.err != nil:
			loaded.missingSince = last.schemas[kind].missingSince
			if a.failure == nil || loaded.err.Error() < a.failure.Error() { // the same one each time
				a.failure = loaded.err
			}
		}
		a.schemas[kind] = loaded
	}
	return &a
}

// scheduleNext arranges for the refresh that follows this answer.
func (c *Cache) scheduleNext(ctx context.Context, a *answer) {
	groups, unserved, groupDown := map[string]bool{}, false, false
	for _, group := range a.interest.Groups {
		groups[group] = a.served != nil && a.served.Serves(group)
		groupDown = groupDown || a.served != nil &&
			slices.ContainsFunc(a.served.Unavailable(), func(gv schema.GroupVersion) bool { return gv.Group == group })
	}
	for _, gvk := range a.interest.Kinds {
		kind := a.lookup(gvk)
		if errors.Is(kind.Err, informer.ErrPending) {
			c.schedule.after(schemaPoll)
		}
		complete, seen := groups[gvk.Group]
		groups[gvk.Group] = kind.Served && (complete || !seen)
		unserved = unserved || !kind.Served
		// An aggregated API may recover without any event on its APIService.
		groupDown = groupDown || informer.Reason(kind.Err) == informer.ReasonAPIUnavailable
	}
	c.changes.setInterest(groups, a.interest.AllGroups)
	if c.once {
		return
	}
	if c.informers == nil && a.served != nil {
		c.informers = c.changes.watch(ctx, c.client)
	}
	unhealthy := func(i *informer.Informer) bool { return !i.Healthy() }
	watching := c.informers != nil && !slices.ContainsFunc(c.informers, unhealthy)
	if a.failure == nil && !groupDown && (!unserved || watching) {
		c.failures = 0
		return
	}
	c.failures++
	c.schedule.after(informer.Backoff(a.failure, c.failures, slowestRetry))
}
