package audit

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

const (
	// A request may have made a write that a watch brings up to watchLag later, or by a clock that is clockSkew behind.
	watchLag  = 15 * time.Second
	clockSkew = 250 * time.Millisecond
	// settling is how long another user's request gets to reach the log.
	settling = time.Second
	// logLag is how late the log may be. A cloud's takes some minutes.
	logLag = 15 * time.Minute
)

// write is one step of an object, as a watch brought it.
type write struct {
	resourceVersion string
	operation       operation
	seen            time.Time
	// manager is set if managedFields tells whose write it was. second is then its time, or a new object's.
	manager string
	second  time.Time
	// scale is set if managedFields tells that it came through the scale subresource, whose entry has no time.
	scale bool

	told   User
	revise func(User)
}

// summarize reduces a step to what a request is matched by. It returns false if the step needs no user.
// Before may lack its managers.
func summarize(before, after *object.Live) (*write, bool) {
	w := &write{seen: time.Now()}
	switch {
	case after == nil && before == nil:
		return nil, false
	case after == nil:
		w.operation, w.resourceVersion = remove, before.ResourceVersion
		if before.Terminating { // the deletion began long before
			w.second = before.Metadata().CreationTimestamp.Time
		}
		return w, true
	case before == nil || before.UID != after.UID:
		w.operation, w.second = create, after.Metadata().CreationTimestamp.Time
	case after.Terminating && !before.Terminating:
		w.operation = remove
	case before.Managers != nil:
		moved := slices.DeleteFunc(slices.Clone(after.Managers), func(m object.Manager) bool {
			return m.Subresource == "status" || m.Unix == 0 ||
				slices.ContainsFunc(before.Managers, func(old object.Manager) bool {
					return old.SameEntry(m) && old.Unix == m.Unix
				})
		})
		if len(moved) == 1 {
			w.manager, w.second = moved[0].Name, moved[0].Time()
		}
		w.scale = slices.ContainsFunc(after.Managers, func(m object.Manager) bool {
			return m.Subresource == "scale" && !slices.ContainsFunc(before.Managers, m.SameEntry)
		})
		if len(moved) == 0 && cameThroughStatus(before, after) {
			return nil, false
		}
	}
	w.resourceVersion = after.ResourceVersion
	return w, true
}

// cameThroughStatus reports whether a step changed only what is written through the status subresource, as a
// Deployment's revision annotation is. No request is kept for such a write, so it would be taken for another's.
func cameThroughStatus(before, after *object.Live) bool {
	isStatus := func(m object.Manager) bool { return m.Subresource == "status" }
	if before.Generation != after.Generation || !slices.ContainsFunc(after.Managers, isStatus) {
		return false
	}
	was, errWas := object.Decode(before.Body)
	is, errIs := object.Decode(after.Body)
	formerOwners, errFormer := fields.ParseManaged(before)
	owners, errOwners := fields.ParseManaged(after)
	if errors.Join(errWas, errIs, errFormer, errOwners) != nil {
		return false
	}
	changed := fields.Changed(fields.NewFinder(was), fields.NewFinder(is), formerOwners.Paths().Union(owners.Paths()))
	return len(changed) > 0 && !slices.ContainsFunc(changed, func(path fieldpath.Path) bool {
		return !slices.ContainsFunc(owners.Owners(path), isStatus)
	})
}

// earliest is the first moment at which the write may have been asked for.
func (w *write) earliest() time.Time {
	if w.second.IsZero() {
		return w.seen.Add(-watchLag)
	}
	return w.second
}

func (w *write) fits(r *request) bool {
	switch {
	case r.operation != w.operation || w.scale && !r.scale || r.start.After(w.seen.Add(clockSkew)):
		return false
	case w.operation == remove || w.second.IsZero():
		return !r.end.Before(w.earliest())
	}
	return r.spans(w.second) && (w.manager == "" || r.mayBeOf(w.manager))
}

// recent is what has lately happened to one object, or to one collection.
type recent struct {
	requests
	writes []*write
}

// addWrite joins a write to its earlier copy, as several callers may ask about one.
func (rec *recent) addWrite(w *write) {
	for _, old := range rec.writes {
		if old.resourceVersion == w.resourceVersion && old.operation == w.operation {
			first := old.revise
			old.revise, old.told = func(u User) { first(u); w.revise(u) }, User{}
			return
		}
	}
	rec.writes = append(rec.writes[max(0, len(rec.writes)-maxRequests):], w)
}

// users returns the user of each write. Each request made one write at most, so one that alone
// fits an update is no candidate for another. Collection has the deletions of many objects at once.
func (rec *recent) users(collection []*request) []User {
	users, taken := make([]User, len(rec.writes)), sets.New[*request]()
	for i, w := range rec.writes {
		candidates := filter(rec.all, func(r *request) bool { return w.fits(r) && !taken.Has(r) })
		switch {
		case !rec.dropped.Before(w.earliest()):
		case w.operation == remove:
			if !slices.ContainsFunc(collection, w.fits) {
				users[i] = deleter(candidates)
			}
		case w.told != User{} || !rec.isBehind(w):
			users[i] = soleUser(candidates)
			if len(candidates) == 1 {
				taken.Insert(candidates[0])
			}
		}
	}
	return users
}

// isBehind reports whether the log has fewer requests than there were writes like this
// one, so that its own may be yet to come.
func (rec *recent) isBehind(w *write) bool {
	candidates, writes, requests := filter(rec.all, w.fits), 0, sets.New[*request]()
	for _, other := range rec.writes {
		if !other.seen.After(w.seen.Add(settling)) && slices.ContainsFunc(candidates, other.fits) {
			writes++
			requests.Insert(filter(rec.all, other.fits)...)
		}
	}
	return requests.Len() < writes
}

// forget drops what can no longer matter, and returns how much is left.
func (rec *recent) forget(now time.Time) int {
	rec.writes = slices.DeleteFunc(rec.writes, func(w *write) bool { return now.Sub(w.seen) > logLag })
	rec.all = slices.DeleteFunc(rec.all, func(r *request) bool {
		age := now.Sub(r.end)
		switch {
		case r.operation == remove: // finalizers may hold the object for long
			return age > 2*logLag
		case len(rec.writes) > 0:
			return r.end.Before(rec.writes[0].seen.Add(-2 * watchLag))
		}
		return age > 2*watchLag
	})
	return len(rec.writes) + len(rec.all)
}
