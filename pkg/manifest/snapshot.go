package manifest

import (
	"slices"
	"time"

	"github.com/driftd/driftd/pkg/object"
)

// After returns s as the successor of previous, which may be nil. An unchanged
// object keeps its pointer. If s has errors, previous's objects stay, marked
// Stale. If nothing has changed, it returns previous itself.
func (s *Snapshot) After(previous *Snapshot) *Snapshot {
	if previous == nil {
		return s
	}
	known := make(map[object.ID]*Object, len(previous.Objects))
	for _, o := range previous.Objects {
		known[o.identity()] = o
	}
	next := *s
	next.Objects = slices.Clone(s.Objects)
	for i, o := range next.Objects {
		if old := known[o.identity()]; old != nil && old.equal(o) {
			next.Objects[i] = old
		}
	}
	if len(s.Errors) > 0 {
		next.Objects = keepStale(previous.Objects, next.Objects)
	}
	if next.Equal(previous) {
		return previous
	}
	return &next
}

// keepStale returns the last good objects, marked stale, and then those of loaded that are new.
// The good ones win over what still loads, since that may be a fragment.
func keepStale(good, loaded []*Object) []*Object {
	held := make(map[object.ID]bool, len(good))
	objects := make([]*Object, 0, len(good))
	for _, o := range good {
		if !o.Stale {
			o = new(*o)
			o.Stale = true
		}
		held[o.identity()] = true
		objects = append(objects, o)
	}
	return append(objects, slices.DeleteFunc(loaded, func(o *Object) bool { return held[o.identity()] })...)
}

// Equal reports whether two snapshots have the same object pointers, errors, skips and revision.
func (s *Snapshot) Equal(other *Snapshot) bool {
	return s.Revision == other.Revision && slices.Equal(s.Objects, other.Objects) &&
		slices.EqualFunc(s.Errors, other.Errors, func(a, b *Error) bool { return a == b || a.Error() == b.Error() }) &&
		slices.EqualFunc(s.Skipped, other.Skipped, func(a, b Skipped) bool {
			if a.Object != nil && b.Object != nil && a.Object.identity() == b.Object.identity() {
				a.Object = b.Object
			}
			return a == b
		})
}

func (o *Object) equal(other *Object) bool {
	return o.Source == other.Source && o.Stale == other.Stale && o.Unit == other.Unit &&
		o.lines == other.lines && o.SameJSON(other)
}

// DropSuperseded removes each stale object that a sound file has taken over.
func DropSuperseded(objects []*Object) []*Object {
	superseded := map[object.ID]bool{}
	for _, o := range objects {
		if o.Stale {
			superseded[o.identity()] = false
		}
	}
	if len(superseded) == 0 {
		return objects
	}
	for _, o := range objects {
		if _, ok := superseded[o.identity()]; ok && !o.Stale {
			superseded[o.identity()] = true
		}
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return o.Stale && superseded[o.identity()] })
}

// Failure returns a snapshot that has only an error.
func Failure(err *Error) *Snapshot { return &Snapshot{Errors: []*Error{err}} }

// SetOrigin records where the objects were read. It is for the maker of s, before s is shared.
func (s *Snapshot) SetOrigin(origin *Origin) {
	for _, o := range s.Objects {
		o.origin = origin
	}
}

// SetLastChange adds to the origins that SetOrigin has recorded.
func (s *Snapshot) SetLastChange(lastChange func() time.Time) {
	for _, o := range s.Objects {
		o.origin.LastChange, o.origin.SharesFiles = lastChange, len(s.Objects) > 1
	}
}

// LastOfEach keeps the last declaration of each object, as Helm and Argo CD do. It changes the slice.
func LastOfEach(objects []*Object, namespace string) []*Object {
	last := make(map[object.ID]*Object, len(objects))
	for _, o := range objects {
		last[o.IDIn(namespace)] = o
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return last[o.IDIn(namespace)] != o })
}
