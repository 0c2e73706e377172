// Package discovery knows which kinds the API server serves, and their schemas.
// It reads them again when a CRD or an APIService changes, and polls only after
// a failure whose recovery would produce no watch event.
package discovery

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
)

const (
	// schemaLag is how long a new kind may go without a schema before it is judged without one.
	schemaLag    = 10 * time.Second
	schemaPoll   = 250 * time.Millisecond
	slowestRetry = 10 * time.Second
	onceAttempts = 4
)

// Cache holds the last answer of discovery. One goroutine owns it, and calls
// Update whenever it is woken or Due fires. Only the Refresh methods are safe for other goroutines.
type Cache struct {
	client   *informer.Client
	once     bool
	schedule *schedule
	changes  *changeTracker

	served       *informer.Discovery
	err          error // of the last discovery
	schemas      *informer.Schemas
	schemaErrors map[schema.GroupVersionKind]error
	// schemaMissingSince is when each kind was first found to have no schema.
	schemaMissingSince map[schema.GroupVersionKind]time.Time
	kinds              []schema.GroupVersionKind
	failures           int
	informers          []*informer.Informer
	// refreshErr is that of the last refresh, and failingSince is when the first of the refreshes that failed in a row began.
	refreshErr   error
	failingSince time.Time
}

// Interest says what the owner of a Cache needs to know.
type Interest struct {
	// Kinds are resolved, and their schemas loaded.
	Kinds []schema.GroupVersionKind
	// Groups are those beside the kinds' own in which a change matters.
	Groups []string
	// AllGroups makes every change matter.
	AllGroups bool
}

// Kind is what is known of one kind.
type Kind struct {
	Resource informer.Resource
	// Schema is nil if the server publishes none.
	Schema      *compare.Schema
	ServerMinor int
	// Served is set if Resource is valid, which it can be beside an error.
	Served bool
	// Err says why the kind's objects cannot be judged. It may be informer.ErrPending.
	Err error
}

