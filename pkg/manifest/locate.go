package manifest

import (
	"encoding/binary"
	"strconv"

	"gopkg.in/yaml.v3"
)

// lineTable has the line of each member and element of an object, in the order
// of its JSON. Each is a varint of the distance from the one before, so most
// take one byte. It is empty for an object written on one line.
type lineTable string

// Locate returns where a field is declared. Steps are keys, and list indexes
// in decimal. For a field that is not declared it returns the nearest parent
// that is, and at last o.Source. It does no I/O.
func (o *Object) Locate(steps []string) Source { return o.Locator()(steps) }

// Locator returns a Locate for many fields, which parses the object only once. It is not safe for concurrent use.
func (o *Object) Locator() func(steps []string) Source {
	if o.lines == "" {
		return func([]string) Source { return o.Source }
	}
	root := o.nodeTree(new(jsonReader))
	indexes := map[*yaml.Node]map[string]*yaml.Node{}
	return func(steps []string) Source {
		n := root
		for _, step := range steps {
			next := indexedChild(indexes, n, step)
			if next == nil {
				break
			}
			n = next
		}
		return Source{File: o.Source.File, Line: n.Line}
	}
}

// nodeTree returns o as nodes. A member's value has the line of its key.
func (o *Object) nodeTree(r *jsonReader) *yaml.Node {
	values, err := r.read(string(o.JSON()))
	if err != nil || len(values) == 0 {
		return &yaml.Node{Line: o.Source.Line}
	}
	table, line := []byte(o.lines), o.Source.Line
	var number func(*yaml.Node)
	number = func(n *yaml.Node) {
		n.Line = line
		for i, c := range n.Content {
			if n.Kind == yaml.MappingNode && i%2 == 0 {
				continue
			}
			distance, size := binary.Varint(table)
			table, line = table[size:], line+int(distance)
			number(c)
		}
	}
	number(values[0])
	return values[0]
}

// indexedChild is child, but indexes a large map, in which each of thousands of findings may be looked up.
func indexedChild(indexes map[*yaml.Node]map[string]*yaml.Node, n *yaml.Node, step string) *yaml.Node {
	const fewKeys = 32
	if n.Kind != yaml.MappingNode || len(n.Content) <= 2*fewKeys {
		return child(n, step)
	}
	if indexes[n] == nil {
		indexes[n] = make(map[string]*yaml.Node, len(n.Content)/2)
		for i := 0; i < len(n.Content); i += 2 {
			indexes[n][n.Content[i].Value] = n.Content[i+1]
		}
	}
	return indexes[n][step]
}

// child looks one step down in nodes that were read from JSON. It returns nil if nothing is there.
func child(n *yaml.Node, step string) *yaml.Node {
	switch {
	case n == nil:
	case n.Kind == yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			if n.Content[i].Value == step {
				return n.Content[i+1]
			}
		}
	case n.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(n.Content) {
			return n.Content[i]
		}
	}
	return nil
}
