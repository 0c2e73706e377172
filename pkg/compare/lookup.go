package compare

import (
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
)

// Lookup returns the value at path. Of list items with one key, it takes the last.
func Lookup(content map[string]any, path fieldpath.Path) (any, bool) {
	return (&finder{root: content}).lookup(path)
}

// Lookups returns Lookup for many paths in one object, whose lists must not change meanwhile. It is for one goroutine.
func Lookups(content map[string]any) func(fieldpath.Path) (any, bool) {
	return newFinder(content).lookup
}

// finder looks up paths in one object.
type finder struct {
	root map[string]any
	// positions, if it is not nil, indexes long lists, so that many look-ups cost no more than one walk.
	positions map[listKey]map[string]int
}

// listKey names a list, and the fields that its items are indexed by.
type listKey struct {
	first *any
	names string
}

// shortList is the length up to which a search is cheaper than an index.
const shortList = 16

func newFinder(root map[string]any) *finder {
	return &finder{root: root, positions: map[listKey]map[string]int{}}
}

func (f *finder) lookup(path fieldpath.Path) (any, bool) {
	v, depth := f.walk(path, nil)
	if depth < len(path) {
		return nil, false
	}
	return v, true
}

// steps spells as much of path as the object has: keys, and list indexes in decimal.
func (f *finder) steps(path fieldpath.Path) []string {
	var steps []string
	f.walk(path, &steps)
	return steps
}

// walk follows path as far as it leads, and returns the value there and the number of elements followed.
func (f *finder) walk(path fieldpath.Path, steps *[]string) (any, int) {
	var current any = f.root
	for depth, element := range path {
		if element.FieldName != nil {
			child, ok := asMap(current)[*element.FieldName]
			if !ok {
				return current, depth
			}
			if current = child; steps != nil {
				*steps = append(*steps, *element.FieldName)
			}
			continue
		}
		i := f.position(asList(current), element)
		if i < 0 {
			return current, depth
		}
		if current = asList(current)[i]; steps != nil {
			*steps = append(*steps, strconv.Itoa(i))
		}
	}
	return current, len(path)
}

// position returns the index of the last item that element names, or -1.
func (f *finder) position(list []any, element fieldpath.PathElement) int {
	switch {
	case element.Index != nil:
		if *element.Index < len(list) {
			return *element.Index
		}
	case f.positions != nil && len(list) > shortList:
		return f.indexedPosition(list, element)
	default:
		for i, item := range slices.Backward(list) {
			if element.Value != nil && identical(item, (*element.Value).Unstructured()) ||
				element.Key != nil && hasKey(asMap(item), *element.Key) {
				return i
			}
		}
	}
	return -1
}

func (f *finder) indexedPosition(list []any, element fieldpath.PathElement) int {
	var names []string
	var wanted any
	if element.Value != nil {
		wanted = (*element.Value).Unstructured()
	} else if element.Key != nil {
		item := fields{}
		for _, part := range *element.Key {
			names, item[part.Name] = append(names, part.Name), part.Value.Unstructured()
		}
		wanted = item
	}
	key := listKey{&list[0], strings.Join(names, ",")}
	if f.positions[key] == nil {
		f.positions[key] = make(map[string]int, len(list))
		for i, item := range list {
			f.positions[key][spellKey(item, names)] = i
		}
	}
	if i, ok := f.positions[key][spellKey(wanted, names)]; ok {
		return i
	}
	return -1
}

// spellKey gives equal text for the items that hasKey takes as equal. With no names, the item is its own key.
func spellKey(item any, names []string) string {
	if len(names) == 0 {
		return string(encode(item))
	}
	var text []byte
	for _, name := range names {
		if v := asMap(item)[name]; !isZero(v) {
			text = append(text, encode(v)...)
		}
		text = append(text, 0)
	}
	return string(text)
}

func hasKey(item map[string]any, key value.FieldList) bool {
	for _, part := range key {
		want := part.Value.Unstructured()
		if have := item[part.Name]; !identical(have, want) && (have != nil || !isZero(want)) {
			return false
		}
	}
	return true
}
