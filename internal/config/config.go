// Package config reads the file that --config names: ignore rules, more field
// managers and tools, and settings for users and for the scan.
package config

import (
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/yamlread"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
)

// Config is the content of a configuration file.
type Config struct {
	compare.Options
	Users Users
	Scan  Scan
}

// Users classes authenticated users. In a name, * matches any text.
type Users struct {
	// Deployers are those whose writes are releases.
	Deployers []string
}

// Scan narrows the scan.
type Scan struct {
	// Exclude has patterns for the kinds that are not watched, as KIND or KIND.GROUP.
	Exclude []string
}

// Read reads a configuration file. An empty path gives the defaults. The error
// has a line for each mistake, which starts with the file's name and line.
func Read(path string) (Config, error) {
	if path == "" {
		return Config{}, nil
	}
	text, err := manifest.ReadFile(path)
	if err != nil {
		return Config{}, fmt.Errorf("read configuration: %w", err)
	}
	return Parse(path, text)
}

// Parse is Read for a file's content.
func Parse(file string, text []byte) (Config, error) {
	var c Config
	p := parser{yamlread.Reader{File: file}}
	p.Document(text, "the configuration", func(root *yaml.Node) {
		p.Mapping(root, yamlread.Keys{
			"managers": func(n *yaml.Node) { c.Managers = p.managers(n) },
			"ignore":   list(&p, &c.Rules, p.rule),
			"tools":    list(&p, &c.Tools, p.tool),
			"users":    func(n *yaml.Node) { p.Mapping(n, yamlread.Keys{"deployer": p.words(&c.Users.Deployers)}) },
			"scan": func(n *yaml.Node) {
				p.Mapping(n, yamlread.Keys{"exclude": list(&p, &c.Scan.Exclude, p.kind)})
			},
		})
	})
	if len(p.Errs) > 0 {
		return Config{}, errors.Join(p.Errs...)
	}
	return c, nil
}

func (p *parser) managers(n *yaml.Node) (m compare.Managers) {
	listed := map[string]bool{}
	class := func(names *[]string) func(*yaml.Node) {
		return func(n *yaml.Node) {
			p.Sequence(n, func(n *yaml.Node) {
				name := p.word(n)
				if name != "" && listed[name] {
					p.Failf(n, "manager %q is listed twice", name)
				}
				listed[name], *names = true, append(*names, name)
			})
		}
	}
	p.Mapping(n, yamlread.Keys{
		"person": class(&m.People), "deployer": class(&m.Deployers), "controller": class(&m.Controllers),
	})
	return m
}

func (p *parser) rule(n *yaml.Node) compare.Rule {
	rule := compare.Rule{Source: p.At(n)}
	ok := p.Mapping(n, yamlread.Keys{
		"group":     func(n *yaml.Node) { rule.Group = p.group(n) },
		"kind":      func(n *yaml.Node) { rule.Kind = p.word(n) },
		"namespace": func(n *yaml.Node) { rule.Namespace = p.word(n) },
		"name":      func(n *yaml.Node) { rule.Name = p.word(n) },
		"labels":    func(n *yaml.Node) { rule.Labels = p.labels(n) },
		"reason":    func(n *yaml.Node) { rule.Reason = strings.TrimSpace(p.Text(n)) },
		"managers":  condition(p, &rule.Managers, p.word),
		"paths":     condition(p, &rule.Paths, p.pattern),
	})
	identity := rule.Group + rule.Kind + rule.Namespace + rule.Name
	conditions := len(identity) + len(rule.Labels) + len(rule.Managers) + len(rule.Paths)
	if ok && conditions == 0 {
		p.Failf(n, "this rule has no condition, so it would ignore everything")
	}
	return rule
}

func (p *parser) group(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode && !yamlread.IsNull(n) && n.Value == "" {
		return "core"
	}
	group := p.word(n)
	if strings.Contains(group, "/") || group == "v1" {
		p.Failf(n, `%q is an API version; a group is written like "apps", or "core"`, group)
	}
	return group
}

func (p *parser) labels(n *yaml.Node) map[string]string {
	labels := map[string]string{}
	p.Pairs(n, func(key, value *yaml.Node) { labels[p.word(key)] = p.Text(value) })
	if len(labels) == 0 && (yamlread.IsNull(n) || n.Kind == yaml.MappingNode) {
		p.Failf(n, "no labels; leave the key out to match everything")
	}
	return labels
}

func (p *parser) pattern(n *yaml.Node) compare.Pattern {
	text := p.word(n)
	pattern, err := compare.ParsePattern(text)
	if err != nil && text != "" {
		p.Failf(n, "%w", err)
	}
	return pattern
}
