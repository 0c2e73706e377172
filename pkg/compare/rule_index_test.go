package compare

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

func TestRuleIndexFindsWhatASearchFinds(t *testing.T) {
	patterns := []string{
		".spec", ".sp*", ".*", ".*.ports", ".spec.ports", ".spec.ports[*]", `.spec.ports[name="a.*"]`, `.spec.ports[name="a.b"].port`,
		".spec.ports[0]", ".data.a", ".data.a.b", ".data.a.*", ".data.*.b", ".data.ab",
	}
	key := fieldpath.KeyByFields("name", "a.b")
	paths := []fieldpath.Path{
		nil, fieldpath.MakePathOrDie("spec"), fieldpath.MakePathOrDie("spec", "ports", key), fieldpath.MakePathOrDie("spec", "ports", key, "port"),
		fieldpath.MakePathOrDie("spec", "ports", 0), fieldpath.MakePathOrDie("data", "a"), fieldpath.MakePathOrDie("data", "a.b"),
		fieldpath.MakePathOrDie("data", "a", "b"), fieldpath.MakePathOrDie("data", "ab"), fieldpath.MakePathOrDie("special"),
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var rules []boundRule
		var index ruleIndex
		for i := range 4 {
			rule := Rule{Source: strconv.Itoa(i), Managers: [][]string{nil, {"helm"}, {"other"}}[random.IntN(3)]}
			for range random.IntN(4) {
				rule.Paths = append(rule.Paths, Pattern{patterns[random.IntN(len(patterns))]})
			}
			rules = append(rules, boundRule{Rule: rule})
			index.add(boundRule{Rule: rule})
		}
		for _, path := range paths {
			got := "-1"
			if rule := index.first(path, "helm"); rule != nil {
				got = rule.Source
			}
			if want := slices.IndexFunc(rules, func(rule boundRule) bool { return rule.covers(path, "helm") }); got != strconv.Itoa(want) {
				t.Fatalf("%s: got rule %s, want %d, of %+v", path, got, want, rules)
			}
		}
	}
}
