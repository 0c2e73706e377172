package text

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/output/diff"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

const (
	diffContext = 2   // unchanged lines on each side of a change
	diffLines   = 24  // the longest diff, unless verbose
	lineWidth   = 100 // the longest line of a value in characters, unless verbose
	leadIn      = 24  // characters kept before the first difference in a long line
)

// values prints a field's two sides: one above the other if each is a line, else as a diff.
func (p *printer) values(f report.Field) { p.sides(f.Desired, f.Live, "declared", "live") }

func (p *printer) sides(first, second json.RawMessage, firstName, secondName string) {
	declared, live := diff.Values(first, second)
	if len(declared) > 1 || len(live) > 1 {
		p.diff(declared, live, firstName, secondName)
		return
	}
	p.value(firstName+"  ", red, declared, live)
	p.value(fmt.Sprintf("%-*s  ", len(firstName), secondName), green, live, declared)
}

// value prints a value that has one line, or none if it is absent. Other is the value that it is compared with.
func (p *printer) value(label string, style style, lines, other []string) {
	value := span{dim, "(absent)"}
	if lines != nil {
		value = span{style, p.excerpt(strings.Join(lines, ""), strings.Join(other, ""))}
	}
	p.line(4, span{plain, label}, value)
}

func (p *printer) diff(declared, live []string, firstName, secondName string) {
	lines := diff.Lines(declared, live)
	if !p.Verbose {
		lines = diff.Shorten(lines, diffContext)
	}
	p.line(4, span{red, "--- " + firstName}, span{plain, "  "}, span{green, "+++ " + secondName})
	for printed := 0; len(lines) > 0; {
		if printed >= diffLines && !p.Verbose {
			p.more(len(lines))
			return
		}
		removed := leading(lines, diff.Declared)
		added := leading(lines[len(removed):], diff.Live)
		taken := max(1, len(removed)+len(added))
		switch lines[0].Op {
		case diff.Gap:
			p.line(4, span{dim, "  ..."})
		case diff.Same:
			p.line(4, span{dim, "  " + p.excerpt(lines[0].Text, "")})
		default:
			p.changes(red, "- ", removed, added)
			p.changes(green, "+ ", added, removed)
		}
		lines, printed = lines[taken:], printed+taken
	}
}

// changes prints one side of a run of changes. Each side has its own limit, so
// that a long removal cannot hide what replaced it.
func (p *printer) changes(style style, sign string, lines, others []diff.Line) {
	for i, line := range lines {
		if i == diffLines/2 && !p.Verbose {
			p.more(len(lines) - i)
			return
		}
		other := ""
		if i < len(others) {
			other = others[i].Text
		}
		text := p.excerpt(line.Text, other)
		if strings.HasSuffix(text, " ") {
			text = strconv.Quote(text) // or the difference might be invisible
		}
		p.line(4, span{style, sign + text})
	}
}

func (p *printer) more(lines int) {
	p.line(4, span{dim, "  ... " + phrase.Count(lines, "more line") + " (--verbose shows all)"})
}

func leading(lines []diff.Line, op diff.Op) []diff.Line {
	if end := slices.IndexFunc(lines, func(l diff.Line) bool { return l.Op != op }); end >= 0 {
		return lines[:end]
	}
	return lines
}

// excerpt cuts a long line down to the part where it first departs from other.
func (p *printer) excerpt(line, other string) string {
	if p.Verbose {
		return line
	}
	runes, otherRunes := []rune(line), []rune(other)
	if max(len(runes), len(otherRunes)) <= lineWidth {
		return line
	}
	before, after, head := "", "", 0
	for head < min(len(runes), len(otherRunes)) && runes[head] == otherRunes[head] {
		head++
	}
	if head > lineWidth-leadIn {
		before, runes = "...", runes[head-leadIn:]
	}
	if len(runes) > lineWidth {
		after, runes = "...", runes[:lineWidth]
	}
	return before + string(runes) + after
}
