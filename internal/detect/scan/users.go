package scan

import (
	"slices"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// Writer is who made a write. The zero value is unknown.
type Writer struct {
	attribution.User
	// Changed reports whether the write changed a value at a path, in any item of the lists on the way.
	Changed func(fieldpath.Path) (changed, known bool)
}

// WriterFunc returns who made a write of which only metadata was seen. Before is nil for a
// creation, and after for a deletion. It must not block. Revise takes a later answer, from another goroutine.
type WriterFunc func(id object.ID, before, after *object.Live, revise func(Writer)) Writer

// author is who wrote an edited field. Metadata shows that a manager wrote, but
// not which of its fields, so the write that may have set this one is kept too.
type author struct {
	user attribution.User
	// write is that write's resourceVersion, and earlier is the field's user before it.
	write   string
	earlier attribution.User
	// gained is set if the manager came to own the field in that write, and rewrote if its entry got a newer time.
	gained, rewrote bool
	// distinct is set if no other edit of the manager's differs from this one only in the items of lists.
	distinct bool
	// certain is set if the scan saw the value change in that write, so that none of the above is needed.
	certain bool
}

// userAfter returns the field's user, given who made the write.
func (a *author) userAfter(w Writer, path fieldpath.Path) attribution.User {
	if w.Name == "" || a.certain {
		return w.User
	}
	switch changed, known := w.Changed(path); {
	case known && !changed:
		return a.earlier
	case a.gained, a.rewrote && known && a.distinct, a.earlier == w.User:
		return w.User
	}
	return attribution.User{}
}

// follow sets the finding's creator, and each edit's user and first-seen time, from the finding
// of the version before and the write between the two. Previous is nil if that version had no finding.
func (f *finding) follow(previous *finding, w Writer, created bool, now time.Time) {
	if previous == nil || previous.live.UID != f.live.UID {
		previous = &finding{}
	}
	f.creator = previous.creator
	if created {
		f.creator = w.User
	}
	places, shapeCounts := map[string]int{}, map[[2]string]int{}
	for i, e := range previous.edits {
		places[e.text] = i
	}
	for _, e := range f.edits {
		shapeCounts[e.shape()]++
	}
	f.authors = make([]author, len(f.edits))
	for i := range f.edits {
		e := &f.edits[i]
		if e.change != nil {
			f.authors[i] = author{user: w.User, write: e.change.resourceVersion, certain: true}
			if place, ok := places[e.text]; ok && previous.authors[place].write == e.change.resourceVersion {
				f.authors[i] = previous.authors[place]
			}
			continue
		}
		if e.time.IsZero() {
			e.seen = now
		}
		a := author{write: f.live.ResourceVersion, gained: e.latest, distinct: shapeCounts[e.shape()] == 1}
		if place, ok := places[e.text]; ok && previous.edits[place].manager == e.manager {
			was := previous.edits[place]
			a.earlier, a.gained = previous.authors[place].user, false
			a.rewrote = !was.time.Equal(e.time) || e.time.IsZero() && scaledAgain(previous.live, f.live)
			if !a.rewrote {
				e.seen = was.seen
			}
			// A second write within the same second does not move the entry's time.
			if mayHaveRewritten := a.rewrote || e.latest && w.mayHaveChanged(e.path); !mayHaveRewritten {
				f.authors[i] = previous.authors[place]
				continue
			}
		}
		a.user = a.userAfter(w, e.path)
		f.authors[i] = a
	}
}

// scaledAgain reports whether the spec has changed with no sign of that in
// managedFields, as it does in a second scaling.
func scaledAgain(before, after *object.Live) bool {
	entries := func(live *object.Live) []object.Manager {
		isStatus := func(m object.Manager) bool { return m.Subresource == "status" }
		return slices.DeleteFunc(slices.Clone(live.Managers), isStatus)
	}
	return before.Generation != after.Generation && slices.Equal(entries(before), entries(after))
}

func (w Writer) mayHaveChanged(path fieldpath.Path) bool {
	if w.Name == "" {
		return false
	}
	changed, known := w.Changed(path)
	return changed || !known
}

// shape is the same for a manager's edits that differ only in the items of lists.
func (e *edit) shape() [2]string {
	names := slices.DeleteFunc(e.path.Copy(), func(step fieldpath.PathElement) bool { return step.FieldName == nil })
	return [2]string{e.manager, names.String()}
}

// revise takes a later answer about the write that made a version.
func (f *finding) revise(version *object.Live, w Writer, created bool) {
	if f.live.UID != version.UID {
		return
	}
	if created {
		f.creator = w.User
	}
	for i := range f.authors {
		if a := &f.authors[i]; a.write == version.ResourceVersion {
			a.user = a.userAfter(w, f.edits[i].path)
		}
	}
}

// restore takes the users and times that an earlier process knew, where this one knows none.
func (f *finding) restore(previous *report.Object) {
	if previous == nil {
		return
	}
	if f.creator.Name == "" && previous.State == report.Undeclared {
		f.creator = attribution.User{Name: previous.User, Impersonator: previous.Impersonator, Cause: previous.Cause}
	}
	fields := previous.FieldsByPath()
	for i, e := range f.edits {
		was := fields[e.text]
		if was.Change != changeEdited || was.Manager != e.manager {
			continue
		}
		if f.authors[i].user.Name == "" {
			f.authors[i].user = attribution.User{Name: was.User, Impersonator: was.Impersonator, Cause: was.Cause}
		}
		if e.seen.IsZero() {
			f.edits[i].seen = was.FirstSeen
		}
	}
}
