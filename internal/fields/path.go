package fields

import "sigs.k8s.io/structured-merge-diff/v4/fieldpath"

// Within reports whether path is root or lies beneath it.
func Within(path, root fieldpath.Path) bool {
	return len(path) >= len(root) && path[:len(root)].Equals(root)
}

// Parent returns a path without its last step. The path must not be empty.
func Parent(path fieldpath.Path) fieldpath.Path { return path[:len(path)-1] }

// LastName returns the name of the field that a path ends in, or "" if it ends in a list item.
func LastName(path fieldpath.Path) string {
	if len(path) == 0 || path[len(path)-1].FieldName == nil {
		return ""
	}
	return *path[len(path)-1].FieldName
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
