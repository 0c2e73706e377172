package scan

import (
	"hash/maphash"
	"strconv"
	"time"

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
	return &watch{target: t, scanner: s, objects: map[uint64]summary{}, findings: map[object.ID]*finding{}, unreadable: map[object.ID]error{}}
}

// summary is all that is kept of an object that is no finding.
type summary struct {
	resourceVersion uint64
	list            uint32
	origin          origin
	// suspect is set if the object is a finding, or would be if no source declared it.
	suspect bool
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

// Keep implements informer.Filter.
func (w *watch) Keep(live *object.Live, how informer.Arrival) *object.Live {
	s := w.scanner
	id := object.ID{Group: w.resource.Group, Kind: w.resource.Kind, Namespace: live.Namespace, Name: live.Name}
	if !s.covers(id.Namespace) {
		return nil
	}
	var v verdict
	var err error
	present := how != informer.Deleted && s.selects(id, live)
	if present {
		v, err = s.classifier().classify(id, live)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if id.Namespace != "" {
		s.namespaces.Insert(id.Namespace)
	}
	key := keyOf(id)
	before := w.objects[key]
	w.forget(key)
	if delete(w.unreadable, id); err != nil {
		w.unreadable[id] = err
	}
	if !present {
		w.withdraw(id)
		return nil
	}
	now := summary{list: w.latestList, origin: v.origin, suspect: v.isFinding()}
	now.resourceVersion, _ = strconv.ParseUint(live.ResourceVersion, 10, 64) // if it is no number, no review will fit
	if s.options.Engine.Declares(id) {
		now.origin = declared
	}
	w.remember(key, now)
	if now.suspect && now.origin != declared && !s.isOrphan(id) {
		w.update(id, live, v, how, before.resourceVersion)
	} else {
		w.withdraw(id)
	}
	return nil
}

func (w *watch) remember(key uint64, s summary) {
	w.objects[key] = s
	w.counts[s.origin]++
}

func (w *watch) forget(key uint64) {
	if s, ok := w.objects[key]; ok {
		w.counts[s.origin]--
		delete(w.objects, key)
	}
}

// update replaces an object's finding. The version before this one had the resourceVersion from.
func (w *watch) update(id object.ID, live *object.Live, v verdict, how informer.Arrival, from uint64) {
	s, previous := w.scanner, w.findings[id]
	meta, _ := metadataOf(live) // classify has read it
	f := &finding{id: id, apiVersion: w.resource.GroupVersion().String(), live: live, labels: meta.Labels, verdict: v}

	var writer Writer
	created := how == informer.Created
	if s.options.Writer != nil && how != informer.Listed {
		version := &object.Live{UID: live.UID, ResourceVersion: live.ResourceVersion}
		before := &object.Live{UID: live.UID, ResourceVersion: strconv.FormatUint(from, 10), Terminating: live.Terminating}
		if created {
			before = nil
		}
		writer = s.options.Writer(before, live, func(late Writer) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if f := w.findings[id]; f != nil {
				f.revise(version, late, created)
				w.publish(f)
			}
		})
	}
	var now time.Time // what the first list brings may be of any age
	if w.listed {
		now = time.Now().UTC().Truncate(time.Second)
	}
	f.follow(previous, writer, created, now)
	if previous != nil {
		f.published = previous.published
	}
	w.findings[id] = f
	w.publish(f)
	// Saved history is checked against the generation, so it must follow writes that leave the finding as it is.
	if previous != nil && f.published == previous.published && live.Generation != previous.live.Generation {
		s.options.Notify(report.Change{Before: f.published, After: f.published, Live: live})
	}
}

// observeHealth is the informer's handler. As nothing is kept, all its events are about health.
func (w *watch) observeHealth(event informer.Event) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.err = event.Err; w.err == nil && w.listing {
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
			w.withdraw(id)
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
	w.forget(key)
	switch {
	case reported:
		if w.withdraw(id); w.scanner.options.Engine.Declares(id) {
			s.origin = declared
		}
	case s.suspect:
		w.stale = true
		w.scanner.wake.Send()
	case s.origin == declared:
		s.origin = deployed
	}
	w.remember(key, s)
}
