package report

import (
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// escapingWriter spells as \uXXXX the characters that JSON allows in a string and
// a terminal would obey or hide, such as C1 controls and bidirectional overrides.
type escapingWriter struct {
	out io.Writer
	// partial is the start of a character that the last write cut short.
	partial []byte
}

// EscapeJSON returns a writer of JSON that is safe to print on a terminal.
func EscapeJSON(out io.Writer) io.Writer { return &escapingWriter{out: out} }

const deleteCharacter = 0x7f

func (w *escapingWriter) Write(p []byte) (int, error) {
	if len(w.partial) == 0 && !slices.ContainsFunc(p, func(b byte) bool { return b >= deleteCharacter }) {
		return w.out.Write(p)
	}
	text := slices.Concat(w.partial, p)
	escaped := make([]byte, 0, len(text))
	for utf8.FullRune(text) {
		r, size := utf8.DecodeRune(text)
		if r < deleteCharacter || unicode.IsGraphic(r) {
			escaped = append(escaped, text[:size]...)
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
		}
		text = text[size:]
	}
	w.partial = text
	if _, err := w.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(p), nil
}
