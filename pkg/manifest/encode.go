package manifest

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// encoder writes nodes as compact JSON with sorted keys. After the first
// failure, which it keeps in err, it does nothing.
type encoder struct {
	err *Error
	// expanded counts the bytes that aliases have added to this file.
	expanded, maxExpanded int

	out     []byte
	lines   []byte
	line    int      // of the last entry in lines
	oneLine bool     // every entry so far is on the first line
	stack   []member // the members of each mapping being written
}

// place says how a node was reached.
type place struct {
	depth   int
	aliased bool
}

// cursor is a node, never an alias, and how it was reached. Its node is nil if there is none.
type cursor struct {
	*yaml.Node
	place
}

type member struct {
	key   string
	line  int
	value *yaml.Node
	place place // of the mapping that it is written in
}

func (e *encoder) fail(err *Error) {
	if e.err == nil {
		e.err = err
	}
}

// enter steps down to n, through an alias if it is one. Every walk does so by
// enter, which is what holds the limits.
func (e *encoder) enter(n *yaml.Node, from place) cursor {
	c := cursor{n, place{from.depth + 1, from.aliased}}
	if n.Kind == yaml.AliasNode {
		c.Node, c.aliased = n.Alias, true
	}
	if c.aliased {
		e.expanded += nodeCost + len(c.Value)
		if e.expanded > e.maxExpanded {
			e.fail(Errorf(n.Line, ReasonLimit, "aliases expand to more than %d MiB", e.maxExpanded>>20))
		}
	}
	if c.depth > maxDepth {
		e.fail(tooDeep(n.Line))
	}
	if e.err != nil {
		return cursor{}
	}
	return c
}

func (c cursor) is(kind yaml.Kind) bool { return c.Node != nil && c.Kind == kind }

// encode returns the JSON of c, and the line of everything in it.
func (e *encoder) encode(c cursor) (content, lineTable) {
	e.out, e.lines, e.line, e.oneLine = e.out[:0], e.lines[:0], c.Line, true
	e.value(c)
	if e.oneLine {
		return newContent(e.out), ""
	}
	return newContent(e.out), lineTable(e.lines)
}

func (e *encoder) value(c cursor) {
	switch {
	case c.is(yaml.MappingNode):
		e.mapping(c)
	case c.is(yaml.SequenceNode):
		e.out = append(e.out, '[')
		for i, element := range c.Content {
			e.entry(i, element.Line)
			e.value(e.enter(element, c.place))
		}
		e.out = append(e.out, ']')
	case c.is(yaml.ScalarNode):
		var err error
		e.out, err = e.scalar(c).appendJSON(e.out)
		if err != nil {
			e.fail(Errorf(c.Line, ReasonSyntax, "JSON has no infinity or NaN: quote the value"))
		}
	}
}

func (e *encoder) scalar(c cursor) scalar {
	s, err := resolveScalar(c.Node)
	e.fail(err)
	return s
}

func (e *encoder) mapping(c cursor) {
	first := len(e.stack)
	e.stack = e.appendMembers(e.stack, c)
	members := e.stack[first:]
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })

	e.out = append(e.out, '{')
	written := 0
	for i, m := range members {
		if i+1 < len(members) && members[i+1].key == m.key {
			continue
		}
		e.entry(written, m.line)
		e.out = append(appendString(e.out, m.key), ':')
		e.value(e.enter(m.value, m.place))
		written++
	}
	e.out = append(e.out, '}')
	e.stack = e.stack[:first]
}

// entry starts a member or an element.
func (e *encoder) entry(index, line int) {
	if index > 0 {
		e.out = append(e.out, ',')
	}
	e.lines = binary.AppendVarint(e.lines, int64(line-e.line))
	e.oneLine = e.oneLine && line == e.line
	e.line = line
}

// appendMembers appends the members of c, if it is a mapping, with merges
// spelled out. Of a repeated key the last counts. In kubectl that holds even
// for a merge, which overrides the keys written above it.
func (e *encoder) appendMembers(members []member, c cursor) []member {
	if !c.is(yaml.MappingNode) {
		return members
	}
	members = slices.Grow(members, len(c.Content)/2)
	for i := 0; i < len(c.Content) && e.err == nil; i += 2 {
		key, value := c.Content[i], c.Content[i+1]
		if key.Kind == yaml.ScalarNode && key.Value == "<<" && key.Tag == "!!merge" {
			members = e.appendMerged(members, value, c.place)
		} else {
			members = append(members, member{e.key(e.enter(key, c.place)), key.Line, value, c.place})
		}
	}
	return members
}

func (e *encoder) appendMerged(members []member, value *yaml.Node, at place) []member {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range slices.Backward(sources) {
		c := e.enter(source, at)
		if !c.is(yaml.MappingNode) {
			e.fail(Errorf(source.Line, ReasonSyntax, "<< takes a mapping, or a list of them"))
		}
		members = e.appendMembers(members, c)
	}
	return members
}

func (e *encoder) key(c cursor) string {
	if c.Node == nil {
		return ""
	}
	if c.Kind != yaml.ScalarNode {
		// That is how YAML reads {{ .Values.name }}.
		e.fail(Errorf(c.Line, ReasonSyntax, "a key is a mapping or a list; %s", hintTemplate))
		return ""
	}
	s := e.scalar(c)
	if s.typ == nullType {
		e.fail(Errorf(c.Line, ReasonSyntax, "a key is null: quote it"))
	}
	// Indented by such a space, a field silently moves out of its parent.
	first, size := utf8.DecodeRuneInString(c.Value)
	if size > 1 && c.Style == 0 && strings.ContainsRune(invisible, first) {
		e.fail(Errorf(c.Line, ReasonSyntax, "%s", hintSpace))
	}
	return s.key()
}
