package manifest

import (
	"bytes"
	"slices"
)

func (c content) snapshot() *Snapshot {
	return &Snapshot{Objects: c.objects, Errors: c.errors, Skipped: c.skipped}
}

// After returns s as the successor of previous, which may be nil. An unchanged
// object keeps its pointer. If s has errors, previous's objects stay, marked
// Stale. If nothing has changed, it returns previous itself.
func (s *Snapshot) After(previous *Snapshot) *Snapshot {
	if previous == nil {
		return s
	}
	known := make(map[identity]*Object, len(previous.Objects))
	for _, o := range previous.Objects {
		known[o.identity()] = o
	}
	c := content{objects: slices.Clone(s.Objects)}
	c.reuse(known)
	if len(s.Errors) > 0 {
		c.keep(previous.Objects)
	}
	next := *s
	if next.Objects = c.objects; next.Equal(previous) {
		return previous
	}
	return &next
}

func (o *Object) equal(other *Object) bool {
	return o.Source == other.Source && o.Stale == other.Stale && o.Unit == other.Unit &&
		o.lines == other.lines && bytes.Equal(o.JSON, other.JSON)
}

// reuse gives each unchanged object its earlier pointer.
func (c *content) reuse(earlier map[identity]*Object) {
	for i, o := range c.objects {
		if old := earlier[o.identity()]; old != nil && old.equal(o) {
			c.objects[i] = old
		}
	}
}

// keep adds the last good objects, marked stale, to content that has errors.
// They win over what still loads, since that may be a fragment.
func (c *content) keep(good []*Object) {
	held := make(map[identity]bool, len(good))
	objects := make([]*Object, 0, len(good))
	for _, o := range good {
		if !o.Stale {
			stale := *o
			stale.Stale = true
			o = &stale
		}
		held[o.identity()] = true
		objects = append(objects, o)
	}
	for _, o := range c.objects {
		if !held[o.identity()] {
			objects = append(objects, o)
		}
	}
	c.objects = objects
}

// DropSuperseded removes each stale object that a sound file has taken over.
func DropSuperseded(objects []*Object) []*Object {
	superseded := map[identity]bool{}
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

// Equal reports whether two snapshots have the same object pointers, errors, skips and revision.
func (s *Snapshot) Equal(other *Snapshot) bool {
	return s.Revision == other.Revision && slices.Equal(s.Objects, other.Objects) &&
		content{errors: s.Errors, skipped: s.Skipped}.sameErrorsAndSkips(content{errors: other.Errors, skipped: other.Skipped})
}

// sameErrorsAndSkips reports whether c and other have the same errors and skip the same things.
func (c content) sameErrorsAndSkips(other content) bool {
	return slices.EqualFunc(c.errors, other.errors, func(a, b *Error) bool { return a == b || a.Error() == b.Error() }) &&
		slices.EqualFunc(c.skipped, other.skipped, func(a, b Skipped) bool {
			if a.Object != nil && b.Object != nil && a.Object.identity() == b.Object.identity() {
				a.Object = b.Object
			}
			return a == b
		})
}

// Failure returns a snapshot that has only an error.
func Failure(err *Error) *Snapshot { return &Snapshot{Errors: []*Error{err}} }

// SetOrigin records where the objects were read. It is for the maker of s, before s is shared.
func (s *Snapshot) SetOrigin(origin *Origin) {
	for _, o := range s.Objects {
		o.origin = origin
	}
}
