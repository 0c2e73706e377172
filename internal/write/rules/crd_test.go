package rules

import (
	"testing"

	"github.com/driftd/driftd/test/yamltest"
)

func TestNarrowedAt(t *testing.T) {
	for _, c := range []struct{ live, declared, forApply, forRepair string }{
		{"properties: {a: {}}", "properties: {a: {description: x}, b: {}}", "", ""},
		{"properties: {a: {items: {properties: {b: {}}}}}", "properties: {a: {items: {}}}", ".a[*].b", ".a[*].b"},
		{"properties: {a: {}}", "x-kubernetes-preserve-unknown-fields: true", "", ""},
		{"properties: {a: {x-kubernetes-preserve-unknown-fields: true}}", "properties: {a: {}}", ".a", ".a"},
		{"properties: {a: {type: string}}", "properties: {a: {type: integer}}", ".a", ".a"},
		{"properties: {a: {enum: [p, q]}}", "properties: {a: {enum: [p]}}", "", ".a"},
		{"properties: {a: {maximum: 3}}", "properties: {a: {}}", "", ""},
	} {
		live, declared := yamltest.Decode(t, c.live), yamltest.Decode(t, c.declared)
		if got, want := [2]string{narrowedAt(live, declared, "", false), narrowedAt(live, declared, "", true)}, [2]string{c.forApply, c.forRepair}; got != want {
			t.Errorf("%s to %s: got %q, want %q", c.live, c.declared, got, want)
		}
	}
}
