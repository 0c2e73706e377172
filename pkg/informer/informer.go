package informer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/pkg/object"
)

const (
	// DefaultRenewal is the longest that one watch request lasts.
	DefaultRenewal = time.Minute
	// DefaultGrace is how long a watch may be down before that is reported.
	DefaultGrace = 5 * time.Second

	// Past this many namespaces, one watch of the whole cluster is cheaper than one for each.
	fewNamespaces = 3
	// Without cluster-wide access there may be hundreds of lists to make.
	concurrentLists = 4
)

// Options adjusts an Informer.
type Options struct {
	LabelSelector, FieldSelector string
	// MetadataOnly leaves out all but the objects' metadata.
	MetadataOnly bool
	// Once lists without watching, and gives up on an error that lasts.
	Once bool
	// Optional stops asking after a 403 for what it has never been let read, until Insist is called.
	Optional bool
	// Renewal and Grace default to DefaultRenewal and DefaultGrace. A watch that
	// outlives Renewal by Grace has hung.
	Renewal, Grace time.Duration

	// Handler receives events in order. It must not block or call the Informer.
	Handler func(Event)
	// Upset is called when the resource may have been redefined: it has vanished,
	// or is back after a failure. It must not block or call the Informer.
	Upset func()
}

// Event is news of one wanted object or, if Name is empty, of a namespace's health.
type Event struct {
	Namespace, Name string
	// Live is nil if the object is absent, or if Err says why it cannot be seen.
	Live *object.Live
	Err  error
	// Gap is set if there may have been writes since the last event that were not seen one by one.
	Gap bool
}

// Selection maps namespaces to the names wanted in each. Nil names mean every
// object there. Cluster-scoped objects are in the namespace "".
type Selection map[string][]string

// Informer follows the wanted objects of one resource. All others are dropped
// as they are read, so its memory does not depend on them.
type Informer struct {
	client   *Client
	resource Resource
	options  Options

	ctx     context.Context // parent of the scopes, which come and go with Want
	cancel  context.CancelFunc
	running sync.WaitGroup
	lists   chan struct{}

	mu     sync.Mutex
	spaces map[string]*space
	scopes map[string]*scope // by namespace, or one under "" for the whole cluster
	// confined is set once the identity was refused a cluster-wide list, and wasWide if one had worked.
	confined, wasWide bool
	// clock orders wishes and lists, to tell which wishes a list took into account.
	clock    uint32
	insisted chan struct{}
}

// Start returns an Informer that wants nothing yet. It runs until ctx ends or Stop is called.
func (c *Client) Start(ctx context.Context, resource Resource, options Options) *Informer {
	options.Renewal = cmp.Or(options.Renewal, DefaultRenewal)
	options.Grace = cmp.Or(options.Grace, DefaultGrace)
	if options.Handler == nil {
		options.Handler = func(Event) {}
	}
	if options.Upset == nil {
		options.Upset = func() {}
	}
	i := &Informer{
		client: c, resource: resource, options: options,
		lists:    make(chan struct{}, concurrentLists),
		spaces:   map[string]*space{},
		scopes:   map[string]*scope{},
		insisted: make(chan struct{}),
	}
	i.ctx, i.cancel = context.WithCancel(ctx)
	if !options.Optional {
		i.Insist()
	}
	return i
}

// Stop ends the watches. No event follows its return.
func (i *Informer) Stop() {
	i.mu.Lock()
	i.cancel()
	i.mu.Unlock()
	i.running.Wait()
}

// Want replaces the selection. An event follows for each newly named object, present or not.
func (i *Informer) Want(selection Selection) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.clock++
	for namespace, space := range i.spaces {
		if _, wanted := selection[namespace]; !wanted {
			space.keep([]string{})
			delete(i.spaces, namespace)
		}
	}
	for namespace, names := range selection {
		if i.spaces[namespace] == nil {
			i.spaces[namespace] = newSpace(i, namespace)
		}
		i.spaces[namespace].want(names)
	}
	i.arrangeScopes()
}

// arrangeScopes starts and stops scopes so that each space is covered by one.
func (i *Informer) arrangeScopes() {
	if i.ctx.Err() != nil {
		return
	}
	needed := map[string]bool{}
	if !i.confined && len(i.spaces) > 0 && (len(i.spaces) > fewNamespaces || i.scopes[""] != nil) {
		needed[""] = true
	} else {
		for namespace := range i.spaces {
			needed[namespace] = true
		}
	}
	for namespace, scope := range i.scopes {
		if !needed[namespace] {
			scope.stop()
			delete(i.scopes, namespace)
		}
	}
	for namespace := range needed {
		if i.scopes[namespace] == nil {
			i.scopes[namespace] = startScope(i, namespace)
		}
		i.scopes[namespace].adopt()
	}
}

// Relist reads the objects afresh, for when they may have changed without an
// event, as they do when their schema gains a default.
func (i *Informer) Relist() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, scope := range i.scopes {
		if scope.run != nil {
			scope.run.end(errRelist)
		}
	}
}

// Insist makes an optional Informer keep asking after a 403.
func (i *Informer) Insist() {
	i.mu.Lock()
	defer i.mu.Unlock()
	select {
	case <-i.insisted:
	default:
		close(i.insisted)
	}
}

// Get returns a wanted object, or nil if it is absent. The error is ErrPending,
// or the reason why the object cannot be seen.
func (i *Informer) Get(namespace, name string) (*object.Live, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	space := i.spaces[namespace]
	if space == nil {
		return nil, ErrPending
	}
	if space.err != nil {
		return nil, space.err
	}
	if slot := space.slots[name]; slot != nil && slot.known {
		return slot.live, nil
	}
	if space.whole && space.listed {
		return nil, nil
	}
	return nil, ErrPending
}

// List returns the wanted objects that are present in a namespace, by name. Its errors are Get's.
func (i *Informer) List(namespace string) ([]*object.Live, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	space := i.spaces[namespace]
	switch {
	case space != nil && space.err != nil:
		return nil, space.err
	case space == nil || !space.listed:
		return nil, ErrPending
	}
	var objects []*object.Live
	for _, slot := range space.slots {
		if slot.live != nil {
			objects = append(objects, slot.live)
		}
	}
	slices.SortFunc(objects, func(a, b *object.Live) int { return cmp.Compare(a.Name, b.Name) })
	return objects, nil
}

// Current reports whether the namespace's watch is open at this moment. It is
// false during the grace for a reconnect, which Get hides. After a false
// answer, a health event tells when the watch is back.
func (i *Informer) Current(namespace string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	space := i.spaces[namespace]
	if space == nil {
		return false
	}
	current := space.err == nil && space.scope != nil && space.scope.current()
	space.awaited = space.awaited || !current
	return current
}

// Healthy reports whether every wanted namespace can be seen.
func (i *Informer) Healthy() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, space := range i.spaces {
		if space.err != nil {
			return false
		}
	}
	return true
}
