package compare

import (
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/schema"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/driftd/driftd/internal/fields"
)

// pathStack is the way from the root to the current value. It is reused as the walk
// goes on, and costs nothing until a difference needs it as a path.
type pathStack []step

// step leads to a named child of holder or, if list is set, to an item.
type step struct {
	name   string
	holder map[string]any

	list  *node
	index int
	item  any
}

func (p *pathStack) push(s step) { *p = append(*p, s) }

func (p *pathStack) pop() { *p = (*p)[:len(*p)-1] }

// name returns the name of the step that lies up steps before the last.
func (p pathStack) name(up int) string {
	if up >= len(p) {
		return ""
	}
	return p[len(p)-1-up].name
}

// inMetadata reports whether the path, less its last up steps, leads to labels
// or annotations. Going by name also finds them in a CRD's pod template.
func (p pathStack) inMetadata(up int) bool {
	return p.name(up+1) == "metadata" && (p.name(up) == "labels" || p.name(up) == "annotations")
}

func (p pathStack) path() fieldpath.Path {
	path := make(fieldpath.Path, len(p))
	for i, s := range p {
		path[i] = s.element()
	}
	return path
}

func (s step) element() fieldpath.PathElement {
	switch {
	case s.list == nil:
		return fieldpath.PathElement{FieldName: new(s.name)}
	case s.list.listType != schema.Associative:
		return fieldpath.PathElement{Index: new(s.index)}
	case len(s.list.keys) == 0:
		return fieldpath.PathElement{Value: new(value.NewValueInterface(s.item))}
	}
	key := make(value.FieldList, 0, len(s.list.keys))
	for _, name := range s.list.keys {
		if v := s.list.keyOf(s.item, name); v != nil {
			key = append(key, value.Field{Name: name, Value: value.NewValueInterface(v)})
		}
	}
	return fieldpath.PathElement{Key: &key}
}

// written returns the path as a manifest spells it: keys, and indexes in decimal.
func (p pathStack) written() []string {
	steps := make([]string, len(p))
	for i, s := range p {
		steps[i] = s.name
		if s.list != nil {
			steps[i] = strconv.Itoa(s.index)
		}
	}
	return steps
}

// keyOf returns one part of a list item's key.
func (n *node) keyOf(item any, name string) any {
	if v := fields.AsMap(item)[name]; v != nil {
		return v
	}
	if f := n.items.fields[name]; f != nil {
		return f.keyDefault
	}
	return nil
}

// under reports whether path starts with these field names.
func under(path fieldpath.Path, names ...string) bool {
	return len(path) >= len(names) && slices.EqualFunc(path[:len(names)], names,
		func(step fieldpath.PathElement, name string) bool { return fields.NameOf(step) == name })
}
