package yamledit

import (
	"strings"
	"unicode/utf8"
)

const blanks = " \t\n"

// source is a document's text, with Unix line ends.
type source string

// at returns the byte at an offset, or 0 past the end.
func (s source) at(i int) byte {
	if i >= len(s) {
		return 0
	}
	return s[i]
}

func (s source) between(start, end int) string { return string(s[start:end]) }

func (s source) lineStart(i int) int { return strings.LastIndexByte(string(s[:i]), '\n') + 1 }

// lineEnd returns the offset of the line's newline, or the end of the text.
func (s source) lineEnd(i int) int {
	if n := strings.IndexByte(string(s[i:]), '\n'); n >= 0 {
		return i + n
	}
	return len(s)
}

func (s source) column(i int) int { return utf8.RuneCountInString(s.between(s.lineStart(i), i)) }

// indentation returns the white space that the line at i begins with.
func (s source) indentation(i int) string {
	line := s.between(s.lineStart(i), s.lineEnd(i))
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (s source) startsLine(i int) bool { return s.lineStart(i)+len(s.indentation(i)) == i }

// endsLine reports whether at most a comment follows i on its line.
func (s source) endsLine(i int) bool { return s.skip(i, "") >= s.lineEnd(i) }

// skip returns the first offset from i on that is not white space, a comment, or one of also.
func (s source) skip(i int, also string) int {
	for i < len(s) {
		switch {
		case s[i] == '#':
			i = s.lineEnd(i)
		case strings.IndexByte(blanks+also, s[i]) >= 0:
			i++
		default:
			return i
		}
	}
	return len(s)
}

// skipProperties returns where a value begins after any anchor and tag at i, and where those end.
func (s source) skipProperties(i int) (start, end int) {
	for end = i; s.at(i) == '&' || s.at(i) == '!'; i = s.skip(end, "") {
		end = len(s)
		if n := strings.IndexAny(string(s[i:]), blanks+",]}"); n >= 0 {
			end = i + n
		}
	}
	return i, end
}

// consume returns the offset at which the text from i on has held all the visible bytes of value.
// Folding and indentation change only the white space between them.
func (s source) consume(i int, value string) int {
	isBlank := func(c byte) bool { return strings.IndexByte(blanks, c) >= 0 }
	for _, c := range []byte(value) {
		if isBlank(c) {
			continue
		}
		for i < len(s) && isBlank(s[i]) {
			i++
		}
		i = min(i+1, len(s))
	}
	return i
}
