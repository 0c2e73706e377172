package compare

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unique"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// fieldSets remembers parsed field sets, which objects from one template share.
type fieldSets struct {
	mu     sync.Mutex
	parsed map[unique.Handle[string]]*fieldpath.Set
	size   int
}

// maxFieldSetText bounds the text behind the cache. A parsed set is about ten times its text.
const maxFieldSetText = 256 << 10

func (c *fieldSets) parse(m object.Manager) (*fieldpath.Set, error) {
	c.mu.Lock()
	set, ok := c.parsed[m.Fields]
	c.mu.Unlock()
	if ok {
		return set, nil
	}

	text := m.Fields.Value()
	set = &fieldpath.Set{}
	if err := set.FromJSON(strings.NewReader(text)); err != nil {
		return nil, fmt.Errorf("read the fields that %q manages: %w", m.Name, err)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parsed == nil || c.size > maxFieldSetText {
		c.parsed, c.size = map[unique.Handle[string]]*fieldpath.Set{}, 0
	}
	c.parsed[m.Fields] = set
	c.size += len(text)
	return set, nil
}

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
			if o.fields, err = c.fieldSets.parse(m); err != nil {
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
func (o owner) ownsInside(path fieldpath.Path) bool {
	set := o.fields
	for _, element := range path {
		var ok bool
		if set, ok = set.Children.Get(element); !ok {
			return false
		}
	}
	return true
}

// ownsElsewhere reports whether the owner wrote, in another API version, a field
// that has no place of that name in this one.
func (j *classifier) ownsElsewhere(o owner) bool {
	if o.APIVersion == j.APIVersion {
		return false
	}
	found, known := j.elsewhere[o.fields]
	if known {
		return found
	}
	o.fields.Iterate(func(path fieldpath.Path) {
		if _, ok := j.liveFinder.lookup(path); !ok && !under(path, "status") {
			found = true
		}
	})
	if j.elsewhere == nil {
		j.elsewhere = map[*fieldpath.Set]bool{}
	}
	j.elsewhere[o.fields] = found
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
