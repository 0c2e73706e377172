package informer

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

// session is the life of one shared informer: a list, and the watches that
// continue it. Any failure but a brief one of the watch ends it, so that the watcher sees each one and sets
// the pace of retries; left alone, an informer retries in silence, up to a minute apart.
type session struct {
	informer *Informer
	watcher  *watcher
	ctx      context.Context
	end      context.CancelCauseFunc
	// listEpoch is when the list began. Names selected after it may be missing from the list, and need a GET.
	listEpoch uint32
	store     cache.Store
	// listers is nil without Options.Typed.
	listers Listers
	// opened is closed once the first watch is open, and synced once the list has been delivered.
	opened, synced chan struct{}

	listed bool // only the informer's reflector touches this
	inSync bool // guarded by Informer.mu
}

// runSession returns what ended the session.
func (w *watcher) runSession() error {
	s := &session{informer: w.informer, watcher: w, opened: make(chan struct{}), synced: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(logr.NewContext(w.ctx, logr.Discard()))
	defer s.end(nil)

	shared := s.newSharedInformer()
	s.store = shared.GetStore()
	w.locked(func() {
		w.informer.epoch++
		w.session, s.listEpoch = s, w.informer.epoch
	})
	s.run(shared)
	w.locked(func() { w.session = nil })
	return context.Cause(s.ctx)
}

// run returns once the session has ended and the informer has stopped.
func (s *session) run(shared cache.SharedIndexInformer) {
	handler, err := shared.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { s.observe(obj, false) },
		UpdateFunc: func(_, obj any) { s.observe(obj, false) },
		DeleteFunc: func(obj any) { s.observe(obj, true) },
	})
	if err != nil {
		s.end(err)
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { shared.RunWithContext(s.ctx) })
	if s.await(handler.HasSyncedChecker().Done()) && s.await(s.opened) {
		s.locked(s.sync)
		close(s.synced)
		s.fetchNew()
		for s.await(s.watcher.selectionChanged) {
			s.fetchNew()
		}
	}
}

// newSharedInformer gives the informer the session's own List and Watch, in which every failure is seen.
func (s *session) newSharedInformer() cache.SharedIndexInformer {
	listWatch := cache.ToListWatcherWithWatchListSemantics(
		&cache.ListWatch{ListWithContextFunc: s.list, WatchFuncWithContext: s.watch}, s)
	typed := s.informer.options.Typed
	if typed == nil {
		return cache.NewSharedIndexInformer(listWatch, &item{}, 0, nil)
	}
	shared, listers := typed.newInformer(listWatch)
	s.listers = listers
	return shared
}

// IsWatchListSemanticsUnSupported makes the informer list rather than ask for a
// stream of initial events. Pages cost the server a fraction of the CPU, are
// trimmed just as well as they are read, and work on every etcd.
func (*session) IsWatchListSemanticsUnSupported() bool { return true }

func (s *session) await(signal <-chan struct{}) bool {
	wake.Wait(s.ctx, signal)
	return s.ctx.Err() == nil
}

// locked calls f under the lock, unless the session has ended.
func (s *session) locked(f func()) {
	s.watcher.locked(func() {
		if s.ctx.Err() == nil {
			f()
		}
	})
}

// stored returns the store's version of an object, or nil.
func (s *session) stored(namespace, name string) *object.Live {
	obj, _, _ := s.store.GetByKey(cache.NewObjectName(namespace, name).String()) // an in-memory store cannot fail
	return liveOf(obj)
}

func (s *session) evict(namespace, name string) {
	if obj, found, _ := s.store.GetByKey(cache.NewObjectName(namespace, name).String()); found {
		_ = s.store.Delete(obj)
	}
}

// observe passes a watch event on. The objects of the list are left to sync.
func (s *session) observe(obj any, deleted bool) {
	s.locked(func() {
		if !s.inSync {
			return
		}
		// A session lists once, so the informer never has to make up a tombstone.
		if version := liveOf(obj); version != nil {
			if c := s.informer.cacheFor(version.Namespace); c != nil {
				c.observe(version, deleted)
			}
		}
	})
}

// sync delivers the list. The watch holds its events back until then, so the store is exactly the list.
func (s *session) sync() {
	w := s.watcher
	s.inSync, w.connected, w.reportedErr = true, true, nil
	w.stopGraceTimer()
	for _, obj := range s.store.List() {
		live := liveOf(obj)
		if c := s.informer.cacheFor(live.Namespace); c != nil && c.allNames {
			c.entryFor(c.key(live.Namespace, live.Name))
		}
	}
	for c := range w.caches() {
		c.sync(s)
	}
	w.listed()
}

// selected reports whether an object is to be read, and returns the version that the handler has.
func (s *session) selected(header object.Header) (selected bool, known *object.Live) {
	s.locked(func() {
		if c := s.informer.cacheFor(header.Namespace); c != nil {
			e := c.entries[c.key(header.Namespace, header.Name)]
			selected = c.allNames || e != nil
			if e != nil {
				known = e.live
			}
		}
	})
	return selected, known
}

// read decodes an object for the store. It returns nil for one that is not
// selected, and reports whether the filter has dropped it.
func (s *session) read(data []byte, how Arrival) (header object.Header, obj runtime.Object, dropped bool, err error) {
	if header, err = object.ParseHeader(data); err != nil {
		return header, nil, false, err
	}
	selected, known := s.selected(header)
	options := &s.informer.options
	switch {
	case !selected:
		return header, nil, false, nil
	case options.Typed != nil:
		obj, err = options.Typed.decode(data)
		return header, obj, false, err
	}
	live, err := object.ParseLive(data)
	if err != nil {
		return header, nil, false, err
	}
	if options.Filter != nil {
		live = options.Filter.Keep(live, how)
		if live == nil {
			return header, nil, true, nil
		}
	}
	if known != nil && known.ResourceVersion == live.ResourceVersion && known.SameContent(live) {
		live = known // so that a second list does not double the memory
	}
	return header, (*item)(live), false, nil
}
