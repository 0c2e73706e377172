package scan

import (
	"hash/maphash"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// watch follows one kind, in one namespace or in all. It is its informer's
// filter, and has it keep nothing. Scanner.mu guards it, and is never held
// while the informer is called.
type watch struct {
	target
	scanner  *Scanner
	informer *informer.Informer

	// objects has a few bytes for every object, under a hash of its name. It is what coverage counts.
	objects  map[uint64]summary
	counts   [origins]int
	findings map[object.ID]*finding
	// versions has the objects that a deployer or a person made, if the watch reads them whole.
	versions map[uint64]*version
	// autoscalers is empty unless the objects are autoscalers.
	autoscalers map[uint64]scaling
	// marked has the undeclared objects that bear a deployer's mark, and so may come to be orphaned.
	marked map[uint64]markedObject
	// unreadable has the objects whose metadata made no sense.
	unreadable map[object.ID]error

	// latestList numbers the lists, to tell which objects the latest lacked.
	latestList       uint32
	listing          bool
	answered, listed bool
	err              error
	// stale is set if something that was not kept may now be a finding.
	stale bool
}

func newWatch(s *Scanner, t target) *watch {
	return &watch{
		target: t, scanner: s, objects: map[uint64]summary{}, findings: map[object.ID]*finding{},
		versions: map[uint64]*version{}, autoscalers: map[uint64]scaling{}, unreadable: map[object.ID]error{},
		marked: map[uint64]markedObject{},
	}
}

// summary is all that is kept of an object that is no finding.
type summary struct {
	resourceVersion uint64
	list            uint32
	origin          origin
	// mayBeFinding is set if the object is a finding, or might be if no source declared it.
	mayBeFinding bool
}

var seed = maphash.MakeSeed()

func keyOf(id object.ID) uint64 { return maphash.Comparable(seed, [2]string{id.Namespace, id.Name}) }

// Listing implements informer.Filter.
func (w *watch) Listing(string) {
	w.scanner.mu.Lock()
	defer w.scanner.mu.Unlock()
	w.latestList++
	w.listing = true
}

func (w *watch) remember(key uint64, s summary) {
	w.objects[key] = s
	w.counts[s.origin]++
}

func (w *watch) forget(key uint64) {
	if s, ok := w.objects[key]; ok {
		w.counts[s.origin]--
		delete(w.objects, key)
		delete(w.versions, key)
		delete(w.autoscalers, key)
		delete(w.marked, key)
	}
}

// observeHealth is the informer's handler. As nothing is kept, all its events are about health.
func (w *watch) observeHealth(event informer.Event) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	w.err = event.Err
	if w.err == nil && w.listing {
		w.listing, w.listed = false, true
		w.sweep(func(s summary) bool { return s.list != w.latestList })
	}
	w.answered = true
	s.wake.Send()
}

// sweep drops the objects that are gone.
func (w *watch) sweep(gone func(summary) bool) {
	for key, s := range w.objects {
		if gone(s) {
			w.forget(key)
		}
	}
	for id := range w.findings {
		if _, stays := w.objects[keyOf(id)]; !stays {
			w.withdraw(id, report.Change{Gone: true})
		}
	}
	for id := range w.unreadable {
		if _, stays := w.objects[keyOf(id)]; !stays {
			delete(w.unreadable, id)
		}
	}
}

// redeclare follows a change in whether the engine reports an object.
func (w *watch) redeclare(id object.ID, reported bool) {
	key := keyOf(id)
	s, ok := w.objects[key]
	if !ok {
		return
	}
	w.counts[s.origin]--
	switch {
	case reported:
		w.withdraw(id, report.Change{Redeclared: true})
		delete(w.versions, key)
		delete(w.marked, key)
		if w.scanner.options.Engine.Declares(id) {
			s.origin = declared
		}
	case s.mayBeFinding:
		w.stale = true
		w.scanner.wake.Send()
	case s.origin == declared:
		s.origin = deployed
	}
	w.remember(key, s)
}
