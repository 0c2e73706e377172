package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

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

// echoes are the delays after a change to a definition at which the catalog is
// read again: discovery and OpenAPI catch up later, and send no event.
var echoes = []time.Duration{100 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second}

// definitions are the resources whose objects, named NAME.GROUP, add and change kinds.
var definitions = []informer.Resource{
	{GroupVersionResource: schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}},
	{GroupVersionResource: schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}},
}

// catalog knows what the server serves, and when to ask again. It polls only
// while something is wrong that no watch would tell the end of.
type catalog struct {
	engine *Engine
	wake   signal

	// The planner's goroutine owns these.
	discovery    *informer.Discovery
	err          error // of the last discovery
	schemas      *informer.Schemas
	schemaErrors map[schema.GroupVersionKind]error
	// lacking is when each kind was first found to have no schema.
	lacking  map[schema.GroupVersionKind]time.Time
	kinds    []schema.GroupVersionKind
	failures int
	watchers []*informer.Informer

	mu sync.Mutex
	// due holds the times at which to read again.
	due []time.Time
	// groups are those of interest, each with whether all that is wanted of it is served.
	groups map[string]bool
	// primed names the watchers that have had their first list.
	primed map[string]bool
	// stirred is when any definition last changed, in a group of interest or not.
	stirred time.Time
}

// entry is what the catalog says of one kind.
type entry struct {
	resource    informer.Resource
	schema      *compare.Schema
	serverMinor int
	// served is set if resource is valid, which it can be beside an error.
	served bool
	err    error
}

func newCatalog(e *Engine, wake signal) *catalog {
	return &catalog{
		engine: e, wake: wake, schemas: e.options.Client.NewSchemas(),
		lacking: map[schema.GroupVersionKind]time.Time{}, primed: map[string]bool{},
	}
}

// doubt has the catalog read again soon. Doubts that come together share one reading.
func (c *catalog) doubt() { c.schedule(echoes[0]) }

// upset is doubt for when a definition may have changed.
func (c *catalog) upset() {
	if !c.engine.options.Once {
		c.schedule(echoes...)
	}
}

// doubtIfBlind is doubt for an identity that may not watch definitions.
func (c *catalog) doubtIfBlind() {
	c.mu.Lock()
	blind := len(c.primed) < len(definitions)
	c.mu.Unlock()
	if blind {
		c.doubt()
	}
}

func (c *catalog) schedule(delays ...time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, delay := range delays {
		at := time.Now().Add(delay)
		if !slices.ContainsFunc(c.due, func(t time.Time) bool { return t.After(at.Add(-delay/2)) && !t.After(at) }) {
			c.due = append(c.due, at)
		}
	}
	c.wake.send()
}

// alarm fires when the next reading is due, if there is one.
func (c *catalog) alarm() <-chan time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.due) == 0 {
		return nil
	}
	return time.After(time.Until(slices.MinFunc(c.due, time.Time.Compare)))
}

// update reads the catalog if that is due, or if there is a new kind. Extra
// groups are those beside the kinds' own in which a change matters.
func (c *catalog) update(ctx context.Context, kinds []schema.GroupVersionKind, extra []string) {
	c.mu.Lock()
	pending := len(c.due)
	c.due = slices.DeleteFunc(c.due, func(t time.Time) bool { return !t.After(time.Now()) })
	due := len(c.due) < pending
	c.mu.Unlock()
	novel := slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool { return !slices.Contains(c.kinds, kind) })
	c.kinds = kinds
	if unread := c.discovery == nil && c.err == nil; !due && !novel && !unread {
		return
	}

	began := time.Now()
	trouble := c.read(ctx)
	for attempt := 1; c.engine.options.Once && attempt < onceAttempts && passing(trouble); attempt++ {
		select {
		case <-time.After(informer.Backoff(trouble, attempt, slowestRetry)):
			trouble = c.read(ctx)
		case <-ctx.Done():
			return
		}
	}
	c.plan(ctx, trouble, extra)

	c.mu.Lock()
	stirred := c.stirred
	c.mu.Unlock()
	if novel && began.Sub(stirred) < slices.Max(echoes) {
		c.upset() // that may have been the new kind's definition, passed over as of no interest
	}
}

// passing reports whether the server itself said that it cannot answer just now.
func passing(err error) bool {
	if err == nil || !informer.Transient(err) {
		return false
	}
	reason := informer.Reason(err)
	return reason != informer.ReasonUnreachable && reason != informer.ReasonUnauthorized
}

