package informer

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

const (
	// Past this many namespaces, one watch of the whole cluster is cheaper than one for each.
	fewNamespaces = 3
	// Without cluster-wide access there may be hundreds of lists to make.
	concurrentLists = 4
)

// Informer follows the selected objects of one resource. All others are dropped
// as they are read, so its memory does not depend on them.
//
// It has a namespaceCache for each selected namespace. A watcher keeps one or
// all of those filled, by running one session of a shared informer after another.
type Informer struct {
	client   *Client
	resource Resource
	options  Options

	ctx       context.Context // parent of the watchers, which come and go with Want
	cancel    context.CancelFunc
	running   sync.WaitGroup
	listSlots chan struct{}

	mu       sync.Mutex
	caches   map[string]*namespaceCache
	watchers map[string]*watcher // by namespace, or one under "" for the whole cluster
	// namespacedOnly is set once the identity was refused a cluster-wide list.
	namespacedOnly bool
	// hadClusterAccess is set if such a list had worked before that.
	hadClusterAccess bool
	// epoch increases on each Want and each list, to tell whether a name was selected before a list began.
	epoch uint32
	// retryForbidden is closed once a 403 is worth retrying.
	retryForbidden chan struct{}
}

// Start returns an Informer that selects nothing yet. It runs until ctx ends or Stop is called.
func (c *Client) Start(ctx context.Context, resource Resource, options Options) *Informer {
	if options.Handler == nil {
		options.Handler = func(Event) {}
	}
	if options.OnKindChange == nil {
		options.OnKindChange = func() {}
	}
	i := &Informer{
		client: c, resource: resource, options: options,
		listSlots:      make(chan struct{}, concurrentLists),
		caches:         map[string]*namespaceCache{},
		watchers:       map[string]*watcher{},
		retryForbidden: make(chan struct{}),
	}
	i.ctx, i.cancel = context.WithCancel(ctx)
	if !options.Optional {
		i.RetryForbidden()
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
	i.epoch++
	for namespace, c := range i.caches {
		if _, selected := selection[namespace]; !selected {
			c.retain([]string{})
			delete(i.caches, namespace)
		}
	}
	for namespace, names := range selection {
		if i.caches[namespace] == nil {
			i.caches[namespace] = newNamespaceCache(i, namespace)
		}
		i.caches[namespace].selectNames(names)
	}
	i.arrangeWatchers()
}

// cacheFor returns the cache that the objects of a namespace go into, or nil. It is called with mu held.
func (i *Informer) cacheFor(namespace string) *namespaceCache {
	return cmp.Or(i.caches[namespace], i.caches[AllNamespaces])
}

// arrangeWatchers starts and stops watchers so that each cache is filled by one.
func (i *Informer) arrangeWatchers() {
	if i.ctx.Err() != nil {
		return
	}
	needed := i.namespacesToWatch()
	for namespace, w := range i.watchers {
		if !needed.Has(namespace) {
			w.stop()
			delete(i.watchers, namespace)
		}
	}
	for namespace := range needed {
		if i.watchers[namespace] == nil {
			i.watchers[namespace] = startWatcher(i, namespace)
		}
		i.watchers[namespace].adoptCaches()
	}
}

// namespacesToWatch returns the selected namespaces, or only "" if one watch of the whole cluster is to serve them.
func (i *Informer) namespacesToWatch() sets.Set[string] {
	switch {
	case i.caches[AllNamespaces] != nil:
		return sets.New("")
	case i.namespacedOnly, len(i.caches) == 0:
		return sets.KeySet(i.caches)
	case len(i.caches) > fewNamespaces, i.watchers[""] != nil: // going back to namespaces would cost a list of each
		return sets.New("")
	}
	return sets.KeySet(i.caches)
}

// Relist reads the objects afresh, for when they may have changed without an
// event, as they do when their schema gains a default.
func (i *Informer) Relist() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, w := range i.watchers {
		if w.session != nil {
			w.session.end(errRelist)
		}
	}
}

// RetryForbidden makes an optional Informer keep asking after a 403.
func (i *Informer) RetryForbidden() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !wake.IsClosed(i.retryForbidden) {
		close(i.retryForbidden)
	}
}

// Get returns a selected object, or nil if it is absent. The error is
// ErrPending, or the reason why the object cannot be seen.
func (i *Informer) Get(namespace, name string) (*object.Live, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	c := i.cacheFor(namespace)
	if c == nil {
		return nil, ErrPending
	}
	if c.err != nil {
		return nil, c.err
	}
	if e := c.entries[c.key(namespace, name)]; e != nil && e.known {
		return e.live, nil
	}
	if c.allNames && c.listed {
		return nil, nil
	}
	return nil, ErrPending
}

// List returns the selected objects that are present in a namespace, by name. Its errors are Get's.
func (i *Informer) List(namespace string) ([]*object.Live, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	c, err := i.listedCache(namespace)
	if err != nil {
		return nil, err
	}
	var objects []*object.Live
	for _, e := range c.entries {
		if e.live != nil {
			objects = append(objects, e.live)
		}
	}
	slices.SortFunc(objects, func(a, b *object.Live) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return objects, nil
}

// Listers returns the typed listers that have a namespace's objects, for
// an Informer with Options.Typed. Its errors are Get's. Ask again for each read:
// they are replaced with each list, and do not know when they are stale.
func (i *Informer) Listers(namespace string) (Listers, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	c, err := i.listedCache(namespace)
	if err != nil {
		return nil, err
	}
	return c.listers, nil
}

func (i *Informer) listedCache(namespace string) (*namespaceCache, error) {
	switch c := i.caches[namespace]; {
	case c != nil && c.err != nil:
		return nil, c.err
	case c == nil || !c.listed:
		return nil, ErrPending
	default:
		return c, nil
	}
}

// Connected reports whether the namespace's watch is open at this moment. It is
// false during the grace for a reconnect, which Get hides. After a false
// answer, a health event tells when the watch is back.
func (i *Informer) Connected(namespace string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	c := i.cacheFor(namespace)
	if c == nil {
		return false
	}
	connected := c.err == nil && c.watcher != nil && c.watcher.isConnected()
	c.awaited = c.awaited || !connected
	return connected
}

// Healthy reports whether every selected namespace can be seen.
func (i *Informer) Healthy() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, c := range i.caches {
		if c.err != nil {
			return false
		}
	}
	return true
}

// Polled reports whether any of the objects are listed at intervals, because they cannot be watched.
func (i *Informer) Polled() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, w := range i.watchers {
		if w.polled {
			return true
		}
	}
	return false
}
