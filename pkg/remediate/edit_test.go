package remediate

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/test/yamltest"
)

func TestPutKeepsAListInItsDeclaredOrder(t *testing.T) {
	declared := yamltest.Decode(t, "env: [{name: a}, {name: b, value: x}, {name: c}]")
	path := fieldpath.MakePathOrDie("env", fieldpath.KeyByFields("name", "b"))
	for live, want := range map[string]string{
		"env: [{name: a}, {name: c}]":            "env: [{name: a}, {name: b, value: x}, {name: c}]",
		"env: [{name: injected}, {name: c}]":     "env: [{name: injected}, {name: b, value: x}, {name: c}]",
		"env: [{name: b}, {name: c}, {name: b}]": "env: [{name: b, value: x}, {name: c}]",
		"{}":                                     "env: [{name: b, value: x}]",
	} {
		got := put(yamltest.Decode(t, live), declared, assignment{path, yamltest.Decode(t, "{name: b, value: x}")})
		if d := cmp.Diff(any(yamltest.Decode(t, want)), got); d != "" {
			t.Errorf("into %s (-want +got):\n%s", live, d)
		}
	}
}

func TestReorderLeavesUndeclaredItemsInPlace(t *testing.T) {
	live := yamltest.Decode(t, "list: [{name: b, image: newer}, {name: injected}, {name: a}]")
	declared := yamltest.Decode(t, "list: [{name: a}, {name: b, image: older}, {name: absent}]")
	reorder(live["list"].([]any), declared["list"].([]any), fieldpath.PathElement{Key: fieldpath.KeyByFields("name", "")})
	if d := cmp.Diff(yamltest.Decode(t, "list: [{name: a}, {name: injected}, {name: b, image: newer}]"), live); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func randomNode(r *rand.Rand, depth int) any {
	switch kind := r.IntN(4); {
	case depth > 0 && kind == 0:
		list := []any{}
		for range r.IntN(3) {
			list = append(list, randomNode(r, depth-1))
		}
		return list
	case depth > 0 && kind < 3:
		return randomMap(r, depth-1)
	}
	return []any{"", "text", int64(0), int64(7), false}[r.IntN(5)]
}

func randomMap(r *rand.Rand, depth int) map[string]any {
	fields := map[string]any{}
	for range r.IntN(4) {
		fields[[]string{"a", "b/c", "~1", "0"}[r.IntN(4)]] = randomNode(r, depth)
	}
	return fields
}

func TestCreatePatchTurnsOneIntoTheOther(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		from, to := randomMap(r, 3), randomMap(r, 3)
		document, _ := json.Marshal(from)
		operations, _ := json.Marshal(createPatch("", from, to))
		patch, err := jsonpatch.DecodePatch(operations)
		if err != nil {
			t.Fatal(err)
		}
		patched, err := patch.Apply(document)
		if err != nil {
			t.Fatalf("%s on %s: %v", operations, document, err)
		}
		if d := cmp.Diff(to, yamltest.Decode(t, string(patched))); d != "" {
			t.Fatalf("%s on %s (-want +got):\n%s", operations, document, d)
		}
	}
}

func TestClosestPrefersAnItemOfTheSameName(t *testing.T) {
	live := yamltest.Decode(t, "list: [{name: old}, {name: main, a: 1, b: 1, c: 1}]")["list"].([]any)
	if got := closest(live, yamltest.Decode(t, "{name: main, a: 0}"), 0); got != 1 {
		t.Errorf("got item %d, want 1", got)
	}
}

func TestPutPlacesManyItemsAtOnce(t *testing.T) {
	declared := yamltest.Decode(t, "env: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}]")
	var assignments []assignment
	for _, name := range []string{"f", "b", "e", "a"} {
		assignments = append(assignments, assignment{fieldpath.MakePathOrDie("env", fieldpath.KeyByFields("name", name)), map[string]any{"name": name}})
	}
	got := put(yamltest.Decode(t, "env: [{name: x}, {name: c}, {name: d}, {name: z}]"), declared, assignments...)
	want := yamltest.Decode(t, "env: [{name: x}, {name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}, {name: z}]")
	if d := cmp.Diff(any(want), got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}
