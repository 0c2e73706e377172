// Package config reads the file that --config names: more field managers, and
// ignore rules.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/pkg/compare"
)

// Load reads a configuration file. An empty path gives the defaults. The error
// has a line for each fault, which starts with the file's name and line.
func Load(path string) (compare.Options, error) {
	if path == "" {
		return compare.Options{}, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return compare.Options{}, fmt.Errorf("read configuration: %w", err)
	}
	p := parser{file: path}
	options := p.document(text)
	if len(p.faults) > 0 {
		return compare.Options{}, errors.Join(p.faults...)
	}
	return options, nil
}

func (p *parser) document(text []byte) (options compare.Options) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for seen := false; ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				p.syntaxError(err)
			}
			return options
		}
		root := document.Content[0]
		if isNull(root) {
			continue
		}
		if seen {
			p.fault(root, "a second document; the configuration is one")
			return options
		}
		seen = true
		p.mapping(root, keys{
			"managers": func(n *yaml.Node) { options.Managers = p.managers(n) },
			"ignore": func(n *yaml.Node) {
				p.sequence(n, func(n *yaml.Node) { options.Rules = append(options.Rules, p.rule(n)) })
			},
		})
	}
}

func (p *parser) managers(n *yaml.Node) (m compare.Managers) {
	var all []string
	class := func(names *[]string) func(*yaml.Node) {
		return func(n *yaml.Node) {
			p.sequence(n, func(n *yaml.Node) {
				name := p.word(n)
				if name != "" && slices.Contains(all, name) {
					p.fault(n, "manager %q is listed twice", name)
				}
				all, *names = append(all, name), append(*names, name)
			})
		}
	}
	p.mapping(n, keys{"person": class(&m.People), "deployer": class(&m.Deployers), "controller": class(&m.Controllers)})
	return m
}

func (p *parser) rule(n *yaml.Node) compare.Rule {
	rule := compare.Rule{Source: p.at(n)}
	faults := len(p.faults)
	p.mapping(n, keys{
		"group":     func(n *yaml.Node) { rule.Group = p.group(n) },
		"kind":      func(n *yaml.Node) { rule.Kind = p.word(n) },
		"namespace": func(n *yaml.Node) { rule.Namespace = p.word(n) },
		"name":      func(n *yaml.Node) { rule.Name = p.word(n) },
		"labels":    func(n *yaml.Node) { rule.Labels = p.labels(n) },
		"reason":    func(n *yaml.Node) { rule.Reason = strings.TrimSpace(p.text(n)) },
		"managers": func(n *yaml.Node) {
			p.condition(n, func(n *yaml.Node) { rule.Managers = append(rule.Managers, p.word(n)) })
		},
		"paths": func(n *yaml.Node) {
			p.condition(n, func(n *yaml.Node) { rule.Paths = append(rule.Paths, p.pattern(n)) })
		},
	})
	conditions := len(rule.Group+rule.Kind+rule.Namespace+rule.Name) + len(rule.Labels) + len(rule.Managers) + len(rule.Paths)
	if conditions == 0 && len(p.faults) == faults {
		p.fault(n, "this rule has no condition, so it would ignore everything")
	}
	return rule
}

// condition reads a list that must not be empty: that would widen its rule, not narrow it.
func (p *parser) condition(n *yaml.Node, item func(*yaml.Node)) {
	if isNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		p.fault(n, "an empty list; leave the key out to match everything")
	}
	p.sequence(n, item)
}

func (p *parser) group(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode && !isNull(n) && n.Value == "" {
		return "core"
	}
	group := p.word(n)
	if strings.Contains(group, "/") || group == "v1" {
		p.fault(n, `%q is an API version; a group is written like "apps", or "core"`, group)
	}
	return group
}

func (p *parser) labels(n *yaml.Node) map[string]string {
	labels := map[string]string{}
	p.pairs(n, func(key, value *yaml.Node) { labels[p.word(key)] = p.text(value) })
	if len(labels) == 0 && (isNull(n) || n.Kind == yaml.MappingNode) {
		p.fault(n, "no labels; leave the key out to match everything")
	}
	return labels
}

func (p *parser) pattern(n *yaml.Node) compare.Pattern {
	text := p.word(n)
	pattern, err := compare.ParsePattern(text)
	if err != nil && text != "" {
		p.fault(n, "%w", err)
	}
	return pattern
}
