package manifest

import (
	"bytes"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// decodeText returns data as UTF-8 with Unix line ends and no byte order marks, unless it is too dense to parse.
func decodeText(data []byte) (string, *Error) {
	if bytes.HasPrefix(data, []byte("\x00GITCRYPT")) {
		return "", Errorf(0, ReasonSyntax, "encrypted with git-crypt: unlock the repository")
	}
	if wide := WideEncoding(data); wide != nil {
		decoded, err := wide.NewDecoder().Bytes(data)
		// The decoder replaces what it cannot read, and does not say so.
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			return "", Errorf(0, ReasonSyntax, "damaged UTF-16 or UTF-32: save the file as UTF-8")
		}
		data = decoded
	}
	text := strings.TrimLeft(string(data), byteOrderMark)
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	// Files joined by cat keep a mark each.
	text = strings.ReplaceAll(text, "\n"+byteOrderMark, "\n")

	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", Errorf(lineOf(text, at), ReasonSyntax, "holds a NUL byte: the file is binary, damaged, or in two encodings")
	}
	if !utf8.ValidString(text) {
		at := strings.IndexRune(text, utf8.RuneError)
		return "", Errorf(lineOf(text, at), ReasonSyntax, "not valid UTF-8: save the file in that encoding")
	}
	if err := checkDensity(text); err != nil {
		return "", err
	}
	return text, nil
}

// WideEncoding recognises UTF-16 and UTF-32 by their byte order mark, or by
// the zeros around a first ASCII character. It returns nil for UTF-8.
func WideEncoding(data []byte) encoding.Encoding {
	head := string(data[:min(len(data), 4)])
	switch {
	case len(head) < 2 || head == "\x00\x00\x00\x00":
		return nil
	case head == "\xff\xfe\x00\x00" || head[1:] == "\x00\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case head[:2] == "\x00\x00":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case head[:2] == "\xff\xfe" || head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case head[:2] == "\xfe\xff" || head[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Text returns a file as the UTF-8 that [Parse] reads. Its error is an *Error.
func Text(file string, data []byte) (string, error) {
	text, err := decodeText(data)
	if err != nil {
		return "", err.In(file)
	}
	return text, nil
}

func lineOf(text string, offset int) int {
	return 1 + strings.Count(text[:offset], "\n")
}

// sections cuts text at each "---" line, and yields every part with the number
// of lines before it. kubectl also cuts before it parses, so an anchor ends
// with its document and a broken document does not hide the next.
func sections(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var start, offset, before, number int
		for line := range strings.Lines(text) {
			if rest, ok := strings.CutPrefix(line, "---"); ok {
				trimmed := strings.TrimSpace(rest)
				bare := trimmed == "" || trimmed[0] == '#'
				if bare || rest[0] == ' ' || rest[0] == '\t' {
					if !yield(before, text[start:offset]) {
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
		yield(before, text[start:])
	}
}
