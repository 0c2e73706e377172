package scan

import (
	"strconv"
	"time"

	"github.com/driftd/driftd/internal/cluster/autoscaler"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// arrival is one version of an object as the informer delivers it, with all that was read from it.
type arrival struct {
	id  object.ID
	how informer.Arrival
	// live has no Secret's value.
	live    *object.Live
	verdict verdict
	mark    source.Mark
	// kept is nil for an object whose versions are not kept. write is nil if the version before is not known.
	kept  *version
	write *write
	// undone has the fields that a person owns, and whose values are back.
	undone []report.Field
	// from is the resourceVersion of the version before.
	from uint64
}

// Keep implements informer.Filter.
func (w *watch) Keep(live *object.Live, how informer.Arrival) *object.Live {
	s := w.scanner
	id := w.resource.ID(live.Namespace, live.Name)
	if !s.covers(id.Namespace) {
		return nil
	}
	a := &arrival{id: id, how: how, live: live}
	present := how != informer.Deleted && s.selects(id, live)
	var err error
	if present {
		err = w.read(a)
	} else if how == informer.Deleted && secret.Is(id) {
		s.options.Engine.Secrets().Deleted(id)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if id.Namespace != "" {
		s.namespaces.Insert(id.Namespace)
	}
	key := keyOf(id)
	last, wasKnown := w.objects[key]
	a.from = last.resourceVersion
	w.forget(key)
	delete(w.unreadable, id)
	if err != nil {
		w.unreadable[id] = err
	}
	if present {
		w.store(a)
	} else {
		w.withdraw(id, report.Change{Gone: how == informer.Deleted})
	}
	if s.options.Memory != nil && w.whole {
		s.options.Memory.SetUndone(id, a.live, a.undone)
	}
	if wasKnown && how == informer.Deleted && !s.options.Engine.Declares(id) {
		w.announceDeletion(a, last.origin)
	}
	return nil
}

// read fills in the rest of an arrival. It is called without the lock, as it does most of the scan's work.
func (w *watch) read(a *arrival) (err error) {
	s := w.scanner
	whole := a.live
	if w.whole && s.options.Engine.Secrets().Read(a.id, whole.Body) {
		s.newSecrets.Store(true)
		s.wake.Send()
	}
	a.mark = source.MarkOf(whole)
	a.live, err = withoutSecretValues(a.id, whole)
	if err != nil {
		a.live = &object.Live{UID: whole.UID, ResourceVersion: whole.ResourceVersion}
		return err
	}
	a.verdict, err = s.classifier().classify(a.id, whole)
	if err != nil {
		return err
	}
	s.mu.Lock()
	last := w.versions[keyOf(a.id)]
	s.mu.Unlock()
	// An object that has a version keeps one, even if an edit has taken all of its deployer's entry.
	if !w.whole || s.options.Engine.Declares(a.id) || last == nil && !s.classifier().needsVersion(a.verdict, whole) {
		return nil
	}
	a.kept, a.write, err = s.advance(last, a)
	if err != nil {
		return err
	}
	a.undone = undoneAmong(a.verdict.edits, a.kept.changes)
	a.verdict.edits = withChanges(a.verdict.edits, a.kept.changes)
	return nil
}

// store takes in an object that is present. It is called with the lock held.
func (w *watch) store(a *arrival) {
	s, key := w.scanner, keyOf(a.id)
	now := summary{list: w.latestList, origin: a.verdict.origin}
	now.mayBeFinding = a.verdict.isFinding() || a.mark.Application != ""
	now.resourceVersion, _ = strconv.ParseUint(a.live.ResourceVersion, 10, 64) // if it is no number, no user is named
	if s.options.Engine.Declares(a.id) {
		now.origin = declared
	}
	w.remember(key, now)
	if target, bounds, ok := autoscaler.Read(a.id.GroupKind(), a.live); ok {
		w.autoscalers[key] = scaling{target, bounds}
	}
	if now.origin == declared || now.mayBeFinding && s.isOrphan(a.id) {
		w.withdraw(a.id, report.Change{Redeclared: true})
		return
	}
	if a.mark.Application != "" {
		w.marked[key] = markedObject{a.id, a.mark}
	}
	if a.verdict.isFinding() || w.membershipOf(a.id).orphaned {
		w.update(a)
	} else {
		w.withdraw(a.id, report.Change{})
	}
	if a.kept != nil {
		w.versions[key] = a.kept
		w.announce(a)
	}
}

// update replaces an object's finding.
func (w *watch) update(a *arrival) {
	id, live, previous := a.id, a.live, w.findings[a.id]
	labels := live.Metadata().Labels
	f := &finding{id: id, live: live, labels: labels, verdict: a.verdict, membership: w.membershipOf(id)}
	version, created := &object.Live{UID: live.UID, ResourceVersion: live.ResourceVersion}, a.how == informer.Created
	writer := w.writerOf(a, func(late Writer) {
		if f := w.findings[id]; f != nil {
			f.revise(version, late, created)
			w.publish(f)
		}
	})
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
		w.scanner.options.Notify(report.Change{Before: f.published, After: f.published, Live: live})
	}
}

// writerOf returns who made the write that brought a version. Revise takes a later answer, with the lock held.
func (w *watch) writerOf(a *arrival, revise func(Writer)) Writer {
	s := w.scanner
	if s.options.Writer == nil || a.how == informer.Listed {
		return Writer{}
	}
	before, after := &object.Live{UID: a.live.UID, ResourceVersion: strconv.FormatUint(a.from, 10)}, a.live
	switch a.how {
	case informer.Created:
		before = nil
	case informer.Deleted:
		after = nil
	default:
		before.Terminating = after.Terminating
	}
	return s.options.Writer(a.id, before, after, func(late Writer) {
		s.mu.Lock()
		defer s.mu.Unlock()
		revise(late)
	})
}
