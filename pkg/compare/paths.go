package compare

import (
	"iter"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
)

// PathsOf returns the paths of these findings.
func PathsOf(findings []Finding) *fieldpath.Set {
	paths := fieldpath.NewSet()
	for _, f := range findings {
		paths.Insert(f.Path)
	}
	return paths
}

// Overlapping yields each finding that is above, at or beneath a path, with its position.
// The findings must be sorted by path, as a Result's are. One object can have tens of thousands.
func Overlapping(findings []Finding, path fieldpath.Path) iter.Seq2[int, Finding] {
	byPath := func(f Finding, path fieldpath.Path) int { return f.Path.Compare(path) }
	return func(yield func(int, Finding) bool) {
		for depth := range len(path) {
			if i, found := slices.BinarySearchFunc(findings, path[:depth], byPath); found && !yield(i, findings[i]) {
				return
			}
		}
		// A path sorts just before those beneath it.
		i, _ := slices.BinarySearchFunc(findings, path, byPath)
		for i < len(findings) && fields.Within(findings[i].Path, path) && yield(i, findings[i]) {
			i++
		}
	}
}

// SameLive reports whether two findings have the same live value at the same path.
func (f Finding) SameLive(other Finding) bool {
	return f.LiveSum == other.LiveSum && (f.Change == Removed) == (other.Change == Removed) && f.Path.Equals(other.Path)
}
