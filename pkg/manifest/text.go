package manifest

import (
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// Text returns a file as the text that [Parse] reads: UTF-8 with Unix line ends. Its error is an *Error.
func Text(file string, data []byte) (string, error) {
	text, err := decodeText(data)
	if err != nil {
		return "", err.In(file)
	}
	return text, nil
}

// decodeText honours a byte order mark, as kubectl does. It refuses text that is too large or dense to parse.
func decodeText(data []byte) (string, *Error) {
	if len(data) > maxFileSize {
		return "", tooLarge()
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", Errorf(0, ReasonSyntax, "cannot decode: %w", err)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	text = strings.ReplaceAll(text, "\n"+byteOrderMark, "\n") // files joined by cat keep a mark each
	if err := checkDensity(text); err != nil {
		return "", err
	}
	if !utf8.ValidString(text) {
		line := lineOf(text, strings.IndexRune(text, utf8.RuneError))
		return "", Errorf(line, ReasonSyntax, "not valid UTF-8: save the file in that encoding")
	}
	return text, nil
}

func lineOf(text string, offset int) int {
	return 1 + strings.Count(text[:offset], "\n")
}

// Section is the text between two "---" lines.
type Section struct {
	Text string
	// Offset and Before count the bytes and the lines ahead of the section.
	Offset, Before int
}

// Sections cuts text at each "---" line. kubectl also cuts before it parses, so an
// anchor ends with its document and a broken document does not hide the next.
// A "---" line belongs to a section only if it has content, as in "--- {a: b}".
func Sections(text string) iter.Seq[Section] {
	return func(yield func(Section) bool) {
		var start, offset, before, number int
		for line := range strings.Lines(text) {
			if rest, ok := strings.CutPrefix(line, "---"); ok {
				trimmed := strings.TrimSpace(rest)
				bare := trimmed == "" || trimmed[0] == '#'
				if bare || rest[0] == ' ' || rest[0] == '\t' {
					if !yield(Section{text[start:offset], start, before}) {
						return
					}
					start, before = offset, number
					if bare {
						start, before = offset+len(line), number+1
					}
				}
			}
			offset += len(line)
			number++
		}
		yield(Section{text[start:], start, before})
	}
}
