package rules

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func TestAmongNeighbours(t *testing.T) {
	selection := func(id object.ID, path []any, desired, live string) Selection {
		f := compare.Finding{Path: fieldpath.MakePathOrDie(path...), Change: compare.Modified, Desired: []byte(desired), Live: []byte(live)}
		return (&Edits{id: id, edits: make([]edit, 1), result: compare.Result{Findings: []compare.Finding{f}}}).Revertible()
	}
	pod := selection(object.ID{Kind: "Pod", Namespace: "shop"}, []any{"spec", "serviceAccountName"}, `"old"`, `"new"`)
	binding := func(namespace string) Selection {
		subjects := `[{"kind":"ServiceAccount","name":%q,"namespace":"` + namespace + `"}]`
		return selection(object.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"},
			[]any{"subjects"}, fmt.Sprintf(subjects, "old"), fmt.Sprintf(subjects, "new"))
	}
	for name, c := range map[string]struct {
		missing   []object.ID
		neighbour Selection
		undone    int
	}{
		"its binding is undone too":    {nil, binding("shop"), 1},
		"its binding is left":          {nil, binding("shop").LeaveAll("untrusted"), 0},
		"another namespace's is left":  {nil, binding("other").LeaveAll("untrusted"), 1},
		"its old account is missing":   {[]object.ID{{Kind: "ServiceAccount", Namespace: "shop", Name: "old"}}, Selection{}, 0},
		"an unrelated removal is left": {nil, play(t, "neighbour", "helm", "stop; k9s b=; look").edits.Revertible(), 1},
	} {
		if got := len(pod.Among(NewNeighbours(c.missing, []Selection{pod, c.neighbour})).Findings()); got != c.undone {
			t.Errorf("%s: undoes %d findings, want %d", name, got, c.undone)
		}
	}
}

func TestReferencesOf(t *testing.T) {
	for _, c := range []struct {
		kind          string
		path          []any
		desired, live string
		want          []reference
	}{
		{"Secret", []any{"data", "pass"}, `"(hidden)"`, "", []reference{{"", "key", "pass", false}}},
		{"Service", []any{"spec", "selector"}, `{"app":"web","tier":"front"}`, `{"app":"web"}`, []reference{{"", "label", "tier=front", true}}},
		{"Deployment", []any{"spec", "template", "metadata", "labels", "tier"}, `"front"`, "", []reference{{"", "label", "tier=front", false}}},
		{"Pod", []any{"spec", "volumes"}, `[{"configMap":{"name":"old"}}]`, "", []reference{{"", "ConfigMap", "old", true}}},
		{"Deployment", []any{"spec", "replicas"}, "1", "2", nil},
	} {
		f := compare.Finding{Path: fieldpath.MakePathOrDie(c.path...), Change: compare.Removed, Desired: []byte(c.desired), Live: []byte(c.live)}
		if got := referencesOf(object.ID{Kind: c.kind}, f); !slices.Equal(got, c.want) {
			t.Errorf("%s %s: got %v, want %v", c.kind, f.Path, got, c.want)
		}
	}
}

// Each repair in a namespace asks again about every object that has drifted there.
func TestReferencesAreReadOnce(t *testing.T) {
	const findings = 100
	e := &Edits{id: object.ID{Kind: "Pod"}, edits: make([]edit, findings)}
	for range findings {
		e.result.Findings = append(e.result.Findings,
			compare.Finding{Path: fieldpath.MakePathOrDie("spec", "volumes"), Desired: []byte(`[{"configMap":{"name":"old"}}]`)})
	}
	n := NewNeighbours([]object.ID{{Kind: "Secret", Name: "other"}}, nil)
	if got := testing.AllocsPerRun(1, func() { e.Revertible().Among(n) }); got >= findings {
		t.Errorf("asking again takes %.0f allocations", got)
	}
}
