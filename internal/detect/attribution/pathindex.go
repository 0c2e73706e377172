package attribution

import (
	"iter"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
)

// pathIndex looks findings up by path. One object can have tens of thousands.
type pathIndex struct {
	findings []compare.Finding
	// sorted holds their positions by path, which puts each path just before those that it leads to.
	sorted []int
}

func newPathIndex(findings []compare.Finding) pathIndex {
	sorted := make([]int, len(findings))
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int { return findings[a].Path.Compare(findings[b].Path) })
	return pathIndex{findings, sorted}
}

// overlapping yields, with its position, each finding that is above, at or below a path.
func (x pathIndex) overlapping(path fieldpath.Path) iter.Seq2[int, compare.Finding] {
	return func(yield func(int, compare.Finding) bool) {
		for depth := range len(path) + 1 {
			prefix := path[:depth]
			first, _ := slices.BinarySearchFunc(x.sorted, prefix, func(i int, p fieldpath.Path) int {
				return x.findings[i].Path.Compare(p)
			})
			for _, i := range x.sorted[first:] {
				other := x.findings[i].Path
				if depth == len(path) {
					other = other[:min(len(other), depth)]
				}
				if !other.Equals(prefix) {
					break
				}
				if !yield(i, x.findings[i]) {
					return
				}
			}
		}
	}
}

// overlaps reports whether any finding is above, at or below a path.
func (x pathIndex) overlaps(path fieldpath.Path) bool {
	for range x.overlapping(path) {
		return true
	}
	return false
}

// has reports whether the same live value was found at the same path.
func (x pathIndex) has(f compare.Finding) bool {
	for _, other := range x.overlapping(f.Path) {
		if len(other.Path) == len(f.Path) && sameLive(other, f) {
			return true
		}
	}
	return false
}
