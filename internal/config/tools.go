package config

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/yamlread"
)

func (p *parser) tool(n *yaml.Node) (t knowntools.Tool) {
	ok := p.Mapping(n, yamlread.Keys{
		"name": func(n *yaml.Node) { t.Name = p.word(n) },
		"managers": func(n *yaml.Node) {
			p.Mapping(n, yamlread.Keys{
				"person": p.words(&t.People), "deployer": p.words(&t.Deployers), "controller": p.words(&t.Controllers),
				"applier": p.words(&t.Appliers), "operator": p.words(&t.Operators),
			})
		},
		"manual":   p.flag(&t.Manual),
		"ownGroup": func(n *yaml.Node) { t.OwnGroup = p.word(n) },
		"keys": func(n *yaml.Node) {
			p.Mapping(n, yamlread.Keys{
				"tracking": p.words(&t.TrackingKeys), "shared": p.words(&t.SharedKeys), "note": p.words(&t.NoteKeys),
				"own": p.words(&t.OwnKeys), "status": p.words(&t.StatusKeys),
			})
		},
		"statusFields": list(p, &t.StatusFields, p.statusField),
		"documents":    list(p, &t.Documents, p.kind),
		"stamps":       list(p, &t.Stamps, p.mark),
		"hooks":        list(p, &t.Hooks, p.mark),
		"keep":         list(p, &t.Keep, p.mark),
		"createOnly":   list(p, &t.CreateOnly, p.mark),
		"patches":      list(p, &t.Patches, p.mark),
		"changes":      list(p, &t.Changes, p.change),
	})
	if !ok {
		return t
	}
	if t.Name == "" {
		p.Failf(n, "a tool needs a name")
	}
	for _, change := range t.Changes {
		if !change.AnyManager && !change.ByWebhook && len(t.Controllers) == 0 {
			p.Failf(n, "nobody could make these changes: list managers.controller, or set anyManager or byWebhook")
			break
		}
	}
	return t
}

func (p *parser) statusField(n *yaml.Node) (f knowntools.Field) {
	ok := p.Mapping(n, yamlread.Keys{
		"kind": func(n *yaml.Node) { f.Kind = p.kind(n) },
		"path": func(n *yaml.Node) { f.Path = p.plainPath(n) },
	})
	if ok && (f.Kind == "" || f.Path == "") {
		p.Failf(n, "a status field needs a kind and a path")
	}
	return f
}

var places = map[string]knowntools.Place{
	"annotation": knowntools.Annotation, "label": knowntools.Label, "either": knowntools.LabelOrAnnotation,
}

func (p *parser) mark(n *yaml.Node) (m knowntools.Mark) {
	ok := p.Mapping(n, yamlread.Keys{
		"key": func(n *yaml.Node) { m.Key = p.word(n) },
		"in": func(n *yaml.Node) {
			var known bool
			m.In, known = places[p.Text(n)]
			if !known {
				p.Failf(n, "a mark is in an annotation, a label or either")
			}
		},
		"values":     condition(p, &m.Values, p.Text),
		"except":     list(p, &m.Except, p.Text),
		"ignoreCase": p.flag(&m.IgnoreCase),
		"list":       p.flag(&m.List),
	})
	if ok && m.Key == "" {
		p.Failf(n, "a mark needs a key")
	}
	return m
}

func (p *parser) change(n *yaml.Node) (c knowntools.Change) {
	ok := p.Mapping(n, yamlread.Keys{
		"kinds":              condition(p, &c.Kinds, p.kind),
		"name":               func(n *yaml.Node) { c.Name = p.word(n) },
		"manager":            func(n *yaml.Node) { c.Manager = p.word(n) },
		"paths":              condition(p, &c.Paths, func(n *yaml.Node) string { return p.pattern(n).String() }),
		"fields":             condition(p, &c.Fields, p.word),
		"when":               condition(p, &c.When, p.mark),
		"additionsOnly":      p.flag(&c.AdditionsOnly),
		"digestOnly":         p.flag(&c.DigestOnly),
		"notedResourcesOnly": p.flag(&c.NotedResourcesOnly),
		"sleepOnly":          p.flag(&c.SleepOnly),
		"recordedIn":         func(n *yaml.Node) { c.RecordedIn = p.word(n) },
		"byWebhook":          p.flag(&c.ByWebhook),
		"anyManager":         p.flag(&c.AnyManager),
		"targetedBy":         func(n *yaml.Node) { c.TargetedBy = p.reference(n) },
	})
	switch {
	case !ok:
	case len(c.Kinds)+len(c.Paths)+len(c.Fields)+len(c.When) == 0:
		p.Failf(n, "this change has no condition; "+
			"to let a controller change anything, list it under the top-level managers")
	case c.TargetedBy.Kind != "" &&
		(len(c.Kinds) == 0 || strings.Contains(strings.Join(c.Kinds, "")+c.TargetedBy.Kind, "*")):
		p.Failf(n, "targetedBy needs kinds, with no * in them or in its own")
	}
	return c
}

func (p *parser) reference(n *yaml.Node) (r knowntools.Reference) {
	ok := p.Mapping(n, yamlread.Keys{
		"kind":      func(n *yaml.Node) { r.Kind = p.kind(n) },
		"qualified": p.flag(&r.Qualified),
		"names":     list(p, &r.Names, p.plainPath),
		"items":     func(n *yaml.Node) { r.Items = p.plainPath(n) },
	})
	if ok && (r.Kind == "" || len(r.Names) == 0) {
		p.Failf(n, "targetedBy needs a kind and names")
	}
	return r
}

func (p *parser) plainPath(n *yaml.Node) string {
	path := p.pattern(n).String()
	if strings.ContainsAny(path, "[*") {
		p.Failf(n, "this path may have only field names, as in .spec.targetRef.name")
	}
	return path
}

func (p *parser) kind(n *yaml.Node) string {
	kind := p.word(n)
	if strings.Contains(kind, "/") {
		p.Failf(n, `%q is not a kind; write it like "Deployment.apps", or "Service" in the core group`, kind)
	}
	return kind
}
