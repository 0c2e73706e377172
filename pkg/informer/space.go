package informer

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/object"
)

// space is what is wanted and known in one namespace. It outlives the lists and
// watches that fill it. Informer.mu guards it.
type space struct {
	informer  *Informer
	namespace string
	scope     *scope
	slots     map[string]*slot

	// whole is set if every object is wanted, since that time on the clock.
	whole bool
	since uint32
	// listed is set once a list has covered the space.
	listed bool
	// err is nil while the slots can be trusted.
	err error
	// awaited is set if someone is waiting for the watch to be open.
	awaited bool
}

// slot is one wanted object.
type slot struct {
	live *object.Live
	// since is when it was first wanted, and seen when the last run to meet it began.
	since, seen uint32
	known       bool
	// told is set once the handler has heard of live.
	told bool
	// fetched is set if live came from a GET, which can be ahead of the watch.
	fetched bool
}

func newSpace(i *Informer, namespace string) *space {
	return &space{informer: i, namespace: namespace, slots: map[string]*slot{}, err: ErrPending}
}

func (s *space) want(names []string) {
	if whole := names == nil; whole != s.whole {
		s.whole, s.since, s.listed = whole, s.informer.clock, false
	}
	if s.whole {
		return
	}
	s.keep(names)
	for _, name := range names {
		if s.slots[name] != nil {
			continue
		}
		s.slots[name] = &slot{since: s.informer.clock}
		if s.failed() {
			s.emit(Event{Name: name, Err: s.err})
		}
	}
}

// keep forgets all other objects.
func (s *space) keep(names []string) {
	if len(s.slots) == 0 {
		return
	}
	kept := sets.New(names...)
	for name, slot := range s.slots {
		if !kept.Has(name) {
			delete(s.slots, name)
			s.scope.release(slot.live)
		}
	}
}

func (s *space) failed() bool { return s.err != nil && !errors.Is(s.err, ErrPending) }

func (s *space) emit(event Event) {
	event.Namespace = s.namespace
	s.informer.options.Handler(event)
}

// observe takes a version from the run that began at the given time. Until that
// run is in sync, the handler is not told.
func (s *space) observe(version *object.Live, deleted bool, began uint32, inSync bool) {
	name := version.Name
	if s.slots[name] == nil {
		if !s.whole || deleted {
			return
		}
		s.slots[name] = &slot{}
	}
	slot := s.slots[name]
	if inSync && slot.fetched && slot.live != nil {
		if order, err := resourceversion.CompareResourceVersion(version.ResourceVersion, slot.live.ResourceVersion); err == nil && order <= 0 {
			return
		}
	}
	if deleted {
		version = nil
	}
	gap := !slot.known
	slot.set(version)
	slot.seen, slot.fetched = began, false
	if inSync {
		s.tell(name, slot, gap)
	}
}

func (s *slot) set(live *object.Live) {
	same := s.live == live || s.live != nil && live != nil && s.live.ResourceVersion == live.ResourceVersion && s.live.SameContent(live)
	s.told = s.told && same
	s.live, s.known = live, true
}

func (s *space) tell(name string, slot *slot, gap bool) {
	if !slot.told {
		slot.told = true
		s.emit(Event{Name: name, Live: slot.live, Gap: gap})
	}
	if s.whole && slot.live == nil {
		delete(s.slots, name)
	}
}

// sync ends the list that began at the given time: what was wanted by then and not met is absent.
func (s *space) sync(began uint32) {
	if s.whole && s.since > began {
		return
	}
	for name, slot := range s.slots {
		if slot.seen != began && slot.since < began {
			slot.set(nil)
		}
		if slot.known {
			s.tell(name, slot, true)
		}
	}
	if s.err != nil || !s.listed || s.awaited {
		s.err, s.listed, s.awaited = nil, true, false
		s.emit(Event{})
	}
}

// fail tells the handler that nothing here can be seen, unless it knows that for the same reason.
func (s *space) fail(err error) {
	if s.failed() && Reason(s.err) == Reason(err) {
		return
	}
	s.err = err
	for name, slot := range s.slots {
		if !s.whole {
			slot.told = false
			s.emit(Event{Name: name, Err: err})
		}
	}
	s.emit(Event{Err: err})
}
