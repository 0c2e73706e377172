// Package diff lays two field values side by side, line by line, for people to read.
package diff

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

// maxCells bounds the time and memory of one diff. Past it, everything between
// the first and the last difference counts as replaced.
const maxCells = 1 << 20

// Lines returns a shortest edit from declared to live. In each run of changes
// the declared lines come first.
func Lines(declared, live []string) []Line {
	head, tail := CommonEnds(declared, live)
	lines := appendLines(nil, Same, declared[:head])
	a, b := declared[head:len(declared)-tail], live[head:len(live)-tail]
	if len(a)*len(b) <= maxCells {
		common := commonLengths(a, b)
		i, j := 0, 0
		for i < len(a) && j < len(b) {
			switch {
			case a[i] == b[j]:
				lines = append(lines, Line{Same, a[i]})
				i, j = i+1, j+1
			case common[i+1][j] >= common[i][j+1]:
				lines = append(lines, Line{Declared, a[i]})
				i++
			default:
				lines = append(lines, Line{Live, b[j]})
				j++
			}
		}
		a, b = a[i:], b[j:]
	}
	lines = appendLines(lines, Declared, a)
	lines = appendLines(lines, Live, b)
	return appendLines(lines, Same, declared[len(declared)-tail:])
}

// CommonEnds returns the lengths of the prefix and the suffix that a and b
// share. The two never overlap.
func CommonEnds[T comparable](a, b []T) (head, tail int) {
	shortest := min(len(a), len(b))
	for head < shortest && a[head] == b[head] {
		head++
	}
	for head+tail < shortest && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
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

// commonLengths gives at [i][j] the length of the longest common subsequence of a[i:] and b[j:].
func commonLengths(a, b []string) [][]int32 {
	table := make([][]int32, len(a)+1)
	table[len(a)] = make([]int32, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		table[i] = make([]int32, len(b)+1)
		for j := len(b) - 1; j >= 0; j-- {
			if a[i] == b[j] {
				table[i][j] = table[i+1][j+1] + 1
			} else {
				table[i][j] = max(table[i+1][j], table[i][j+1])
			}
		}
	}
	return table
}

func appendLines(lines []Line, op Op, texts []string) []Line {
	for _, text := range texts {
		lines = append(lines, Line{op, text})
	}
	return lines
}
