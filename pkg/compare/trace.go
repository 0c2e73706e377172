package compare

import (
	"bytes"
	"cmp"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Trace tells whether a deployer or a controller had a hand in the step from
// before to in.Live: its entry has a newer time or a new
// field, or a value of its own changed. Writing status leaves no trace, and
// neither does a repair. Before is nil for a new object. What cannot be read
// counts as a trace of both, so that nothing is repaired on a guess.
func (c *Comparator) Trace(in Input, before *object.Live) Trace {
	after := in.Live
	if after == nil {
		return Trace{}
	}
	if before == nil || before.UID != after.UID {
		before = &object.Live{Body: []byte("{}")}
	}
	t, err := c.newTransition(in, before)
	if err != nil {
		return Trace{Deployer: true, Controller: true}
	}
	var trace Trace
	for _, o := range t.after {
		switch {
		case o.reportedClass() == Deployer && o.Name != knowntools.RepairManager:
			trace.Deployer = trace.Deployer || t.wrote(o)
		case o.class == Controller:
			trace.Controller = trace.Controller || t.wrote(o)
		}
	}
	return trace
}

// transition is two successive versions of an object. Its contents are empty if they are the same.
type transition struct {
	before, after owners
	was, is       *fields.Finder
}

func (c *Comparator) newTransition(in Input, before *object.Live) (t transition, err error) {
	s := c.current()
	t.was, t.is = fields.NewFinder(nil), fields.NewFinder(nil)
	if t.before, err = c.ownersOf(s, before); err != nil {
		return t, err
	}
	if t.after, err = c.classifiedOwners(s, in); err != nil || bytes.Equal(before.Body, in.Live.Body) {
		return t, err
	}
	was, errWas := object.Decode(before.Body)
	is, errIs := object.Decode(in.Live.Body)
	t.was, t.is = fields.NewFinder(was), fields.NewFinder(is)
	return t, cmp.Or(errWas, errIs)
}

func (t transition) wrote(o owner) bool {
	earlier := owner{fields: &fieldpath.Set{}}
	for _, e := range t.before {
		if e.SameEntry(o.Manager) {
			earlier = e
		}
	}
	newer := o.Unix > earlier.Unix && o.Subresource != "status"
	wrote := false
	o.fields.Iterate(func(path fieldpath.Path) {
		wrote = wrote || !under(path, "status") && (newer || !earlier.fields.Has(path) || t.changed(path))
	})
	return wrote
}

// changed reports whether the value at an owned path is new. Owning a map or a
// list item does not make the changes that others make inside it one's own.
func (t transition) changed(path fieldpath.Path) bool {
	if len(path) == 2 && under(path, "stringData") {
		path = sameKeyIn("data", path)
		if len(t.after.of(path)) > 0 {
			return false
		}
	}
	is, present := t.is.Lookup(path)
	inside := func(o owner) bool { return o.ownsInside(path) }
	if !present || slices.ContainsFunc(t.before, inside) || slices.ContainsFunc(t.after, inside) {
		return false
	}
	was, _ := t.was.Lookup(path)
	return !identical(was, is)
}
