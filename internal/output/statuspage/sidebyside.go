package statuspage

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/driftd/driftd/internal/output/diff"
	"github.com/driftd/driftd/internal/report"
)

const (
	diffContext = 3    // unchanged lines on each side of a change
	maxSame     = 100  // unchanged characters on each side of a change
	maxRows     = 200  // of one field, unless the user asks for all
	maxLine     = 1500 // characters, likewise
	maxCodes    = 5    // characters that are named under one line
)

// word is what is marked as a whole: 512Mi against 2Gi, and not just the digits.
var word = regexp.MustCompile(`(?s)[\pL\pN\pM]+|.`)

// maxWord is the length in bytes above which a word, such as a run of base64, is compared letter by letter.
const maxWord = 40

// sideBySide is a field's declared and live values, line against line.
type sideBySide struct {
	Rows []row
	// Cut is set if a change was left out to keep the page small.
	Cut bool
}

// row has neither side if it stands for unchanged lines that were left out.
type row struct{ Declared, Live *cell }

// cell is one line.
type cell struct {
	Changed bool
	Parts   []part
	// Codes names the marked characters that may pass for others, as a Cyrillic letter may for a Latin one.
	Codes []string
}

// Blank reports whether the line has nothing to see.
func (c *cell) Blank() bool {
	return !slices.ContainsFunc(c.Parts, func(p part) bool { return strings.TrimSpace(p.Text) != "" })
}

func (c *cell) marked() string {
	var marked strings.Builder
	for _, p := range c.Parts {
		if p.Marked {
			marked.WriteString(p.Text)
		}
	}
	return marked.String()
}

// part is marked if the line beside it lacks it.
type part struct {
	Text   string
	Marked bool
}

// layOut sets a field's values side by side. Unless full is set, it cuts long ones short.
func layOut(f report.Field, full bool) sideBySide {
	lines := diff.Lines(diff.Values(f.Desired, f.Live))
	if len(lines) > 4*diffContext {
		lines = diff.Shorten(lines, diffContext)
	}
	s := sideBySide{Rows: pairLines(lines)}
	if !full && len(s.Rows) > maxRows {
		s.Rows, s.Cut = s.Rows[:maxRows], true
	}
	for _, r := range s.Rows {
		if r.Declared != nil && r.Live != nil {
			r.markWords()
		}
		for _, c := range []*cell{r.Declared, r.Live} {
			if !full && c != nil && c.clip() {
				s.Cut = true
			}
		}
	}
	return s
}

// pairLines puts each run of live lines beside the declared lines that it replaces.
func pairLines(lines []diff.Line) (rows []row) {
	unpaired := 0 // the first row that a live line may join
	for _, line := range lines {
		c := &cell{Changed: line.Op != diff.Same, Parts: []part{{Text: line.Text}}}
		switch {
		case line.Op == diff.Declared:
			rows = append(rows, row{Declared: c})
			continue
		case line.Op == diff.Gap:
			rows = append(rows, row{})
		case line.Op == diff.Same:
			rows = append(rows, row{c, new(*c)})
		case unpaired < len(rows):
			rows[unpaired].Live = c
			unpaired++
			continue
		default:
			rows = append(rows, row{Live: c})
		}
		unpaired = len(rows)
	}
	return rows
}

// markWords marks each place where the row's two lines differ, and shortens what lies between.
func (r row) markWords() {
	edit := diff.Lines(words(r.Declared.Parts[0].Text), words(r.Live.Parts[0].Text))
	r.Declared.Parts, r.Live.Parts = partsOf(edit, diff.Declared), partsOf(edit, diff.Live)
	declared, live := r.Declared.marked(), r.Live.marked()
	r.Declared.Codes, r.Live.Codes = codes(declared, live), codes(live, declared)
}

// codes names the characters outside ASCII that one text has and the other lacks.
// Many of them are plainly another text, and get no names.
func codes(text, other string) (names []string) {
	seen := map[rune]bool{}
	for _, r := range other {
		seen[r] = true
	}
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.IsGraphic(r) && !seen[r] {
			seen[r] = true
			names = append(names, fmt.Sprintf("%c is %U", r, r))
		}
	}
	if len(names) > maxCodes {
		return nil
	}
	return names
}

func words(line string) (all []string) {
	for _, w := range word.FindAllString(line, -1) {
		if len(w) > maxWord {
			all = append(all, strings.Split(w, "")...)
		} else {
			all = append(all, w)
		}
	}
	return all
}

// partsOf returns one side of an edit of words.
func partsOf(edit []diff.Line, side diff.Op) (parts []part) {
	for len(edit) > 0 {
		var run strings.Builder
		op := edit[0].Op
		for ; len(edit) > 0 && edit[0].Op == op; edit = edit[1:] {
			run.WriteString(edit[0].Text)
		}
		switch op {
		case diff.Same:
			parts = append(parts, part{Text: shorten(run.String())})
		case side:
			parts = append(parts, part{spellBlanks(run.String()), true})
		}
	}
	return parts
}

func shorten(same string) string {
	if runes := []rune(same); len(runes) > 3*maxSame {
		return string(runes[:maxSame]) + " … " + string(runes[len(runes)-maxSame:])
	}
	return same
}

// spellBlanks escapes a change that holds nothing visible, or a tab against spaces would look like none.
func spellBlanks(changed string) string {
	if strings.TrimSpace(strings.Trim(changed, joiners)) != "" {
		return changed
	}
	return strings.Trim(strconv.QuoteToASCII(changed), `"`)
}

// clip cuts the line to maxLine characters, and reports whether it was longer.
func (c *cell) clip() bool {
	left := maxLine
	for i, p := range c.Parts {
		runes := []rune(p.Text)
		if len(runes) > left {
			c.Parts = append(c.Parts[:i:i], part{string(runes[:left]) + "…", p.Marked})
			return true
		}
		left -= len(runes)
	}
	return false
}
