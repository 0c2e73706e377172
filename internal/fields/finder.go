package fields

import (
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Lookup returns the value at path. Of list items with one key, it takes the last.
func Lookup(content map[string]any, path fieldpath.Path) (any, bool) {
	return NewFinder(content).Lookup(path)
}

// Finder looks up many paths in one object, whose lists must not change meanwhile. It is for one goroutine.
type Finder struct {
	root map[string]any
	// indexes has each long list by the address of its first item.
	indexes map[*any]*Index
}

// NewFinder returns a Finder for a decoded object, which may be nil.
func NewFinder(root map[string]any) *Finder { return &Finder{root: root} }

// Lookup returns the value at path. Of list items with one key, it takes the last.
func (f *Finder) Lookup(path fieldpath.Path) (any, bool) {
	var current any = f.root
	for _, step := range path {
		var ok bool
		if step.FieldName != nil {
			current, ok = AsMap(current)[*step.FieldName]
		} else if i := f.Index(AsList(current)).Last(step); i >= 0 {
			current, ok = AsList(current)[i], true
		}
		if !ok {
			return nil, false
		}
	}
	return current, true
}

// Steps returns as much of path as the object has, in the form that a manifest
// gives it: keys, and list indexes in decimal.
func (f *Finder) Steps(path fieldpath.Path) (steps []string) {
	var current any = f.root
	for _, step := range path {
		if step.FieldName != nil {
			child, ok := AsMap(current)[*step.FieldName]
			if !ok {
				break
			}
			current, steps = child, append(steps, *step.FieldName)
			continue
		}
		i := f.Index(AsList(current)).Last(step)
		if i < 0 {
			break
		}
		current, steps = AsList(current)[i], append(steps, strconv.Itoa(i))
	}
	return steps
}

// Index returns the index of a list, which the Finder keeps for the next call.
func (f *Finder) Index(list []any) *Index {
	if len(list) <= shortList {
		return NewIndex(list)
	}
	if f.indexes == nil {
		f.indexes = map[*any]*Index{}
	}
	if f.indexes[&list[0]] == nil {
		f.indexes[&list[0]] = NewIndex(list)
	}
	return f.indexes[&list[0]]
}