// read returns an error that only asking again can clear.
func (c *catalog) read(ctx context.Context) error {
	discovery, err := c.engine.options.Client.Discover(ctx)
	if c.err = err; err != nil {
		return err // what was served before stays in force: its watches tell whether it can be seen
	}
	c.discovery = discovery
	served := slices.DeleteFunc(slices.Clone(c.kinds), func(kind schema.GroupVersionKind) bool {
		_, err := discovery.Resolve(kind)
		return err != nil
	})
	c.schemaErrors = c.schemas.Load(ctx, served)
	maps.DeleteFunc(c.lacking, func(kind schema.GroupVersionKind, _ time.Time) bool { return c.schemaErrors[kind] == nil })
	for kind, failure := range c.schemaErrors {
		if !errors.Is(failure, informer.ErrNoSchema) {
			err = failure
		} else if c.lacking[kind].IsZero() {
			c.lacking[kind] = time.Now()
		}
	}
	return err
}

// plan arranges for the next reading.
func (c *catalog) plan(ctx context.Context, trouble error, extra []string) {
	groups, unserved := map[string]bool{}, false
	for _, group := range extra {
		groups[group] = c.discovery != nil && c.discovery.Serves(group)
	}
	for _, kind := range c.kinds {
		entry := c.lookup(kind)
		if errors.Is(entry.err, informer.ErrPending) {
			c.schedule(schemaPoll)
		}
		complete, seen := groups[kind.Group]
		groups[kind.Group] = entry.served && (complete || !seen)
		unserved = unserved || !entry.served
	}
	c.mu.Lock()
	c.groups = groups
	c.mu.Unlock()
	if c.engine.options.Once {
		return
	}
	if c.watchers == nil && c.discovery != nil {
		c.watchDefinitions(ctx)
	}
	watched := c.watchers != nil && !slices.ContainsFunc(c.watchers, func(w *informer.Informer) bool { return !w.Healthy() })
	if trouble == nil && (!unserved || watched) {
		c.failures = 0
		return
	}
	c.failures++
	c.schedule(informer.Backoff(trouble, c.failures, slowestRetry))
}

func (c *catalog) watchDefinitions(ctx context.Context) {
	for _, resource := range definitions {
		watcher := c.engine.start(ctx, resource, informer.Options{
			MetadataOnly: true, Optional: true,
			Handler: func(event informer.Event) { c.redefined(resource.Resource, event) },
		})
		watcher.Want(informer.Selection{"": nil})
		c.watchers = append(c.watchers, watcher)
	}
}

func (c *catalog) redefined(watcher string, event informer.Event) {
	_, group, _ := strings.Cut(event.Name, ".")
	c.mu.Lock()
	complete, relevant := c.groups[group]
	primed := c.primed[watcher]
	if event.Name == "" && event.Err == nil {
		c.primed[watcher] = true
	}
	if event.Name != "" && primed {
		c.stirred = time.Now()
	}
	c.mu.Unlock()
	switch {
	case event.Name == "" && primed:
		c.doubt() // with this watch down polling may have to start, and with it back, to catch up
	case event.Name != "" && relevant && (primed || !complete):
		c.upset()
	}
}

func (c *catalog) lookup(kind schema.GroupVersionKind) entry {
	if c.discovery == nil {
		return entry{err: c.err}
	}
	resource, err := c.discovery.Resolve(kind)
	if err != nil {
		if c.err != nil {
			err = c.err // it may be served by now
		}
		return entry{err: err}
	}
	e := entry{resource: resource, served: true, schema: c.schemas.Get(kind), serverMinor: c.discovery.Minor}
	switch failure := c.schemaErrors[kind]; {
	case e.schema != nil:
	case failure == nil:
		e.err = c.err // declared during an outage
	case !errors.Is(failure, informer.ErrNoSchema):
		e.err = failure
	case time.Since(c.lacking[kind]) < schemaLag:
		e.err = informer.ErrPending
	}
	return e
}

// preferred finds a kind that driftd reads for its own ends, in any version.
func (c *catalog) preferred(kind schema.GroupKind) (informer.Resource, error) {
	if c.discovery == nil {
		return informer.Resource{}, c.err
	}
	return c.discovery.Preferred(kind)
}

func (c *catalog) stop() {
	for _, watcher := range c.watchers {
		watcher.Stop()
	}
}
