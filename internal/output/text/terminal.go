package text

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Colour reports whether w is a terminal that wants colour. See https://no-color.org.
func Colour(w io.Writer) bool { return os.Getenv("NO_COLOR") == "" && isTerminal(w) }

// isTerminal reports whether w is a terminal that obeys control sequences.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Safe returns s as one line that a terminal shows and does not obey: control
// characters, bidirectional overrides, other invisible characters and invalid
// UTF-8 are spelled as Go escapes.
func Safe(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var safe strings.Builder
	safe.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, s[0])
		case unicode.IsGraphic(r):
			safe.WriteRune(r)
		default:
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return safe.String()
}

// style is the parameter of an ANSI graphic rendition sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// span is a piece of a line. Only printer.line writes one, so no text escapes Safe.
type span struct {
	style style
	text  string
}

// line writes the spans that are not empty.
func (p *printer) line(indent int, spans ...span) {
	line := p.out.AvailableBuffer()
	if p.gap && p.started {
		line = append(line, '\n')
	}
	p.gap, p.started = false, true
	line = append(line, strings.Repeat(" ", indent)...)
	for _, s := range spans {
		if p.Colour && s.style != plain && s.text != "" {
			line = append(line, "\x1b["+string(s.style)+"m"+Safe(s.text)+"\x1b[0m"...)
		} else {
			line = append(line, Safe(s.text)...)
		}
	}
	// A bufio.Writer keeps its first error for Flush.
	_, _ = p.out.Write(append(bytes.TrimRight(line, " "), '\n'))
}

// paragraph puts one blank line before the next line, unless that is the first.
func (p *printer) paragraph() { p.gap = true }
