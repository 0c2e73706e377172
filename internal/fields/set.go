package fields

import "sigs.k8s.io/structured-merge-diff/v4/fieldpath"

// Beneath returns what the set holds under path, relative to it. The result must not be modified.
func Beneath(set *fieldpath.Set, path fieldpath.Path) *fieldpath.Set {
	for _, step := range path {
		set = set.WithPrefix(step)
	}
	return set
}

// Touches reports whether the set holds path, or a path beneath it.
func Touches(set *fieldpath.Set, path fieldpath.Path) bool {
	return set.Has(path) || !Beneath(set, path).Empty()
}

// Covers reports whether the set holds path, or a path above it.
func Covers(set *fieldpath.Set, path fieldpath.Path) bool {
	for _, step := range path {
		if set.Members.Has(step) {
			return true
		}
		set = set.WithPrefix(step)
	}
	return false
}

// Overlaps reports whether the set holds path, or a path above or beneath it.
func Overlaps(set *fieldpath.Set, path fieldpath.Path) bool {
	return Covers(set, path) || !Beneath(set, path).Empty()
}
