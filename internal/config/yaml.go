package config

import (
	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/yamlread"
)

// parser reads the parts of a configuration.
type parser struct{ yamlread.Reader }

// list returns a reader that appends each item of a list to items.
func list[T any](p *parser, items *[]T, read func(*yaml.Node) T) func(*yaml.Node) {
	return func(n *yaml.Node) {
		p.Sequence(n, func(n *yaml.Node) { *items = append(*items, read(n)) })
	}
}

// condition is list for one that must not be empty: that would widen its rule, not narrow it.
func condition[T any](p *parser, items *[]T, read func(*yaml.Node) T) func(*yaml.Node) {
	return func(n *yaml.Node) {
		if yamlread.IsNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
			p.Failf(n, "an empty list; leave the key out to match everything")
		}
		list(p, items, read)(n)
	}
}

func (p *parser) words(items *[]string) func(*yaml.Node) { return list(p, items, p.word) }

func (p *parser) flag(value *bool) func(*yaml.Node) {
	return func(n *yaml.Node) {
		if n.Tag != "!!bool" || n.Decode(value) != nil {
			p.Failf(n, "expected true or false")
		}
	}
}

// word is text that must not be empty.
func (p *parser) word(n *yaml.Node) string {
	if yamlread.IsNull(n) || n.Kind == yaml.ScalarNode && n.Value == "" {
		p.Failf(n, "an empty value")
	}
	return p.Text(n)
}
