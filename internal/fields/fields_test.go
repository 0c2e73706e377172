package fields

import (
	"slices"
	"strings"
	"testing"
	"unique"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/driftd/driftd/pkg/object"
)

var path = fieldpath.MakePathOrDie

func TestShortAndLongListsFollowOneRule(t *testing.T) {
	items := []any{
		map[string]any{"port": int64(80), "protocol": "TCP"},
		map[string]any{"port": int64(80)},
		map[string]any{"port": float64(80), "protocol": ""},
		map[string]any{"port": "80", "protocol": "TCP"},
		"text",
		int64(0),
	}
	cases := []struct {
		step fieldpath.PathElement
		want []int
	}{
		{path(fieldpath.KeyByFields("port", 80, "protocol", "TCP"))[0], []int{0}},
		{path(fieldpath.KeyByFields("port", 80, "protocol", ""))[0], []int{1, 2}},
		{path(fieldpath.KeyByFields("port", 80))[0], []int{0, 1, 2}},
		{path(fieldpath.KeyByFields("port", "80"))[0], []int{3}},
		{path(fieldpath.KeyByFields("port", 81))[0], nil},
		{path(value.NewValueInterface("text"))[0], []int{4}},
		{path(value.NewValueInterface(0))[0], []int{5}},
		{path(value.NewValueInterface(""))[0], nil},
		{path(3)[0], []int{3}},
		{path(1000)[0], nil},
	}
	long := append(slices.Clone(items), slices.Repeat([]any{map[string]any{"port": int64(1)}}, shortList)...)
	for _, list := range [][]any{items, long} {
		index := NewIndex(list)
		for _, c := range cases {
			if got := index.All(c.step); !slices.Equal(got, c.want) {
				t.Errorf("in %d items, %s names %v, want %v", len(list), c.step, got, c.want)
			}
		}
	}
}

func TestFinder(t *testing.T) {
	content, err := object.Decode([]byte(`{"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}],"empty":null}`))
	if err != nil {
		t.Fatal(err)
	}
	a, b := fieldpath.KeyByFields("name", "A"), fieldpath.KeyByFields("name", "B")
	for _, c := range []struct {
		path  fieldpath.Path
		value any
		found bool
		steps string
	}{
		{path("env", a, "value"), "2", true, "env 1 value"},
		{path("env", a, "valueFrom"), nil, false, "env 1"},
		{path("env", b, "value"), nil, false, "env"},
		{path("empty"), nil, true, "empty"},
		{path("empty", 0), nil, false, "empty"},
	} {
		finder := NewFinder(content)
		got, found := finder.Lookup(c.path)
		if steps := strings.Join(finder.Steps(c.path), " "); got != c.value || found != c.found || steps != c.steps {
			t.Errorf("%s: got %v, %t, %q; want %v, %t, %q", c.path, got, found, steps, c.value, c.found, c.steps)
		}
	}
}

func TestHowAPathLiesToASet(t *testing.T) {
	set := fieldpath.NewSet(path("spec", "selector"))
	for _, c := range []struct {
		path            fieldpath.Path
		touches, covers bool
	}{
		{nil, true, false},
		{path("spec"), true, false},
		{path("spec", "selector"), true, true},
		{path("spec", "selector", "app"), false, true},
		{path("spec", "ports"), false, false},
	} {
		got := []bool{Touches(set, c.path), Covers(set, c.path), Overlaps(set, c.path)}
		if want := []bool{c.touches, c.covers, c.touches || c.covers}; !slices.Equal(got, want) {
			t.Errorf("%q: touches, covers and overlaps are %v, want %v", c.path, got, want)
		}
	}
}

func TestPointers(t *testing.T) {
	for pointer, steps := range map[string][]string{"": {}, "/": {""}, "/a~1b/0/~01": {"a/b", "0", "~1"}} {
		got, err := ParsePointer(pointer)
		if err != nil || !cmp.Equal(got, steps) || Pointer(steps...) != pointer {
			t.Errorf("%q gives %q, %v, and back %q", pointer, got, err, Pointer(steps...))
		}
	}
	if _, err := ParsePointer("spec/replicas"); err == nil {
		t.Error("a pointer with no leading slash was accepted")
	}
}

func TestOwners(t *testing.T) {
	helm := object.Manager{Name: "helm", Fields: unique.Make(`{"f:data":{"f:a":{}}}`)}
	edit := object.Manager{Name: "kubectl-edit", Fields: unique.Make(`{"f:data":{"f:b":{}}}`)}
	managed, err := ParseManaged(&object.Live{Managers: []object.Manager{helm, edit}})
	if err != nil {
		t.Fatal(err)
	}
	if got := managed.Owners(path("data", "b")); !slices.Equal(got, []object.Manager{edit}) {
		t.Errorf("the owners of .data.b are %v", got)
	}
	if got := managed.Owners(path("data")); len(got) != 2 {
		t.Errorf("the owners of .data are %v", got)
	}
	broken := object.Manager{Name: "script", Fields: unique.Make(`{"k:{":{}}`)}
	if _, err := new(Cache).Paths(broken); err == nil || !strings.Contains(err.Error(), `"script"`) {
		t.Errorf("the error for a broken entry is %v", err)
	}
}

func TestChanged(t *testing.T) {
	const owned = `{"f:data":{"f:a":{}},"f:metadata":{"f:labels":{"f:team":{}}},"f:spec":{"f:args":{},"f:same":{},
		"f:probe":{"f:path":{},"f:port":{}},"f:limits":{"f:cpu":{}},
		"f:env":{"k:{\"name\":\"GONE\"}":{".":{},"f:name":{}},"k:{\"name\":\"NEW\"}":{".":{},"f:name":{}},
			"k:{\"name\":\"SET\"}":{".":{},"f:name":{},"f:value":{}}}}}`
	finder := func(text string) *Finder {
		content, err := object.Decode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return NewFinder(content)
	}
	before := finder(`{"data":{"a":"1"},"metadata":{"labels":{"team":"x"}},"spec":{"args":["a"],"same":1,"unowned":1,
		"probe":{"path":"/","port":80},"env":[{"name":"GONE"},{"name":"SET","value":"1"}]}}`)
	after := finder(`{"metadata":{},"spec":{"args":["a","b"],"same":1,"unowned":2,
		"limits":{"cpu":"1"},"env":[{"name":"SET","value":"2"},{"name":"NEW"}]}}`)
	paths, err := parse(object.Manager{Fields: unique.Make(owned)})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range Changed(before, after, paths) {
		got = append(got, p.String())
	}
	want := []string{
		".data.a", ".metadata.labels.team", ".spec.args", `.spec.env[name="GONE"]`, `.spec.env[name="NEW"]`,
		`.spec.env[name="SET"].value`, ".spec.limits.cpu", ".spec.probe",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("changed paths (-want +got):\n%s", diff)
	}
}
