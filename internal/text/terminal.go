package text

import (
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
func Colour(w io.Writer) bool {
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return false
	}
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Safe returns s as one line that a terminal shows and does not obey: control
// characters, bidirectional overrides, other invisible characters and invalid
// UTF-8 are spelled as Go escapes.
func Safe(s string) string {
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
	var line strings.Builder
	if p.gap && p.started {
		line.WriteByte('\n')
	}
	p.gap, p.started = false, true
	line.WriteString(strings.Repeat(" ", indent))
	for _, s := range spans {
		if p.Colour && s.style != plain && s.text != "" {
			line.WriteString("\x1b[" + string(s.style) + "m" + Safe(s.text) + "\x1b[0m")
		} else {
			line.WriteString(Safe(s.text))
		}
	}
	// A bufio.Writer keeps its first error for Flush.
	_, _ = p.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

// paragraph puts one blank line before the next line, unless that is the first.
func (p *printer) paragraph() { p.gap = true }
