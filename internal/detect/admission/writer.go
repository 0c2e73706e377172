package admission

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Writer is who made a write. The zero value means that nobody can be named.
type Writer struct {
	User string
	// changed holds hashes of the paths that the write changed, or is nil if they are too many.
	changed []uint64
}

const maxChangedFields = 32

// Changed reports whether the write changed a value at a path. It does not tell the items of a list
// apart. Known is false if the write changed more than maxChangedFields paths.
func (w Writer) Changed(path fieldpath.Path) (changed, known bool) {
	var hash uint64
	for _, step := range path {
		if step.FieldName != nil {
			hash = pair(hash, *step.FieldName)
		}
	}
	return slices.Contains(w.changed, hash), w.changed != nil
}

func changedFields(was, is map[string]any) []uint64 {
	changed := []uint64{}
	diff(0, was, is, func(path uint64, _ any) {
		if len(changed) <= maxChangedFields && !slices.Contains(changed, path) {
			changed = append(changed, path)
		}
	})
	if len(changed) > maxChangedFields {
		return nil
	}
	return changed
}
