package manifest

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// stream reads consecutive sections of a text with one YAML decoder, because
// setting up a decoder costs as much as reading a small document.
type stream struct {
	text    string
	decoder *yaml.Decoder
	// start is the first section that the decoder read, and next the offset of the one that it would read now.
	start Section
	next  int
}

const separator = "---\n"

// read returns the document in a section, or nil if that section must be read alone.
func (s *stream) read(section Section) *yaml.Node {
	end := section.Offset + len(section.Text)
	if !isPlain(section.Text) || end < len(s.text) && !strings.HasPrefix(s.text[end:], separator) {
		return nil
	}
	if s.decoder == nil || s.next != section.Offset {
		s.decoder, s.start = yaml.NewDecoder(strings.NewReader(s.text[section.Offset:])), section
	}
	var document yaml.Node
	if s.decoder.Decode(&document) != nil || !fillsSection(document.Content[0]) {
		return nil // a fault may be in the next section
	}
	s.next = end + len(separator)
	shiftLines(&document, s.start.Before-section.Before)
	return document.Content[0]
}

// crossesDocuments has what may read differently in a stream than alone: anchors,
// markers, directives, the bare tag, and the line breaks that Sections does not know.
var crossesDocuments = []string{"&", "---", "...", "%", " ! ", byteOrderMark, "\u0085", "\u2028", "\u2029"}

func isPlain(section string) bool {
	has := func(text string) bool { return strings.Contains(section, text) }
	return !isBlank(section) && strings.HasSuffix(section, "\n") && !slices.ContainsFunc(crossesDocuments, has)
}

// fillsSection reports whether root is a block mapping at the margin, which only a marker can end.
func fillsSection(root *yaml.Node) bool {
	return root.Kind == yaml.MappingNode && root.Style == 0 && root.Content[0].Column == 1
}
