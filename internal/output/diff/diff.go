// Package diff lays two field values side by side, line by line, for people to read.
package diff

import "slices"

// Op says which side holds a line.
type Op string

// The sorts of line in a diff.
const (
	Same     Op = "same"
	Declared Op = "declared"
	Live     Op = "live"
	// Gap stands for a run of unchanged lines that was left out.
	Gap Op = "gap"
)

// Line is one line of a diff.
type Line struct {
	Op   Op     `json:"op"`
	Text string `json:"text"`
}

// Lines returns a short edit from declared to live, in bounded time. Every line
// of both is in it. In each run of changes the declared lines come first.
func Lines(declared, live []string) []Line {
	matches := commonLines(declared, live)
	lines := slices.Grow([]Line(nil), len(declared)+len(live)-len(matches))
	var i, j int
	for _, m := range matches {
		lines = appendLines(lines, Declared, declared[i:m.declared])
		lines = appendLines(lines, Live, live[j:m.live])
		lines = append(lines, Line{Same, declared[m.declared]})
		i, j = m.declared+1, m.live+1
	}
	lines = appendLines(lines, Declared, declared[i:])
	return appendLines(lines, Live, live[j:])
}

// Shorten keeps the changes and context lines on each side of them, and puts a
// Gap in place of each run of other lines.
func Shorten(lines []Line, context int) []Line {
	keep := make([]bool, len(lines))
	for i, line := range lines {
		if line.Op != Same {
			for j := max(0, i-context); j < min(len(lines), i+context+1); j++ {
				keep[j] = true
			}
		}
	}
	var short []Line
	for i, line := range lines {
		switch {
		case keep[i]:
			short = append(short, line)
		case i == 0 || keep[i-1]:
			short = append(short, Line{Op: Gap})
		}
	}
	return short
}

func appendLines(lines []Line, op Op, texts []string) []Line {
	for _, text := range texts {
		lines = append(lines, Line{op, text})
	}
	return lines
}
