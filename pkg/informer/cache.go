package informer

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/object"
)

// namespaceCache is what is selected in one namespace, and what the handler has
// been told of it. It outlives the sessions that fill it. Informer.mu guards it.
type namespaceCache struct {
	informer  *Informer
	namespace string
	watcher   *watcher
	entries   map[string]*entry
	// listers are those of the last session to list the namespace, with Options.Typed.
	listers Listers

	// allNames is set if every object is selected, as it has been since selectedEpoch.
	allNames      bool
	selectedEpoch uint32
	// listed is set once a list has covered the namespace.
	listed bool
	// err is nil while the entries can be trusted.
	err error
	// awaited is set if a caller of Connected is waiting for a health event.
	awaited bool
}

// entry is one selected object.
type entry struct {
	live          *object.Live
	selectedEpoch uint32
	// known is set once the server has said whether the object exists.
	known bool
	// delivered is set once the handler has been given live.
	delivered bool
	// fetched is set if live came from a GET, which can be ahead of the watch.
	fetched bool
}

func newNamespaceCache(i *Informer, namespace string) *namespaceCache {
	return &namespaceCache{informer: i, namespace: namespace, entries: map[string]*entry{}, err: ErrPending}
}

// key returns an object's key in entries.
func (c *namespaceCache) key(namespace, name string) string {
	if c.namespace == AllNamespaces {
		return namespace + "/" + name
	}
	return name
}

// split undoes key.
func (c *namespaceCache) split(key string) (namespace, name string) {
	if c.namespace == AllNamespaces {
		namespace, name, _ = strings.Cut(key, "/")
		return namespace, name
	}
	return c.namespace, key
}

func (c *namespaceCache) selectNames(names []string) {
	if all := names == nil; all != c.allNames {
		c.allNames, c.selectedEpoch, c.listed = all, c.informer.epoch, false
	}
	if c.allNames {
		return
	}
	c.retain(names)
	for _, name := range names {
		if c.entries[name] != nil {
			continue
		}
		c.entries[name] = &entry{selectedEpoch: c.informer.epoch}
		if c.failed() {
			c.emit(Event{Namespace: c.namespace, Name: name, Err: c.err})
		}
	}
}

// retain forgets all other objects.
func (c *namespaceCache) retain(names []string) {
	if len(c.entries) == 0 {
		return
	}
	kept := sets.New(names...)
	for key := range c.entries {
		if !kept.Has(key) {
			delete(c.entries, key)
			c.watcher.evict(c.split(key))
		}
	}
}

func (c *namespaceCache) failed() bool { return c.err != nil && !errors.Is(c.err, ErrPending) }

func (c *namespaceCache) emit(event Event) {
	if event.Err == nil {
		event.Listers = c.listers
	}
	c.informer.options.Handler(event)
}

func (c *namespaceCache) emitHealth() { c.emit(Event{Namespace: c.namespace, Err: c.err}) }

// entryFor returns an object's entry, which it adds if every name is selected. Otherwise it may return nil.
func (c *namespaceCache) entryFor(key string) *entry {
	if c.entries[key] == nil && c.allNames {
		c.entries[key] = &entry{}
	}
	return c.entries[key]
}

// observe takes a version from the watch.
func (c *namespaceCache) observe(version *object.Live, deleted bool) {
	key := c.key(version.Namespace, version.Name)
	if c.allNames && !c.listed || deleted && c.entries[key] == nil {
		return
	}
	e := c.entryFor(key)
	if e == nil {
		return
	}
	if e.fetched && e.live != nil {
		if order, err := resourceversion.CompareResourceVersion(version.ResourceVersion,
			e.live.ResourceVersion); err == nil && order <= 0 {
			return
		}
	}
	if deleted {
		version = nil
	}
	gap := !e.known
	e.set(version)
	c.deliver(key, e, gap)
}

func (e *entry) set(live *object.Live) {
	same := e.live == live ||
		e.live != nil && live != nil && e.live.ResourceVersion == live.ResourceVersion && e.live.SameContent(live)
	e.delivered = e.delivered && same
	e.live, e.known, e.fetched = live, true, false
}

func (c *namespaceCache) deliver(key string, e *entry, gap bool) {
	if !e.delivered {
		e.delivered = true
		namespace, name := c.split(key)
		c.emit(Event{Namespace: namespace, Name: name, Live: e.live, Gap: gap})
	}
	if c.allNames && e.live == nil {
		delete(c.entries, key)
	}
}

// sync brings the entries up to the store of a session that has just listed.
// A name that was selected before the list began, and is not in it, is absent.
func (c *namespaceCache) sync(s *session) {
	if c.allNames && c.selectedEpoch > s.listEpoch {
		return
	}
	c.listers = s.listers
	for key, e := range c.entries {
		if live := s.stored(c.split(key)); live != nil || e.selectedEpoch < s.listEpoch {
			e.set(live)
		}
		if e.known {
			c.deliver(key, e, true)
		}
	}
	c.markListed()
}

func (c *namespaceCache) markListed() {
	if c.err != nil || !c.listed || c.awaited || c.informer.options.Filter != nil {
		c.err, c.listed, c.awaited = nil, true, false
		c.emitHealth()
	}
}

// fail tells the handler that nothing here can be seen, unless it has been told so for the same reason.
func (c *namespaceCache) fail(err error) {
	if c.failed() && Reason(c.err) == Reason(err) {
		return
	}
	c.err = err
	if !c.allNames {
		for name, e := range c.entries {
			e.delivered = false
			c.emit(Event{Namespace: c.namespace, Name: name, Err: err})
		}
	}
	c.emitHealth()
}
