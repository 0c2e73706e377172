package manifest

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"
)

// jsonReader reads JSON into the nodes that YAML is read into. The YAML parser
// would be many times slower, and lacks some of JSON's escapes.
type jsonReader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	text    string
	offset  int // how far lines have been counted
	line    int
	nodeSlabs
}

var errComment = errors.New("it allows no comments")

// read returns each value in text. The nodes are valid until the next call.
func (r *jsonReader) read(text string) ([]*yaml.Node, *Error) {
	r.input.Reset()
	r.input.WriteString(text)
	r.decoder.Reset(&r.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r.text, r.offset, r.line = text, 0, 1
	r.reset()

	var values []*yaml.Node
	for {
		value, err := r.value()
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return nil, r.explain(err)
		}
		values = append(values, value)
	}
}

func (r *jsonReader) value() (*yaml.Node, error) {
	kind := r.decoder.PeekKind()
	if kind == '{' || kind == '[' {
		return r.collection(kind)
	}
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	n := r.node(yaml.ScalarNode)
	n.Value = r.text[r.offset-len(raw) : r.offset]
	if kind == '"' {
		n.Style, n.Value = yaml.DoubleQuotedStyle, n.Value[1:len(raw)-1]
		if strings.Contains(n.Value, `\`) {
			// The only error left is half a surrogate pair, which becomes U+FFFD as in kubectl.
			unquoted, _ := jsontext.AppendUnquote(nil, raw)
			n.Value = string(unquoted)
		}
	} else if kind == '0' && resolvePlain(n.Value).typ == stringType {
		n.Style, n.Tag = yaml.TaggedStyle, "!!float" // out of range, which must not make it a string
	}
	return n, nil
}

func (r *jsonReader) collection(kind jsontext.Kind) (*yaml.Node, error) {
	if _, err := r.decoder.ReadToken(); err != nil {
		return nil, err
	}
	n, end := r.node(yaml.MappingNode), jsontext.Kind('}')
	if kind == '[' {
		n.Kind, end = yaml.SequenceNode, ']'
	}
	first := len(r.pending)
	for r.decoder.PeekKind() != end {
		child, err := r.value()
		if err != nil {
			return nil, err
		}
		r.pending = append(r.pending, child)
	}
	_, err := r.decoder.ReadToken()
	return r.close(n, first), err
}

// node returns a new node on the line of the token just read.
func (r *jsonReader) node(kind yaml.Kind) *yaml.Node {
	offset := int(r.decoder.InputOffset())
	r.line += strings.Count(r.text[r.offset:offset], "\n")
	r.offset = offset
	return r.newNode(kind, r.line)
}

// explain replaces the decoder's message, which quotes the input.
func (r *jsonReader) explain(err error) *Error {
	at := r.offset
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at = min(int(syntax.ByteOffset), len(r.text))
	}
	rest, line := r.text[at:], lineOf(r.text, at)
	cause := "look for a missing or stray comma, quote, backslash or bracket"
	switch {
	case r.decoder.StackDepth() > maxDepth:
		return tooDeep(line)
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause, line = "it ends before its last bracket or quote is closed", r.line
	case strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*"):
		return Errorf(line, ReasonSyntax, "invalid JSON: %w", errComment)
	default:
		if hint := hintAt(r.text, line); hint != "" {
			cause = hint
		}
	}
	return Errorf(line, ReasonSyntax, "invalid JSON: %s", cause)
}
