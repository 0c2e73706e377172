package fields

import (
	"fmt"
	"strings"
	"sync"
	"unique"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/object"
)

// Entry is one entry of managedFields, parsed.
type Entry struct {
	object.Manager
	Paths *fieldpath.Set
}

// Managed is an object's managedFields, entry for entry.
type Managed []Entry

// ParseManaged parses the managedFields of an object. A nil object has none.
func ParseManaged(live *object.Live) (Managed, error) {
	if live == nil {
		return nil, nil
	}
	all := make(Managed, len(live.Managers))
	for i, m := range live.Managers {
		paths, err := parse(m)
		if err != nil {
			return nil, err
		}
		all[i] = Entry{m, paths}
	}
	return all, nil
}

// Owners returns the entries that own path, or anything beneath it.
func (m Managed) Owners(path fieldpath.Path) (owners []object.Manager) {
	for _, entry := range m {
		if Touches(entry.Paths, path) {
			owners = append(owners, entry.Manager)
		}
	}
	return owners
}

// Paths returns all that the entries own.
func (m Managed) Paths() *fieldpath.Set { return m.PathsOf(func(object.Manager) bool { return true }) }

// PathsOf returns all that the matching entries own, in a new set.
func (m Managed) PathsOf(match func(object.Manager) bool) *fieldpath.Set {
	if half := len(m) / 2; half > 0 { // each union copies both sides
		return m[:half].PathsOf(match).Union(m[half:].PathsOf(match))
	}
	if len(m) == 1 && match(m[0].Manager) {
		return fieldpath.NewSet().Union(m[0].Paths)
	}
	return fieldpath.NewSet()
}

func parse(m object.Manager) (*fieldpath.Set, error) {
	paths := &fieldpath.Set{}
	if err := paths.FromJSON(strings.NewReader(m.Fields.Value())); err != nil {
		return nil, fmt.Errorf("read the fields that %q manages: %w", m.Name, err)
	}
	return paths, nil
}

// maxCachedText bounds the text behind a Cache. A parsed set is about ten times its text.
const maxCachedText = 256 << 10

// Cache remembers parsed entries, which objects from one template share. It is safe for concurrent use.
type Cache struct {
	mu     sync.Mutex
	parsed map[unique.Handle[string]]*fieldpath.Set
	size   int
}

// Paths returns the paths that an entry owns. They must not be modified.
func (c *Cache) Paths(m object.Manager) (*fieldpath.Set, error) {
	c.mu.Lock()
	paths, ok := c.parsed[m.Fields]
	c.mu.Unlock()
	if ok {
		return paths, nil
	}
	paths, err := parse(m)
	if err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parsed == nil || c.size > maxCachedText {
		c.parsed, c.size = map[unique.Handle[string]]*fieldpath.Set{}, 0
	}
	c.parsed[m.Fields] = paths
	c.size += len(m.Fields.Value())
	return paths, nil
}
