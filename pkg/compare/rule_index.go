package compare

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// ruleIndex holds the rules that select one object, so that a difference is not tried against each.
type ruleIndex struct {
	rules []boundRule
	// byPrefix has the positions of the rules by the whole steps that their patterns begin with, before any *.
	// Those that may cover any path are under "".
	byPrefix map[string][]int
}

func (r *ruleIndex) add(rule boundRule) {
	if r.byPrefix == nil {
		r.byPrefix = map[string][]int{}
	}
	keep := func(prefix string, part boundRule) {
		r.byPrefix[prefix], r.rules = append(r.byPrefix[prefix], len(r.rules)), append(r.rules, part)
	}
	if len(rule.Paths) == 0 || len(rule.Fields) > 0 || rule.LiveFields != nil {
		keep("", rule)
		return
	}
	for i, p := range rule.Paths { // a rule of many paths counts as one for each
		part := rule
		part.Paths = rule.Paths[i : i+1]
		keep(p.literalPrefix(), part)
	}
}

// literalPrefix returns text that each path which the pattern matches begins with, up to a dot, a bracket or its end.
func (p Pattern) literalPrefix() string {
	literal, _, starred := strings.Cut(p.text, "*")
	if starred {
		return literal[:max(strings.LastIndexAny(literal, ".["), 0)]
	}
	return literal
}

// first returns the first rule that covers a manager's change at a path, or nil.
func (r *ruleIndex) first(path fieldpath.Path, manager string) *boundRule {
	if len(r.rules) == 0 {
		return nil
	}
	var candidates []int
	spelled := path.String()
	for end := range len(spelled) + 1 {
		if end == 0 || end == len(spelled) || spelled[end] == '.' || spelled[end] == '[' {
			candidates = append(candidates, r.byPrefix[spelled[:end]]...)
		}
	}
	slices.Sort(candidates)
	for _, i := range candidates {
		if r.rules[i].covers(path, manager) {
			return &r.rules[i]
		}
	}
	return nil
}
