package informer

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/cache"

	"github.com/driftd/driftd/pkg/object"
)

// A few new objects are fetched singly. More than this, and than 1% of those known, are worth a list.
const fewFetches = 32

// run is the life of one shared informer: a list, and the watches that continue
// it. Any failure ends it, so that the scope sees each one and sets the pace of
// retries; left alone, an informer retries in silence, up to a minute apart.
type run struct {
	*scope
	ctx context.Context
	end context.CancelCauseFunc
	// began is the time on the clock from which wishes are not in the list.
	began uint32
	store cache.Store
	// opened is closed once the first watch is open.
	opened chan struct{}

	listed bool // only the informer's reflector touches this
	inSync bool // guarded by Informer.mu
}

// attempt makes one run and returns what ended it.
func (s *scope) attempt() error {
	r := &run{scope: s, opened: make(chan struct{})}
	r.ctx, r.end = context.WithCancelCause(logr.NewContext(s.ctx, logr.Discard()))
	defer r.end(nil)

	shared := cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(
		&cache.ListWatch{ListWithContextFunc: r.list, WatchFuncWithContext: r.watch}, r), &item{}, 0, nil)
	handler, err := shared.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { r.observe(obj, false) },
		UpdateFunc: func(_, obj any) { r.observe(obj, false) },
		DeleteFunc: func(obj any) { r.observe(obj, true) },
	})
	if err != nil {
		return err
	}
	r.store = shared.GetStore()
	s.locked(func() {
		s.clock++
		s.run, r.began = r, s.clock
	})

	var informer sync.WaitGroup
	informer.Go(func() { shared.RunWithContext(r.ctx) })
	if r.await(handler.HasSyncedChecker().Done()) && r.await(r.opened) {
		r.locked(r.sync)
		r.fetchNew()
		for r.await(s.wake) {
			r.fetchNew()
		}
	}
	informer.Wait()
	s.locked(func() { s.run = nil })
	return context.Cause(r.ctx)
}

// IsWatchListSemanticsUnSupported makes the informer list rather than ask for a
// stream of initial events. Pages cost the server a fraction of the CPU, are
// trimmed just as well as they are read, and work on every etcd.
func (*run) IsWatchListSemanticsUnSupported() bool { return true }

func (r *run) await(signal <-chan struct{}) bool {
	select {
	case <-signal:
	case <-r.ctx.Done():
	}
	return r.ctx.Err() == nil
}

// locked calls f under the lock, unless the run has ended.
func (r *run) locked(f func()) {
	r.scope.locked(func() {
		if r.ctx.Err() == nil {
			f()
		}
	})
}

func (r *run) observe(obj any, deleted bool) {
	// A run lists once, so the informer never has to make up a tombstone.
	version, ok := obj.(*item)
	if !ok {
		return
	}
	r.locked(func() {
		if space := r.spaces[version.Namespace]; space != nil {
			space.observe((*object.Live)(version), deleted, r.began, r.inSync)
		}
	})
}

func (r *run) sync() {
	r.inSync, r.connected, r.reported = true, true, nil
	r.disarm()
	for space := range r.covered() {
		space.sync(r.began)
	}
	if r.upset {
		r.upset = false
		r.options.Upset()
	}
	switch {
	case r.namespace == "":
		r.wasWide = true
	case r.confined && r.wasWide:
		// The refusal may have been for everyone and be over, which is worth one more try.
		r.confined, r.wasWide = false, false
		r.arrangeScopes()
	}
}

// read parses an object, or returns nil if it is not wanted.
func (r *run) read(data []byte) (object.Header, *item, error) {
	header, err := object.ParseHeader(data)
	if err != nil {
		return header, nil, err
	}
	var wanted bool
	var known *object.Live
	r.locked(func() {
		if space := r.spaces[header.Namespace]; space != nil {
			slot := space.slots[header.Name]
			if wanted = space.whole || slot != nil; slot != nil {
				known = slot.live
			}
		}
	})
	if !wanted {
		return header, nil, nil
	}
	live, err := object.ParseLive(data)
	if err == nil && known != nil && known.ResourceVersion == live.ResourceVersion && known.SameContent(live) {
		live = known // so that a second list does not double the memory
	}
	return header, (*item)(live), err
}

// fetchNew reads the objects that came to be wanted after the list had passed them by.
func (r *run) fetchNew() {
	type wish struct {
		space *space
		name  string
		slot  *slot
	}
	var wishes []wish
	r.locked(func() {
		known := 0
		for space := range r.covered() {
			if !space.listed {
				space.sync(r.began) // a space of names needs no list: they are all fetched
			}
			for name, slot := range space.slots {
				if slot.known {
					known++
				} else {
					wishes = append(wishes, wish{space, name, slot})
				}
			}
			if !space.listed {
				r.end(errRelist)
			}
		}
		// A GET would not honour a selector.
		selects := r.options.LabelSelector != "" || r.options.FieldSelector != ""
		if len(wishes) > max(fewFetches, known/100) || selects && len(wishes) > 0 {
			r.end(errRelist)
		}
	})
	for _, w := range wishes {
		live, err := r.client.Get(r.ctx, r.resource, w.space.namespace, w.name)
		if err != nil {
			r.end(errRelist) // the list either succeeds or reports the cause
			return
		}
		r.locked(func() {
			if !w.slot.known && w.space.slots[w.name] == w.slot {
				w.slot.set(live)
				w.slot.fetched = true
				w.space.tell(w.name, w.slot, true)
			}
		})
	}
}
