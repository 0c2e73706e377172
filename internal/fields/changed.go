package fields

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"
)

// Changed returns the paths at which two versions of an object differ, in order. It needs no schema:
// owned has what anyone manages in either version, which tells the keys of lists and what is owned whole.
// A list item that came or went is one path, and so is a struct that went. What nobody owns is not compared.
func Changed(before, after *Finder, owned *fieldpath.Set) (changed []fieldpath.Path) {
	var walk func(parent fieldpath.Path, set *fieldpath.Set)
	walk = func(parent fieldpath.Path, set *fieldpath.Set) {
		set.Members.Iterate(func(step fieldpath.PathElement) {
			if _, hasChildren := set.Children.Get(step); hasChildren || IsKeyOf(parent, step) {
				return
			}
			path := append(parent.Copy(), step)
			was, _ := before.Lookup(path)
			is, _ := after.Lookup(path)
			if !reflect.DeepEqual(was, is) {
				changed = append(changed, path)
			}
		})
		set.Children.Iterate(func(step fieldpath.PathElement) {
			path := append(parent.Copy(), step)
			was, existed := before.Lookup(path)
			_, exists := after.Lookup(path)
			if existed != exists && (step.Key != nil || AsMap(was) != nil && !holdsEntries(path)) {
				changed = append(changed, path)
			} else {
				walk(path, set.WithPrefix(step))
			}
		})
	}
	walk(nil, owned)
	slices.SortFunc(changed, fieldpath.Path.Compare)
	return changed
}

// holdsEntries reports whether the map at path, such as .data or a template's labels, is only a bag of separate values.
func holdsEntries(path fieldpath.Path) bool {
	return len(path) == 1 || slices.ContainsFunc(path[len(path)-2:], func(step fieldpath.PathElement) bool {
		return step.FieldName != nil && *step.FieldName == "metadata"
	})
}

// IsKeyOf reports whether a field is one of those that identify the list item that it is in.
func IsKeyOf(item fieldpath.Path, field fieldpath.PathElement) bool {
	if len(item) == 0 || item[len(item)-1].Key == nil || field.FieldName == nil {
		return false
	}
	isField := func(key value.Field) bool { return key.Name == *field.FieldName }
	return slices.ContainsFunc(*item[len(item)-1].Key, isField)
}
