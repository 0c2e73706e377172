package fields

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Within reports whether path is root or lies beneath it.
func Within(path, root fieldpath.Path) bool {
	return len(path) >= len(root) && path[:len(root)].Equals(root)
}

// Parent returns a path without its last step. The path must not be empty.
func Parent(path fieldpath.Path) fieldpath.Path { return path[:len(path)-1] }

// LastName returns the name of the field that a path ends in, or "" if it ends in a list item.
func LastName(path fieldpath.Path) string { return NameAt(path, 0) }

// NameAt returns the field name that lies up steps before the last, or "".
func NameAt(path fieldpath.Path, up int) string {
	if up >= len(path) {
		return ""
	}
	return NameOf(path[len(path)-1-up])
}

// NameOf returns the name of the field that a step leads to, or "" for a list item.
func NameOf(step fieldpath.PathElement) string { return ptr.Deref(step.FieldName, "") }

// Child returns the path of a field of parent.
func Child(parent fieldpath.Path, name string) fieldpath.Path {
	return append(slices.Clip(parent), fieldpath.PathElement{FieldName: &name})
}

// CountPresent returns how many of the paths an object has.
func CountPresent(content map[string]any, paths *fieldpath.Set) (n int) {
	finder := NewFinder(content)
	paths.Iterate(func(path fieldpath.Path) {
		if _, ok := finder.Lookup(path); ok {
			n++
		}
	})
	return n
}

// ListAt returns the list at path, or nil.
func ListAt(content map[string]any, path fieldpath.Path) []any {
	node, _ := Lookup(content, path)
	return AsList(node)
}

// KeyOf returns a step into the list at path, if the server tracks it item by
// item. A finding about such a list as a whole is about its order.
func KeyOf(owned *fieldpath.Set, path fieldpath.Path) (fieldpath.PathElement, bool) {
	if steps := FirstSteps(Beneath(owned, path)); len(steps) > 0 && steps[0].Key != nil {
		return steps[0], true
	}
	return fieldpath.PathElement{}, false
}

// FirstSteps lists the ways in which the set's paths begin. One may come twice.
func FirstSteps(set *fieldpath.Set) []fieldpath.PathElement {
	var steps []fieldpath.PathElement
	collect := func(step fieldpath.PathElement) { steps = append(steps, step) }
	set.Members.Iterate(collect)
	set.Children.Iterate(collect)
	return steps
}

// Annotation returns the path of one of an object's annotations.
func Annotation(key string) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", key)
}

// LastApplied is the path of kubectl's last-applied annotation. Its owner tells who applies client-side.
var LastApplied = Annotation(corev1.LastAppliedConfigAnnotation)
