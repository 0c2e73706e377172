package remediate

import (
	"encoding/json"
	"fmt"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/yamltest"
)

// manyFindings returns a Secret in which n keys and n items of a list have each changed, n items are gone, and n are new.
func manyFindings(n int) Target {
	declared, live := map[string]any{"data": map[string]any{}}, map[string]any{"data": map[string]any{}}
	var declaredItems, liveItems []any
	var findings []compare.Finding
	for i := range n {
		key := fmt.Sprintf("k%06d", i)
		fields.AsMap(declared["data"])[key], fields.AsMap(live["data"])[key] = "b2xk", "bmV3"
		declaredItems = append(declaredItems, map[string]any{"name": key, "value": "old"}, map[string]any{"name": key + "-gone"})
		liveItems = append(liveItems, map[string]any{"name": key, "value": "new"}, map[string]any{"name": key + "-new"})
		findings = append(findings,
			compare.Finding{Change: compare.Modified, Path: fieldpath.MakePathOrDie("data", key)},
			compare.Finding{Change: compare.Modified, Path: fieldpath.MakePathOrDie("list", fieldpath.KeyByFields("name", key), "value")},
			compare.Finding{Change: compare.Removed, Path: fieldpath.MakePathOrDie("list", fieldpath.KeyByFields("name", key+"-gone"))},
			compare.Finding{Change: compare.Added, Path: fieldpath.MakePathOrDie("list", fieldpath.KeyByFields("name", key+"-new"))})
	}
	declared["list"], live["list"] = declaredItems, liveItems
	desired, _ := json.Marshal(declared)
	body, _ := json.Marshal(live)
	var target Target
	target.Comparator, target.Result.Findings = compare.New(compare.Options{}), findings
	target.Input = compare.Input{ID: object.ID{Kind: "Secret", Name: "s"}, APIVersion: "v1", Desired: desired, Live: &object.Live{Body: body}}
	return target
}

func TestAPlanCostsNoMoreThanItsFindings(t *testing.T) {
	w := &Writer{}
	allocations := func(n int) float64 {
		target := manyFindings(n)
		return testing.AllocsPerRun(1, func() {
			op, err := w.begin(target, target.Result.Findings, RepairManager)
			if err != nil || len(op.findings) != 4*n {
				t.Fatalf("%d findings: %v", n, err)
			}
			op.plan.configuration(nil, op.entry)
			op.plan.reachedBy(target.Input.Live)
		})
	}
	if ratio := allocations(500) / allocations(50); ratio > 15 {
		t.Errorf("ten times the findings take %.0f times the allocations", ratio)
	}
}

func TestAMissingItemIsNotPlacedByARepeatThatGoes(t *testing.T) {
	declared := yamltest.Decode(t, "env: [{name: a, value: x}, {name: b}, {name: a}, {name: c}, {name: d}]")
	p := &plan{declared: declared, declaredAt: fields.NewFinder(declared).Lookup,
		goal: yamltest.Decode(t, "env: [{name: a}, {name: b}, {name: a}, {name: d}, {name: a}]")}
	item := func(name string) assignment {
		return assignment{fieldpath.MakePathOrDie("env", fieldpath.KeyByFields("name", name)), map[string]any{"name": name}}
	}
	p.store(item("a"), item("c"))
	if !equivalent(declared, p.goal) {
		t.Errorf("got %v", p.goal)
	}
}
