package yamledit

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	sigsyaml "sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/object"
)

// ErrShared means that an edit would change more than one place.
var ErrShared = errors.New("it is behind a YAML anchor that other values share")

var errLayout = errors.New("it is written in a form of YAML that driftd cannot edit safely")

// Document is one YAML document or JSON value of a file.
type Document struct {
	// FirstLine and LastLine are as the file was opened.
	FirstLine, LastLine int

	raw, lineEnd string
	value        map[string]any // nil until it is asked for
}

// Value returns the document's content, which must not be modified. It is nil
// for a document that does not parse, or is not a mapping.
func (d *Document) Value() map[string]any {
	if d.value == nil {
		d.value = decode(newText(d.raw, d.lineEnd).normal)
	}
	return d.value
}

func decode(text string) map[string]any {
	data := []byte(text)
	if !isJSON(text) {
		var err error
		// kubectl ends the last line too, which shows in a final block scalar.
		data, err = sigsyaml.YAMLToJSON([]byte(strings.TrimSuffix(text, "\n") + "\n"))
		if err != nil {
			return nil
		}
	}
	value, _ := object.Decode(data) // nil is the answer for what is not an object
	return value
}

// Rewrite makes the fewest edits that give the document this value. After an error, the document is as it was.
func (d *Document) Rewrite(value map[string]any) error {
	draft := *d
	if draft.Value() == nil {
		return errLayout
	}
	// No removal moves what a later operation names, so they can all come last.
	ops := Diff(draft.value, value)
	for _, removals := range []bool{false, true} {
		some := slices.DeleteFunc(slices.Clone(ops), func(op Op) bool { return (op.Kind == Remove) != removals })
		if err := draft.applyAll(some); err != nil {
			return err
		}
	}
	*d = draft
	return nil
}

// apply tries the natural spelling of a new value, and then one in quotes: a
// block scalar can take in the comments and blank lines that follow it.
func (d *Document) apply(ops []Op) error {
	t := newText(d.raw, d.lineEnd)
	e, err := newEditor(t.normal)
	if err != nil {
		return err
	}
	want := applied(d.value, ops...)
	for _, quoteOnly := range []bool{false, true} {
		e.quoteOnly = quoteOnly
		splices, err := e.edits(ops)
		if err != nil {
			return err
		}
		raw := t.spliced(splices)
		normal := newText(raw, d.lineEnd).normal
		if value := decode(normal); Equal(value, want) {
			if needsFinalNewline(normal) && !needsFinalNewline(t.normal) {
				raw += t.lineEnd
			}
			d.raw, d.value = raw, value
			return nil
		}
	}
	return errLayout
}

// needsFinalNewline reports whether text ends in a block scalar whose last newline only kubectl would supply.
func needsFinalNewline(text string) bool {
	if strings.HasSuffix(text, "\n") || isJSON(text) {
		return false
	}
	asWritten, _ := sigsyaml.YAMLToJSON([]byte(text)) // the caller has decoded it
	ended, _ := sigsyaml.YAMLToJSON([]byte(text + "\n"))
	return !bytes.Equal(asWritten, ended)
}

// editor turns operations into splices of a document's normal form.
type editor struct {
	source
	layout
	root *node
}

func newEditor(text string) (*editor, error) {
	e := &editor{source: source(text)}
	var err error
	e.json = isJSON(text)
	if e.json {
		e.root, err = e.parseJSON(newJSONDecoder(text))
	} else {
		e.root, err = e.parseYAML()
	}
	if err != nil {
		return nil, errLayout // a parser's own message may quote a value
	}
	e.learnLayout()
	return e, nil
}

// find returns the index of the entry that a step leads to. Of a repeated key, the last counts.
func (n *node) find(step string) (int, error) {
	if n.shared || n.kind == alias {
		return 0, ErrShared
	}
	if i, err := strconv.Atoi(step); n.kind == sequence && err == nil && i < len(n.entries) {
		return i, nil
	}
	if n.positions == nil && n.kind == mapping {
		n.positions = make(map[string]int, len(n.entries))
		for i, e := range n.entries {
			n.positions[e.name] = i
		}
	}
	if i, ok := n.positions[step]; ok {
		return i, nil
	}
	if _, merges := n.positions["<<"]; merges {
		return 0, ErrShared
	}
	return 0, errLayout
}

// Equal reports whether two values are the same. 1 and 1.0 are.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case int64:
		return b == any(a) || b == any(float64(a))
	case float64:
		whole, ok := b.(int64)
		return b == any(a) || ok && float64(whole) == a
	}
	return reflect.DeepEqual(a, b)
}

// Marshal writes a mapping or a list as a new YAML document, with kubectl's indentation and the usual order of keys.
func Marshal(value any) ([]byte, error) {
	for _, quoteOnly := range []bool{false, true} {
		l := layout{step: 2, quoteOnly: quoteOnly}
		if nested := map[string]any{"value": value}; hasEntries(value) && Equal(decode(l.block(nested, 0)), nested) {
			return []byte(l.block(value, 0) + "\n"), nil
		}
	}
	return nil, errLayout
}
