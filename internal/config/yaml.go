package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// parser walks YAML nodes, and gathers every fault instead of stopping at the first.
type parser struct {
	file   string
	faults []error
}

// keys holds a reader for each key that a mapping may have.
type keys map[string]func(value *yaml.Node)

func (p *parser) at(n *yaml.Node) string { return fmt.Sprintf("%s:%d", p.file, n.Line) }

func (p *parser) fault(n *yaml.Node, format string, args ...any) {
	p.faults = append(p.faults, fmt.Errorf("%s: %w", p.at(n), fmt.Errorf(format, args...)))
}

// syntaxError respells the library's "yaml: line 3: ...", which omits the line when it is the first.
func (p *parser) syntaxError(err error) {
	message, numbered := strings.CutPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "line ")
	if !numbered {
		message = " " + message
	}
	p.faults = append(p.faults, fmt.Errorf("%s:%s", p.file, message))
}

func (p *parser) mapping(n *yaml.Node, known keys) {
	p.pairs(n, func(key, value *yaml.Node) {
		if read, ok := known[key.Value]; ok {
			read(value)
		} else {
			p.fault(key, "unknown key %q; the keys here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	})
}

func (p *parser) pairs(n *yaml.Node, visit func(key, value *yaml.Node)) {
	if !p.is(n, yaml.MappingNode, "keys and values") {
		return
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := resolve(pair[0])
		if seen[key.Value] {
			p.fault(key, "key %q is repeated", key.Value)
		}
		seen[key.Value] = true
		visit(key, resolve(pair[1]))
	}
}

func (p *parser) sequence(n *yaml.Node, visit func(item *yaml.Node)) {
	if p.is(n, yaml.SequenceNode, "a list") {
		for _, item := range n.Content {
			visit(resolve(item))
		}
	}
}

func (p *parser) text(n *yaml.Node) string {
	if !p.is(n, yaml.ScalarNode, "a single value") {
		return ""
	}
	return n.Value
}

// word is text that must not be empty.
func (p *parser) word(n *yaml.Node) string {
	if isNull(n) || n.Kind == yaml.ScalarNode && n.Value == "" {
		p.fault(n, "an empty value")
	}
	return p.text(n)
}

// is reports whether n has content of a kind. Null has none, and is no fault.
func (p *parser) is(n *yaml.Node, kind yaml.Kind, want string) bool {
	if isNull(n) {
		return false
	}
	if n.Kind != kind {
		p.fault(n, "expected %s", want)
	}
	return n.Kind == kind
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
