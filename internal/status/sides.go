package status

import (
	"unicode"

	"github.com/driftd/driftd/internal/diff"
	"github.com/driftd/driftd/internal/report"
)

const (
	diffContext = 3   // unchanged lines on each side of a change
	maxRows     = 100 // of one field
	maxChanged  = 600 // characters in the changed part of a line
	maxSame     = 150 // characters on each side of it
	maxWord     = 12
)

// sides is a field's declared and live values, line against line.
type sides struct {
	Rows []row
	More int
}

// row has neither side if it stands for unchanged lines that were left out.
type row struct{ Declared, Live *cell }

// cell is one line. Marked is the part that differs from the line beside it.
type cell struct {
	Changed               bool
	Before, Marked, After string
}

func sidesOf(f report.Field) sides {
	lines := diff.Lines(diff.Values(f.Desired, f.Live))
	if len(lines) > 4*diffContext {
		lines = diff.Shorten(lines, diffContext)
	}
	var rows []row
	unpaired := 0 // the first row that a live line may join
	for _, line := range lines {
		c := &cell{Changed: line.Op != diff.Same, Before: line.Text}
		switch {
		case line.Op == diff.Declared:
			rows = append(rows, row{Declared: c})
			continue
		case line.Op == diff.Gap:
			rows = append(rows, row{})
		case line.Op == diff.Same:
			rows = append(rows, row{c, &cell{Before: line.Text}})
		case unpaired < len(rows):
			rows[unpaired].Live = c
			unpaired++
			continue
		default:
			rows = append(rows, row{Live: c})
		}
		unpaired = len(rows)
	}
	shown := rows[:min(len(rows), maxRows)]
	for _, r := range shown {
		r.mark()
	}
	return sides{shown, len(rows) - len(shown)}
}

// mark finds where two lines differ, and shortens long ones around that place.
func (r row) mark() {
	if r.Declared != nil && r.Live != nil && r.Live.Changed {
		head, tail := commonWords([]rune(r.Declared.Before), []rune(r.Live.Before))
		for _, c := range []*cell{r.Declared, r.Live} {
			line := []rune(c.Before)
			c.Before, c.Marked, c.After = string(line[:head]), clip(line[head:len(line)-tail], maxChanged), clip(line[len(line)-tail:], maxSame)
			if head > maxSame {
				c.Before = "…" + string(line[head-maxSame:head])
			}
		}
		return
	}
	for _, c := range []*cell{r.Declared, r.Live} {
		if c != nil {
			c.Before = clip([]rune(c.Before), maxChanged)
		}
	}
}

// commonWords is diff.CommonEnds, but does not split a short word: 512Mi against 2Gi is marked whole.
func commonWords(a, b []rune) (head, tail int) {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	head, tail = diff.CommonEnds(a, b)
	for limit := max(0, head-maxWord); head > limit && inWord(a[head-1]); {
		head--
	}
	for limit := max(0, tail-maxWord); tail > limit && inWord(a[len(a)-tail]); {
		tail--
	}
	return head, tail
}

func clip(line []rune, limit int) string {
	if len(line) > limit {
		return string(line[:limit]) + "…"
	}
	return string(line)
}
