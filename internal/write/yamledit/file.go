// Package yamledit changes values in YAML and JSON text, and keeps every other
// byte: comments, quotes, order, indentation, line ends and byte order marks.
//
// Values are as kubectl reads them: maps, slices, strings, int64, float64, bool
// and nil. Each edit is checked by reading its result, so it is right or refused.
package yamledit

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/driftd/driftd/pkg/manifest"
)

const byteOrderMark = "\ufeff"

// File is the text of a file, cut into documents.
type File struct {
	// Documents holds all of the text. A separator, or a run of comments, is a document without a value.
	Documents []*Document
}

// Open cuts a file as kubectl does. It parses no YAML yet, so a broken document does not hide the others.
func Open(data []byte) (*File, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("the file is not in UTF-8: save it in that encoding")
	}
	f, whole := new(File), newText(string(data), "\n")
	cut, rawCut, line := 0, int32(0), 1
	for _, end := range boundaries(whole.normal) {
		part, raw := whole.normal[cut:end], whole.raw[rawCut:whole.offsets[end]]
		last := line + strings.Count(strings.TrimSuffix(part, "\n"), "\n")
		f.Documents = append(f.Documents, &Document{FirstLine: line, LastLine: last, raw: raw, lineEnd: whole.lineEnd})
		cut, rawCut, line = end, whole.offsets[end], line+strings.Count(part, "\n")
	}
	return f, nil
}

// Bytes returns the file with the edits made so far.
func (f *File) Bytes() []byte {
	var data []byte
	for _, d := range f.Documents {
		data = append(data, d.raw...)
	}
	return data
}

// boundaries returns the offset at which each document ends.
func boundaries(text string) (ends []int) {
	for section := range manifest.Sections(text) {
		for _, end := range slices.Concat([]int{0}, jsonBoundaries(section.Text), []int{len(section.Text)}) {
			ends = append(ends, section.Offset+end)
		}
	}
	return slices.Compact(ends[1:]) // the first is where the text starts
}

// jsonBoundaries returns where each value but the last ends, if text is a stream of JSON objects.
func jsonBoundaries(text string) []int {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil
	}
	var ends []int
	for decoder := newJSONDecoder(text); ; {
		if err := decoder.SkipValue(); errors.Is(err, io.EOF) {
			return ends[:len(ends)-1]
		} else if err != nil {
			return nil
		}
		ends = append(ends, int(decoder.InputOffset()))
	}
}

func newJSONDecoder(text string) *jsontext.Decoder {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	return jsontext.NewDecoder(strings.NewReader(text), lenient...)
}

// text is raw text beside its normal form, which has Unix line ends and no byte order marks.
type text struct {
	raw, normal string
	// offsets has the place in raw of each byte of normal, and of its end.
	offsets []int32
	// lineEnd is the commonest in raw.
	lineEnd string
}

func newText(raw, defaultLineEnd string) text {
	t := text{raw: raw, offsets: make([]int32, 0, len(raw)+1), lineEnd: defaultLineEnd}
	normal := make([]byte, 0, len(raw))
	counts := map[string]int{}
	for i := 0; i < len(raw); {
		if (len(normal) == 0 || normal[len(normal)-1] == '\n') && strings.HasPrefix(raw[i:], byteOrderMark) {
			i += len(byteOrderMark)
			continue
		}
		c, size := raw[i], 1
		if c == '\r' || c == '\n' {
			c = '\n'
			if strings.HasPrefix(raw[i:], "\r\n") {
				size = 2
			}
			end := raw[i : i+size]
			counts[end]++
			if counts[end] > counts[t.lineEnd] {
				t.lineEnd = end
			}
		}
		normal, t.offsets = append(normal, c), append(t.offsets, int32(i))
		i += size
	}
	t.normal, t.offsets = string(normal), append(t.offsets, int32(len(raw)))
	return t
}

// splice replaces a range of the normal form.
type splice struct {
	start, end int
	with       string
}

// spliced returns the raw text after the splices, which are in order.
func (t text) spliced(splices []splice) string {
	var out strings.Builder
	done := int32(0)
	for _, s := range splices {
		out.WriteString(t.raw[done:t.offsets[s.start]])
		out.WriteString(strings.ReplaceAll(s.with, "\n", t.lineEnd))
		done = t.offsets[s.end]
	}
	return out.String() + t.raw[done:]
}
