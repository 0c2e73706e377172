package diff

import "github.com/aymanbagabas/go-udiff/lcs"

const (
	// exactEdits is how many insertions and deletions the library follows. With
	// more, it matches both ends and leaves the middle as one replacement.
	exactEdits = 100
	// maxSearched bounds the lines that all searches of one diff take in. Past
	// it, what is still unmatched shows as removed and added.
	maxSearched = 2 << 20
	// minSearch is the least that a search counts for, as each has a fixed cost.
	minSearch = 1 << 10
)

// match is a line that both sides have, by its index in each.
type match struct{ declared, live int }

// commonLines returns a long common subsequence, found by Myers' algorithm.
func commonLines(declared, live []string) []match {
	// A line that only one side has cannot match, and would use up the search's edits.
	a, b := linesAlsoIn(declared, live), linesAlsoIn(live, declared)
	m := matcher{budget: maxSearched}
	m.search(a, b)
	return m.matches
}

// side is some of a value's lines, with the index that each has in the value.
type side struct {
	texts   []string
	indexes []int
}

func (s side) slice(from, to int) side { return side{s.texts[from:to], s.indexes[from:to]} }

func linesAlsoIn(lines, others []string) side {
	present := make(map[string]bool, len(others))
	for _, text := range others {
		present[text] = true
	}
	var s side
	for i, text := range lines {
		if present[text] {
			s.texts, s.indexes = append(s.texts, text), append(s.indexes, i)
		}
	}
	return s
}

type matcher struct {
	matches []match
	budget  int
}

// search appends the matches between a and b. It searches again in a
// replacement that the library may have left unexamined.
func (m *matcher) search(a, b side) {
	size := len(a.texts) + len(b.texts)
	if len(a.texts) == 0 || len(b.texts) == 0 || m.budget <= 0 {
		return
	}
	m.budget -= max(size, minSearch)
	diffs := lcs.DiffLines(a.texts, b.texts)
	edits := 0
	for _, d := range diffs {
		edits += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	var i, j int
	for _, d := range diffs {
		m.same(a.slice(i, d.Start), b.slice(j, d.ReplStart))
		i, j = d.End, d.ReplEnd
		if edits >= exactEdits && edits < size {
			m.search(a.slice(d.Start, i), b.slice(d.ReplStart, j))
		}
	}
	m.same(a.slice(i, len(a.texts)), b.slice(j, len(b.texts)))
}

func (m *matcher) same(a, b side) {
	for k := range a.indexes {
		m.matches = append(m.matches, match{a.indexes[k], b.indexes[k]})
	}
}
