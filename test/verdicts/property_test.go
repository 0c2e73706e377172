package verdicts

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/test/harness"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of TestRandomEdits")
	edits = flag.Int("edits", 20, "valid edits that TestRandomEdits makes to each object")
)

const editor = "kubectl-edit"

// TestRandomEdits makes one edit anywhere in a deployed object and requires
// exactly that finding, then undoes it and requires none. The expected path
// comes from the server's own record of the object's fields, not from driftd.
func TestRandomEdits(t *testing.T) {
	t.Parallel()
	for i, subject := range load(t, "testdata/subjects.yaml", "subject") {
		t.Run(subject.GetKind(), func(t *testing.T) {
			t.Parallel()
			s := connect(t, harness.New(t))
			random := rand.New(rand.NewPCG(*seed, uint64(i)))
			places := placesIn(subject.Object, nil, nil, appliedFields(s, subject))
			for made, tries := 0, 0; made < *edits; tries++ {
				if tries > 20**edits {
					t.Fatalf("only %d of %d edits were valid", made, tries)
				}
				subject.SetName(fmt.Sprint("subject-", tries))
				e := edit{
					place:      places[random.IntN(len(places))],
					change:     []compare.Change{compare.Modified, compare.Added, compare.Removed}[random.IntN(3)],
					serverSide: random.IntN(2) == 0,
				}
				if e.try(s, subject) {
					made++
				}
			}
		})
	}
}

func appliedFields(s *server, o *unstructured.Unstructured) *fieldpath.Set {
	applied, err := s.resource(o).Apply(s.t.Context(), o.GetName(), o, metav1.ApplyOptions{FieldManager: "test", DryRun: []string{"All"}})
	must(s.t, err)
	set := &fieldpath.Set{}
	must(s.t, set.FromJSON(bytes.NewReader(applied.GetManagedFields()[0].FieldsV1.GetRawBytes())))
	return set
}

// place is a value in a manifest.
type place struct {
	steps []any // keys and indexes
	value any
	// path leads to the value or, if inside is set, to the atomic value around it.
	path   fieldpath.Path
	inside bool
	// entries are the findings that stand for a string map or a keyed list.
	entries []fieldpath.Path
	// only is set if its parent would be empty without it.
	only bool
}

// placesIn lists all below v but the keys of list items. Below an atomic value, set is nil.
func placesIn(v any, steps []any, path fieldpath.Path, set *fieldpath.Set) []place {
	var places []place
	children := childrenOf(v)
	for _, step := range children {
		if isKey(path, step) {
			continue
		}
		child, _ := at(v, step)
		p := place{steps: append(slices.Clone(steps), step), value: child, path: path, inside: set == nil, only: len(children) == 1}
		var below *fieldpath.Set
		if set != nil {
			element, ok := elementFor(set, step, child)
			if !ok {
				continue
			}
			p.path = append(path.Copy(), element)
			below, _ = set.Children.Get(element)
		}
		inner := placesIn(child, p.steps, p.path, below)
		_, isList := child.([]any)
		if below != nil && (isList || slices.Contains([]any{"labels", "annotations", "data", "limits", "requests", "hard"}, step)) {
			for _, entry := range inner {
				if len(entry.steps) == len(p.steps)+1 {
					p.entries = append(p.entries, entry.path)
				}
			}
		}
		if step != "metadata" {
			places = append(places, p)
		}
		places = append(places, inner...)
	}
	return places
}

func childrenOf(v any) (steps []any) {
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			steps = append(steps, key)
		}
	case []any:
		for i := range v {
			steps = append(steps, i)
		}
	}
	return steps
}

func at(v any, steps ...any) (any, bool) {
	for _, step := range steps {
		content, _ := v.(map[string]any)
		list, _ := v.([]any)
		if i, ok := step.(int); ok && i < len(list) {
			v = list[i]
		} else if v, ok = content[fmt.Sprint(step)]; !ok {
			return nil, false
		}
	}
	return v, true
}

func elementFor(set *fieldpath.Set, step, child any) (found fieldpath.PathElement, ok bool) {
	visit := func(element fieldpath.PathElement) {
		matches := element.FieldName != nil && *element.FieldName == step
		if element.Key != nil {
			matches = true
			for _, part := range *element.Key {
				v, declared := at(child, part.Name)
				matches = matches && (!declared || fmt.Sprint(v) == fmt.Sprint(part.Value.Unstructured()))
			}
		}
		if matches {
			found, ok = element, true
		}
	}
	set.Members.Iterate(visit)
	set.Children.Iterate(visit)
	return found, ok
}

func isKey(parent fieldpath.Path, step any) bool {
	if len(parent) == 0 || parent[len(parent)-1].Key == nil {
		return false
	}
	for _, part := range *parent[len(parent)-1].Key {
		if part.Name == step {
			return true
		}
	}
	return false
}

