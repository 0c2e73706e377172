package compare

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// owner is an entry of managedFields, read. The zero value is nobody.
type owner struct {
	object.Manager
	class Class
	// tool is nil for a manager that is in no table.
	tool   *knowntools.Tool
	fields *fieldpath.Set
	share
	// byHand is set for a deployer that a person ran over another tool's object. Its
	// writes have a deployer's shape, defaults and all, but are edits.
	byHand bool
}

func (o owner) reportedClass() Class {
	if o.byHand {
		return Person
	}
	return o.class
}

type owners []owner

// ownersOf leaves out the entries that name nobody.
func (c *Comparator) ownersOf(s *settings, live *object.Live) (owners, error) {
	all := make(owners, 0, len(live.Managers))
	for _, m := range live.Managers {
		if o := s.classify(m); o.class != Nobody {
			var err error
			if o.fields, err = c.managed.Paths(m); err != nil {
				return nil, err
			}
			all = append(all, o)
		}
	}
	return all, nil
}

func (all owners) where(keep func(owner) bool) owners {
	var kept owners
	for _, o := range all {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// of returns those who own the value at path, or anything in it.
func (all owners) of(path fieldpath.Path) owners {
	return all.where(func(o owner) bool { return o.owns(path) })
}

func (o owner) owns(path fieldpath.Path) bool {
	set := o.fields
	for i, element := range path {
		children, ok := set.Children.Get(element)
		if !ok {
			// An item whose key is repeated is recorded whole, with no children.
			return set.Members.Has(element) && (i == len(path)-1 || element.Key != nil)
		}
		set = children
	}
	return true
}

// ownsInside reports whether the owner has anything strictly below path.
func (o owner) ownsInside(path fieldpath.Path) bool { return !fields.Beneath(o.fields, path).Empty() }

// ownsElsewhere reports whether the owner wrote, in another API version, a field
// that has no place of that name in this one.
func (cl *classifier) ownsElsewhere(o owner) bool {
	if o.APIVersion == cl.APIVersion {
		return false
	}
	found, known := cl.elsewhere[o.fields]
	if known {
		return found
	}
	o.fields.Iterate(func(path fieldpath.Path) {
		if _, ok := cl.liveFinder.Lookup(path); !ok && !under(path, "status") {
			found = true
		}
	})
	if cl.elsewhere == nil {
		cl.elsewhere = map[*fieldpath.Set]bool{}
	}
	cl.elsewhere[o.fields] = found
	return found
}

// tieBreakOrder breaks ties in time, which is kept only to the second.
var tieBreakOrder = []Class{Controller, Deployer, Unlisted, Person}

// latest returns the last to write, among the given classes or else among all.
func (all owners) latest(classes ...Class) owner {
	var last owner
	for _, o := range all {
		if len(classes) > 0 && !slices.Contains(classes, o.class) {
			continue
		}
		if last.class == Nobody || o.Unix > last.Unix ||
			o.Unix == last.Unix && slices.Index(tieBreakOrder, o.class) >= slices.Index(tieBreakOrder, last.class) {
			last = o
		}
	}
	return last
}

func (all owners) include(class Class) bool { return all.latest(class).class != Nobody }
