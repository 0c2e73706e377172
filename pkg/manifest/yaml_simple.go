package manifest

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// simpleReader reads the YAML that nearly all manifests are written in, many
// times as fast as yaml.v3. It gives up on all else: anchors, tags, tabs between
// tokens, and every mistake. yaml.v3 then reads the document, so it alone decides
// what is valid. Where both read a document, their nodes have the same kinds,
// values, scalar styles and lines; FuzzSimpleYAML holds them to that.
//
// Each method that returns a node returns nil to give up.
type simpleReader struct {
	text string // it ends with a newline, so a token is always followed by something
	position
	depth   int
	calls   int // of withValueOf
	scratch []byte
	nodeSlabs
}

type position struct{ at, line, lineStart int }

// read returns the one mapping in text, or nil. The nodes are valid until the next call.
func (r *simpleReader) read(text string) *yaml.Node {
	if !strings.HasSuffix(text, "\n") {
		text += "\n" // as readYAML does
	}
	if !isSimpleText(text) {
		return nil
	}
	r.text, r.position, r.depth, r.calls = text, position{line: 1}, 0, 0
	r.reset()
	if r.skipBlanks(); r.column() < 0 {
		return nil
	}
	if n := r.block(-1); n != nil && n.Kind == yaml.MappingNode && r.column() < 0 {
		return n
	}
	return nil
}

// column is -1 at the end of the text.
func (r *simpleReader) column() int {
	if r.at == len(r.text) {
		return -1
	}
	return r.at - r.lineStart
}

// skipBlanks moves past spaces, line ends and comments. It reports whether it left the line.
func (r *simpleReader) skipBlanks() bool {
	line := r.line
	for r.skipWhitespace(); r.at < len(r.text) && r.text[r.at] == '#'; r.skipWhitespace() {
		r.at += strings.IndexByte(r.text[r.at:], '\n')
	}
	return r.line > line
}

func (r *simpleReader) skipWhitespace() {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c == '\n' {
			r.line, r.lineStart = r.line+1, r.at+1
		} else if c != ' ' {
			return
		}
	}
}

// atIndicator reports whether c comes next, as a word of its own.
func (r *simpleReader) atIndicator(c byte) bool {
	return r.at < len(r.text) && r.text[r.at] == c && isSpace(r.text[r.at+1])
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' }

// block reads what starts a line or follows a dash, inside a collection at the
// column parent. Like each reader of whole lines, it stops at the next token.
func (r *simpleReader) block(parent int) *yaml.Node {
	if r.depth++; r.depth > maxDepth {
		return nil
	}
	defer func() { r.depth-- }()
	if r.atIndicator('-') {
		return r.blockSequence()
	}
	start := r.position
	isKey := r.key(false) != nil
	if r.position = start; isKey {
		return r.blockMapping()
	}
	return r.restOfLine(parent)
}

func (r *simpleReader) blockMapping() *yaml.Node {
	n, first, column := r.newNode(yaml.MappingNode, r.line), len(r.pending), r.column()
	for r.column() == column {
		key := r.key(false)
		if key == nil {
			return nil
		}
		var value *yaml.Node
		switch {
		case !r.skipBlanks():
			value = r.restOfLine(column)
		case r.column() > column, r.column() == column && r.atIndicator('-'):
			value = r.block(column)
		default:
			value = r.newNode(yaml.ScalarNode, key.Line)
		}
		if value == nil || r.column() > column {
			return nil
		}
		r.pending = append(r.pending, key, value)
	}
	return r.close(n, first)
}

func (r *simpleReader) blockSequence() *yaml.Node {
	n, first, column := r.newNode(yaml.SequenceNode, r.line), len(r.pending), r.column()
	for r.column() == column && r.atIndicator('-') {
		line := r.line
		r.at++
		var item *yaml.Node
		if r.skipBlanks(); r.column() > column {
			item = r.block(column)
		} else {
			item = r.newNode(yaml.ScalarNode, line)
		}
		if item == nil || r.column() > column {
			return nil
		}
		r.pending = append(r.pending, item)
	}
	return r.close(n, first)
}

// key reads a scalar and its colon.
func (r *simpleReader) key(inFlow bool) *yaml.Node {
	const longest = 1000 // YAML looks only 1,024 characters ahead for the colon
	start := r.position
	n := r.scalar(inFlow)
	if n == nil || !r.atIndicator(':') || r.line > start.line || r.at-start.at > longest {
		return nil
	}
	r.at++
	return n
}

// restOfLine reads a value after which nothing may follow on its last line.
func (r *simpleReader) restOfLine(parent int) *yaml.Node {
	if c := r.text[r.at]; c == '|' || c == '>' {
		return r.blockScalar(parent)
	}
	n := r.inline(false)
	if n != nil && n.Kind == yaml.ScalarNode && n.Style == 0 {
		r.continuePlain(n, parent)
	}
	if !r.skipBlanks() {
		return nil
	}
	return n
}

func (r *simpleReader) inline(inFlow bool) *yaml.Node {
	switch r.text[r.at] {
	case '[':
		return r.flow(yaml.SequenceNode, ']')
	case '{':
		return r.flow(yaml.MappingNode, '}')
	}
	return r.scalar(inFlow)
}

// flow reads a collection in brackets.
func (r *simpleReader) flow(kind yaml.Kind, end byte) *yaml.Node {
	if r.depth++; r.depth > maxDepth {
		return nil
	}
	defer func() { r.depth-- }()
	n, first := r.newNode(kind, r.line), len(r.pending)
	more := func() bool { r.skipBlanks(); return r.at < len(r.text) }
	for r.at++; more(); r.at++ {
		if r.text[r.at] != end && (!r.flowEntry(kind) || !more()) {
			return nil
		}
		if r.text[r.at] == end {
			r.at++
			return r.close(n, first)
		}
		if r.text[r.at] != ',' {
			return nil
		}
	}
	return nil
}

func (r *simpleReader) flowEntry(kind yaml.Kind) bool {
	if kind == yaml.MappingNode {
		key := r.key(true)
		if key == nil || r.skipBlanks() {
			return false
		}
		r.pending = append(r.pending, key)
	}
	value := r.inline(true)
	r.pending = append(r.pending, value)
	return value != nil
}