// without returns a copy of v that lacks the value at steps.
func without(v any, steps []any) any {
	if list, ok := v.([]any); ok {
		list, i := slices.Clone(list), steps[0].(int)
		if len(steps) == 1 {
			return slices.Delete(list, i, i+1)
		}
		list[i] = without(list[i], steps[1:])
		return list
	}
	content, key := maps.Clone(v.(map[string]any)), steps[0].(string)
	if len(steps) == 1 {
		delete(content, key)
	} else {
		content[key] = without(content[key], steps[1:])
	}
	return content
}

// edit is one change by a person. An addition deploys the manifest without the place, and then adds it.
type edit struct {
	place
	change     compare.Change
	serverSide bool
}

// try returns false if the edit is not a valid one.
func (e edit) try(s *server, subject *unstructured.Unstructured) bool {
	desired, do, undo := subject, e.patch(s, "remove", nil), e.patch(s, "add", e.value)
	switch {
	case e.change == compare.Modified && another(e.value) == nil, e.change != compare.Modified && e.only:
		return false
	case e.change == compare.Modified:
		do, undo = e.patch(s, "replace", another(e.value)), e.patch(s, "add", e.value)
		if _, isItem := e.steps[len(e.steps)-1].(int); isItem {
			undo = e.patch(s, "replace", e.value)
		}
	case e.change == compare.Added:
		desired, do, undo = &unstructured.Unstructured{Object: without(subject.Object, e.steps).(map[string]any)}, undo, do
	}

	ctx, client, name := s.t.Context(), s.resource(desired), desired.GetName()
	var err error
	if e.serverSide {
		_, err = client.Apply(ctx, name, desired, metav1.ApplyOptions{FieldManager: "kubectl"})
	} else {
		_, err = client.Create(ctx, desired, metav1.CreateOptions{FieldManager: "kubectl-client-side-apply"})
	}
	if refused(s, err) {
		return false
	}
	defer func() { must(s.t, client.Delete(ctx, name, metav1.DeleteOptions{})) }()
	edited, err := client.Patch(ctx, name, types.JSONPatchType, do, metav1.PatchOptions{FieldManager: editor})
	if refused(s, err) {
		return false
	}
	want, ok := e.expect(edited)
	if !ok {
		return false
	}
	if got := spell(s.compare(compare.Options{}, desired, edited).Findings); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		s.t.Errorf("after %s (server-side: %v)\n got %q\nwant %q", do, e.serverSide, got, want)
	}
	undone, err := client.Patch(ctx, name, types.JSONPatchType, undo, metav1.PatchOptions{FieldManager: editor})
	must(s.t, err)
	if got := spell(s.compare(compare.Options{}, desired, undone).Findings); got != nil {
		s.t.Errorf("after undoing %s (server-side: %v): %q", do, e.serverSide, got)
	}
	return true
}

func refused(s *server, err error) bool {
	if !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
		must(s.t, err)
	}
	return err != nil
}

func (e edit) patch(s *server, op string, value any) []byte {
	var pointer strings.Builder
	for _, step := range e.steps {
		pointer.WriteString("/" + strings.ReplaceAll(fmt.Sprint(step), "/", "~1"))
	}
	return marshal(s.t, []any{map[string]any{"op": op, "path": pointer.String(), "value": value}})
}

// another returns a different scalar that is likely to be valid, or nil.
func another(v any) any {
	switch v := v.(type) {
	case bool:
		return !v
	case int64:
		return v + 1
	case string:
		if strings.HasPrefix(v, "a") {
			return "b" + v[1:]
		}
		if v[0] >= '0' && v[0] <= '9' {
			return "1" + v
		}
		return "a" + v[1:]
	}
	return nil
}

// expect returns false for the removal of a struct that the server puts back,
// after which each field in it is a case of its own.
func (e edit) expect(edited *unstructured.Unstructured) ([]string, bool) {
	if e.inside {
		return []string{"modified " + e.path.String() + " " + editor}, true
	}
	change := e.change
	live, present := at(edited.Object, e.steps...)
	_, isItem := e.steps[len(e.steps)-1].(int)
	switch {
	case change == compare.Modified && !present: // A false that the server leaves out.
		change = compare.Removed
	case change == compare.Removed && live != nil && !isItem:
		if reflect.ValueOf(live).Kind() == reflect.Map {
			return nil, false
		}
		change = compare.Modified // The default is back.
	}
	paths := e.entries
	if paths == nil {
		paths = []fieldpath.Path{e.path}
	}
	var want []string
	for _, path := range paths {
		line := string(change) + " " + path.String()
		if change != compare.Removed {
			line += " " + editor
		}
		want = append(want, line)
	}
	slices.Sort(want)
	return want, true
}
