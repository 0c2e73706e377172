package compare

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

func TestOverlapping(t *testing.T) {
	pathOf := func(letters string) (path fieldpath.Path) {
		for name := range strings.SplitSeq(letters, "") {
			path = append(path, fieldpath.PathElement{FieldName: &name})
		}
		return path
	}
	var findings []Finding
	for _, letters := range []string{"a", "ab", "abc", "abd", "ac", "b"} {
		findings = append(findings, Finding{Path: pathOf(letters)})
	}
	for letters, want := range map[string][]int{"ab": {0, 1, 2, 3}, "abdx": {0, 1, 3}, "ad": {0}, "b": {5}, "c": nil} {
		var got []int
		for i := range Overlapping(findings, pathOf(letters)) {
			got = append(got, i)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s overlaps %v, want %v", letters, got, want)
		}
	}
}
