package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/object"
)

// Rule ignores the differences that meet all of its conditions. An empty
// condition is met by everything, and * in one matches any text.
type Rule struct {
	// Group is "core" for the core group.
	Group, Kind, Namespace, Name string
	// Labels are looked for in the manifest, so that labelling a live object hides nothing.
	Labels map[string]string
	// Managers and Paths are each met by any one of their items. A rule with
	// neither ignores the whole object, even its absence.
	Managers []string
	Paths    []Pattern
	// Fields count as more Paths. Each is a field's steps, as in Problem, and need not be declared.
	Fields [][]string
	// LiveFields, if set, gives more Fields, whose list indexes count in the live object.
	LiveFields FieldSelector

	// Reason is shown beside what the rule ignores.
	Reason string
	// Source says where the rule stands: "driftd.yaml:12".
	Source string
}

// FieldSelector finds fields by an object's content. It is asked only about an object that differs.
type FieldSelector interface {
	In(object []byte) [][]string
}

func (r Rule) selects(id object.ID, labels map[string]string) bool {
	meets := func(pattern, text string) bool { return pattern == "" || wildcard.Match(pattern, text) }
	if !meets(r.Name, id.Name) { // first, as it rules out the most
		return false
	}
	for key, pattern := range r.Labels {
		if label, ok := labels[key]; !ok || !wildcard.Match(pattern, label) {
			return false
		}
	}
	if id.Group == "" {
		id.Group = "core"
	}
	return meets(r.Group, id.Group) && meets(r.Kind, id.Kind) && meets(r.Namespace, id.Namespace)
}

// Ignores returns the first rule in Options that covers a manager's change to a
// field of an object with these labels. A nil path asks about the whole object.
func (c *Comparator) Ignores(id object.ID, labels map[string]string, path fieldpath.Path, manager string) (Rule, bool) {
	for _, rule := range c.current().Rules {
		if rule.selects(id, labels) && (boundRule{Rule: rule}).covers(path, manager) {
			return rule, true
		}
	}
	return Rule{}, false
}

// boundRule is a rule whose Fields have been found in one object.
type boundRule struct {
	Rule
	fields *pathSet
	// liveFields is nil without LiveFields.
	liveFields func() *pathSet
}

// covers takes a nil path for the whole object.
func (r boundRule) covers(path fieldpath.Path, manager string) bool {
	byPath := func(p Pattern) bool { return p.Match(path) }
	return (len(r.Managers) == 0 || manager != "" && wildcard.MatchAny(r.Managers, manager)) &&
		(len(r.Paths)+len(r.Fields) == 0 && r.LiveFields == nil || slices.ContainsFunc(r.Paths, byPath) ||
			r.fields.covers(path) || r.liveFields != nil && r.liveFields().covers(path))
}

// bindRules keeps the rules that select the object.
func (cl *classifier) bindRules(rules []Rule) {
	for _, rule := range rules {
		if rule.selects(cl.ID, cl.metadata.Labels) {
			cl.rules.add(cl.bind(rule))
		}
	}
}

func (cl *classifier) bind(rule Rule) boundRule {
	bound := boundRule{Rule: rule, fields: cl.declared.pathsOf(rule.Fields, cl.live)}
	if rule.LiveFields != nil && cl.Live != nil {
		bound.liveFields = sync.OnceValue(func() *pathSet {
			schemaOnly := declaration{root: cl.declared.root, finder: fields.NewFinder(nil)}
			return schemaOnly.pathsOf(rule.LiveFields.In(cl.Live.Body), cl.live)
		})
	}
	return bound
}

func (cl *classifier) ignore(r *decision) bool {
	rule := cl.rules.first(r.path, r.owner.Name)
	if rule != nil {
		r.reason, r.rule = rule.reason(), rule.Source
	}
	return rule != nil
}

func (r Rule) reason() string {
	if r.Reason == "" {
		return "ignored"
	}
	return "ignored: " + r.Reason
}

// The annotations that hold a manifest's own rules.
const (
	ignoreAnnotation         = "driftd.io/ignore"
	ignorePathsAnnotation    = "driftd.io/ignore-paths"
	ignoreManagersAnnotation = "driftd.io/ignore-managers"
)

var ruleAnnotations = []string{ignoreAnnotation, ignorePathsAnnotation, ignoreManagersAnnotation}

// annotatedRules reads the rules in a manifest's annotations. For a Secret, only a valid path is quoted.
func annotatedRules(annotations map[string]any, secret bool) ([]Rule, error) {
	var keys []string
	for key := range annotations {
		if strings.HasPrefix(key, ignoreAnnotation) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	var rules []Rule
	for _, key := range keys {
		more, err := parseAnnotation(key, annotations[key])
		if err != nil {
			if secret && key == ignorePathsAnnotation {
				err = errors.New("must have one path on each line, as the report prints it")
			}
			return nil, &Error{Problem{
				Reason:  reasonBadRule,
				Message: fmt.Sprintf("annotation %s: %v", key, err),
				Steps:   []string{"metadata", "annotations", key},
			}}
		}
		for i, rule := range more {
			// A block of text may have taken in the lines below it, and any line is a manager's name.
			if secret && len(rule.Managers) > 0 {
				more[i].Source = fmt.Sprintf("%s: entry %d", key, i+1)
			}
		}
		rules = append(rules, more...)
	}
	return rules, nil
}

func parseAnnotation(key string, value any) ([]Rule, error) {
	text, ok := value.(string)
	if !ok {
		return nil, errors.New("must be a string; put it in quotes")
	}
	var rules []Rule
	switch key {
	case ignoreAnnotation:
		if text == "true" {
			rules = append(rules, Rule{Source: key})
		} else if text != "false" {
			return nil, errors.New(`must be "true" or "false"`)
		}
	case ignorePathsAnnotation:
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line == "" || line[0] == '#' {
				continue
			}
			pattern, err := ParsePattern(line)
			if err != nil {
				return nil, err
			}
			rules = append(rules, Rule{Paths: []Pattern{pattern}, Source: key + ": " + line})
		}
	case ignoreManagersAnnotation:
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
			name = strings.TrimSpace(name)
			if name != "" {
				rules = append(rules, Rule{Managers: []string{name}, Source: key + ": " + name})
			}
		}
	default:
		return nil, fmt.Errorf("unknown; there are %s, %s and %s",
			ignoreAnnotation, ignorePathsAnnotation, ignoreManagersAnnotation)
	}
	return rules, nil
}