// New returns an empty Cache. It calls wake, which must not block, when Due has changed.
func New(client *informer.Client, wake func()) *Cache {
	c := &Cache{
		client: client, once: client.Timing().Once, schedule: &schedule{wake: wake},
		schemas: client.NewSchemas(), schemaMissingSince: map[schema.GroupVersionKind]time.Time{},
	}
	c.changes = newChangeTracker(c.schedule)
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

// Due fires when the next refresh is due. It is nil if none is scheduled.
func (c *Cache) Due() <-chan time.Time { return c.schedule.timer() }

// Update refreshes the cache if that is due, or if there is a new kind.
func (c *Cache) Update(ctx context.Context, interest Interest) {
	due := c.schedule.takeDue()
	hasNewKind := !sets.New(c.kinds...).HasAll(interest.Kinds...)
	c.kinds = interest.Kinds
	if neverRead := c.served == nil && c.err == nil; !due && !hasNewKind && !neverRead {
		return
	}

	began := time.Now()
	err := c.refresh(ctx)
	for attempt := 1; c.once && attempt < onceAttempts && serverAsksToRetry(err); attempt++ {
		if !backoff.Sleep(ctx, informer.Backoff(err, attempt, slowestRetry)) {
			return
		}
		err = c.refresh(ctx)
	}
	if c.refreshErr == nil {
		c.failingSince = began
	}
	c.refreshErr = err
	c.scheduleNext(ctx, err, interest)
	if hasNewKind && c.changes.changedShortlyBefore(began) {
		c.RefreshAfterCRDChange() // that may have been the new kind's CRD, which was of no interest then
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

// refresh reads discovery and the schemas. It returns an error if a retry is needed.
func (c *Cache) refresh(ctx context.Context) error {
	served, err := c.client.Discover(ctx)
	c.err = err
	if err != nil {
		return err // what was served before stays in force: its watches tell whether it can be seen
	}
	c.served = served
	resolved := slices.DeleteFunc(slices.Clone(c.kinds), func(kind schema.GroupVersionKind) bool {
		_, err := served.Resolve(kind)
		return err != nil
	})
	c.schemaErrors = c.schemas.Load(ctx, resolved)
	maps.DeleteFunc(c.schemaMissingSince, func(kind schema.GroupVersionKind, _ time.Time) bool {
		return c.schemaErrors[kind] == nil
	})
	for kind, failure := range c.schemaErrors {
		if !errors.Is(failure, informer.ErrNoSchema) {
			if err == nil || failure.Error() < err.Error() { // the same one each time
				err = failure
			}
		} else if c.schemaMissingSince[kind].IsZero() {
			c.schemaMissingSince[kind] = time.Now()
		}
	}
	return err
}

// scheduleNext arranges for the next refresh, given how the last one ended.
func (c *Cache) scheduleNext(ctx context.Context, err error, interest Interest) {
	groups, unserved, groupDown := map[string]bool{}, false, false
	for _, group := range interest.Groups {
		groups[group] = c.served != nil && c.served.Serves(group)
		groupDown = groupDown || c.served != nil &&
			slices.ContainsFunc(c.served.Unavailable(), func(gv schema.GroupVersion) bool { return gv.Group == group })
	}
	for _, gvk := range c.kinds {
		kind := c.Lookup(gvk)
		if errors.Is(kind.Err, informer.ErrPending) {
			c.schedule.after(schemaPoll)
		}
		complete, seen := groups[gvk.Group]
		groups[gvk.Group] = kind.Served && (complete || !seen)
		unserved = unserved || !kind.Served
		// An aggregated API may recover without any event on its APIService.
		groupDown = groupDown || informer.Reason(kind.Err) == informer.ReasonAPIUnavailable
	}
	c.changes.setInterest(groups, interest.AllGroups)
	if c.once {
		return
	}
	if c.informers == nil && c.served != nil {
		c.informers = c.changes.watch(ctx, c.client)
	}
	watching := c.informers != nil && !slices.ContainsFunc(c.informers, func(i *informer.Informer) bool { return !i.Healthy() })
	if err == nil && !groupDown && (!unserved || watching) {
		c.failures = 0
		return
	}
	c.failures++
	c.schedule.after(informer.Backoff(err, c.failures, slowestRetry))
}

// Lookup returns one of the kinds that Update was given.
func (c *Cache) Lookup(gvk schema.GroupVersionKind) Kind {
	if c.served == nil {
		return Kind{Err: c.err}
	}
	resource, err := c.served.Resolve(gvk)
	if err != nil {
		if c.err != nil {
			err = c.err // it may be served by now
		}
		return Kind{Err: err}
	}
	kind := Kind{Resource: resource, Served: true, Schema: c.schemas.Get(gvk), ServerMinor: c.served.Minor}
	switch failure := c.schemaErrors[gvk]; {
	case kind.Schema != nil:
	case failure == nil:
		kind.Err = c.err // declared during an outage
	case !errors.Is(failure, informer.ErrNoSchema):
		kind.Err = failure
	case time.Since(c.schemaMissingSince[gvk]) < schemaLag:
		kind.Err = informer.ErrPending
	}
	return kind
}

// Preferred finds a kind in any version. Only an error with the reason
// informer.ReasonUnknownKind means that the server does not have it.
func (c *Cache) Preferred(kind schema.GroupKind) (informer.Resource, error) {
	if c.served == nil {
		return informer.Resource{}, c.err
	}
	resource, err := c.served.Preferred(kind)
	if err != nil && c.err != nil {
		err = c.err // it may be served by now
	}
	return resource, err
}

// Served returns the last successful discovery, which is nil if there has been none, and the error of the latest.
func (c *Cache) Served() (*informer.Discovery, error) { return c.served, c.err }

// Outdated returns why an older answer is still in force, once refreshes have failed for longer than a watch's grace.
func (c *Cache) Outdated() error {
	if c.served == nil || time.Since(c.failingSince) < c.client.Timing().Grace {
		return nil
	}
	return c.refreshErr
}

// Stop ends the watches.
func (c *Cache) Stop() {
	for _, i := range c.informers {
		i.Stop()
	}
}
