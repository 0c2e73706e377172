package yamledit

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"
)

type nodeKind int

const (
	scalar nodeKind = iota
	mapping
	sequence
	alias
)

// node is a value's place in the text. An empty value starts and ends just after its colon or dash.
type node struct {
	kind nodeKind
	// outer is where the value's anchor or tag begins, and start where the value itself does.
	outer, start, end int
	// style and text are a scalar's.
	style yaml.Style
	text  string
	// flow is set for a collection in brackets, and inFlow for a value inside one.
	flow, inFlow bool
	// shared is set if an alias refers to the value.
	shared  bool
	entries []*entry
	// positions has a mapping's entries by name, once find has been called.
	positions map[string]int
	// entry is the one whose value this is. The root has none.
	entry *entry
}

// entry is a key with its value, or an item of a list.
type entry struct {
	name   string
	isItem bool
	// start is where the key or the dash begins, and indicator where the colon or the dash ends.
	// For an item in brackets, both are where the item begins.
	start, indicator int
	value            *node
}

func (n *node) isBlockScalar() bool { return n.style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (n *node) isBlockCollection() bool { return (n.kind == mapping || n.kind == sequence) && !n.flow }

func (n *node) holdsShared() bool {
	return n.shared || slices.ContainsFunc(n.entries, func(e *entry) bool { return e.value.holdsShared() })
}

func isJSON(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// parseJSON reads the next value. The YAML parser lacks some of JSON's escapes.
func (s source) parseJSON(decoder *jsontext.Decoder) (*node, error) {
	next := func() int { return s.skip(int(decoder.InputOffset()), ",:") }
	n := &node{outer: next(), start: next(), inFlow: true}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if closing := map[jsontext.Kind]jsontext.Kind{'{': '}', '[': ']'}[token.Kind()]; closing != 0 {
		n.kind, n.flow = sequence, true
		if closing == '}' {
			n.kind = mapping
		}
		for decoder.PeekKind() != closing {
			e := &entry{isItem: n.kind == sequence, start: next(), indicator: next()}
			if !e.isItem {
				key, err := decoder.ReadToken()
				if err != nil {
					return nil, err
				}
				e.name, e.indicator = key.String(), s.skip(int(decoder.InputOffset()), "")+1
			}
			e.value, err = s.parseJSON(decoder)
			if err != nil {
				return nil, err
			}
			e.value.entry, n.entries = e, append(n.entries, e)
		}
		_, err = decoder.ReadToken()
	}
	n.end = int(decoder.InputOffset())
	return n, err
}

// locator finds where yaml.v3's nodes end. That library records only where they begin.
type locator struct {
	source
	lines   []int // the offset of each line, as the library counts them
	anchors map[*yaml.Node]*node
	failed  bool
}

func (s source) parseYAML() (*node, error) {
	var document yaml.Node
	err := yaml.Unmarshal([]byte(strings.TrimSuffix(string(s), "\n")+"\n"), &document)
	if err != nil || len(document.Content) == 0 {
		return nil, errLayout
	}
	l := &locator{source: s, lines: []int{0}, anchors: map[*yaml.Node]*node{}}
	for i, r := range s {
		if strings.ContainsRune("\n\u0085\u2028\u2029", r) {
			l.lines = append(l.lines, i+utf8.RuneLen(r))
		}
	}
	root := l.locate(document.Content[0], 0, false)
	if l.failed {
		return nil, errLayout
	}
	return root, nil
}

func (l *locator) offset(y *yaml.Node) int {
	at := l.lines[min(y.Line, len(l.lines))-1]
	for range y.Column - 1 {
		_, size := utf8.DecodeRuneInString(string(l.source[at:]))
		at += size
	}
	return at
}

// locate describes y, which comes after an indicator that ends at after.
func (l *locator) locate(y *yaml.Node, after int, inFlow bool) *node {
	n := &node{outer: l.offset(y), style: y.Style, text: y.Value, inFlow: inFlow, flow: y.Style&yaml.FlowStyle != 0}
	if y.Anchor != "" {
		l.anchors[y] = n
	}
	var propertiesEnd int
	n.start, propertiesEnd = l.skipProperties(n.outer)
	switch y.Kind {
	case yaml.AliasNode:
		n.kind, n.end = alias, n.start+1+len(y.Value)
		if target := l.anchors[y.Alias]; target != nil {
			target.shared = true
		}
	case yaml.MappingNode, yaml.SequenceNode:
		l.locateEntries(n, y)
	default:
		n.end = l.scalarEnd(n)
		if n.end > n.start {
			break
		}
		if y.Anchor != "" || y.Style&yaml.TaggedStyle != 0 {
			n.start, n.end = propertiesEnd, propertiesEnd
		} else {
			n.outer, n.start, n.end = after, after, after
		}
	}
	return n
}

func (l *locator) locateEntries(n *node, y *yaml.Node) {
	n.kind, n.end = sequence, n.start
	size := 1
	if y.Kind == yaml.MappingNode {
		n.kind, size = mapping, 2
	}
	for pair := range slices.Chunk(y.Content, size) {
		e := &entry{isItem: n.kind == sequence}
		switch {
		case !e.isItem:
			key := l.locate(pair[0], n.end, n.flow)
			e.name, e.start, e.indicator = keyName(pair[0]), key.outer, key.end
			if colon := l.skip(key.end, ""); l.at(colon) == ':' {
				e.indicator = colon + 1
			}
		case n.flow:
			e.start = l.offset(pair[0])
			e.indicator = e.start
		default:
			e.start = l.skip(n.end, "")
			e.indicator = e.start + 1
			if l.at(e.start) != '-' {
				l.failed = true
				return
			}
		}
		e.value = l.locate(pair[size-1], e.indicator, n.flow)
		e.value.entry, n.entries, n.end = e, append(n.entries, e), e.value.end
	}
	switch {
	case !n.flow:
		n.start = n.entries[0].start
	case l.at(n.start) == '{' || l.at(n.start) == '[': // the mapping in [a: b] has no brackets
		n.end = min(l.skip(max(n.end, n.start+1), ",")+1, len(l.source))
	}
}

// keyName returns a key as kubectl reads it: `on` is "true".
func keyName(key *yaml.Node) string {
	if key.Kind == yaml.AliasNode {
		key = key.Alias
	}
	if key.Style == 0 && key.Value != "<<" && !isPlain(key.Value, false) {
		for name := range decode(key.Value + ": 0") {
			return name
		}
	}
	return key.Value
}

func (l *locator) scalarEnd(n *node) int {
	switch {
	case n.style&yaml.DoubleQuotedStyle != 0:
		end := n.start + 1
		for ; end < len(l.source) && l.at(end) != '"'; end++ {
			if l.at(end) == '\\' {
				end++
			}
		}
		return min(end+1, len(l.source))
	case n.style&yaml.SingleQuotedStyle != 0:
		return min(l.skip(l.consume(n.start+1, strings.ReplaceAll(n.text, "'", "''")), "")+1, len(l.source))
	case !n.isBlockScalar():
		return l.consume(n.start, n.text)
	}
	end := l.lineEnd(l.consume(l.lineEnd(n.start), n.text))
	// What the value holds past its last visible character is in the blank lines that follow.
	for range strings.Count(strings.TrimSuffix(n.text[len(strings.TrimRight(n.text, blanks)):], "\n"), "\n") {
		end = l.lineEnd(min(end+1, len(l.source)))
	}
	return end
}
