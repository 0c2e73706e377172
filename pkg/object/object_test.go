package object

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const served = `{"kind":"Widget","apiVersion":"example.com/v1","metadata":{"name":"gear","namespace":"shop",` +
	`"uid":"u1","resourceVersion":"7","generation":3,"annotations":{"a\"b":"c",` +
	`"kubectl.kubernetes.io/last-applied-configuration":"{\"password\":\"hunter2\"}"},"managedFields":[` +
	`{"manager":"helm","operation":"Apply","apiVersion":"example.com/v1","time":"2026-01-05T09:30:00Z","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{}}},` +
	`{"manager":"operator","operation":"Update","time":"2026-01-05T09:31:00Z","fieldsV1":{"f:status":{"f:ready":{}}}}]},` +
	`"spec":{"teeth":12,"futureField":[1.5,null]},"status":{"ready":true}}`

func parse(t *testing.T, text string) *Live {
	t.Helper()
	live, err := ParseLive([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return live
}

func TestParseLive(t *testing.T) {
	live := parse(t, served)
	if strings.Contains(string(live.Body), "hunter2") {
		t.Errorf("the last-applied annotation was kept: %s", live.Body)
	}
	content, err := live.Unstructured()
	if err != nil {
		t.Fatal(err)
	}
	delete(content["metadata"].(map[string]any)["annotations"].(map[string]any), lastApplied)
	want := map[string]any{
		"metadata": map[string]any{
			"name": "gear", "namespace": "shop", "uid": "u1", "resourceVersion": "7", "generation": int64(3),
			"annotations": map[string]any{`a"b`: "c"},
		},
		"spec":   map[string]any{"teeth": int64(12), "futureField": []any{1.5, nil}},
		"status": map[string]any{"ready": true},
	}
	if d := cmp.Diff(want, content); d != "" {
		t.Errorf("content (-want +got):\n%s", d)
	}
	if m := live.Managers[0]; len(live.Managers) != 2 || m.Name != "helm" || m.Operation != "Apply" ||
		m.Fields.Value() != `{"f:spec":{}}` || !m.Time().Equal(time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)) {
		t.Errorf("managers: %+v", live.Managers)
	}
}

func TestParseHeader(t *testing.T) {
	for text, want := range map[string]Header{
		served: {"shop", "gear", "7"},
		`{"data":{"metadata":{"name":"no"}},"metadata":{"labels":{"name":"no"},"name":"view","resourceVersion":"2"}}`: {"", "view", "2"},
	} {
		if got, err := ParseHeader([]byte(text)); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestTruncatedInputIsAnError(t *testing.T) {
	for n := range len(served) {
		if _, err := ParseLive([]byte(served[:n])); err == nil {
			t.Fatalf("ParseLive took %q", served[:n])
		}
		if _, err := Decode([]byte(served[:n])); err == nil {
			t.Fatalf("Decode took %q", served[:n])
		}
	}
}

func TestSameContent(t *testing.T) {
	for name, c := range map[string]struct {
		edits []string
		same  bool
	}{
		"a status write":           {[]string{`"ready":true`, `"ready":false`, `"7"`, `"8"`, `:3,`, `:4,`, `09:31`, `09:40`}, true},
		"a spec write":             {[]string{`12`, `13`}, false},
		"a new last-applied":       {[]string{`hunter2`, `hunter3`}, false},
		"a deployer's later time":  {[]string{`09:30`, `09:45`}, false},
		"a change of owner":        {[]string{`"helm"`, `"kubectl-edit"`}, false},
		"a recreation":             {[]string{`"u1"`, `"u2"`}, false},
		"a status writer's others": {[]string{`{"f:ready":{}}`, `{},"f:zone":{}`}, false},
	} {
		changed := parse(t, strings.NewReplacer(c.edits...).Replace(served))
		if got := parse(t, served).SameContent(changed); got != c.same {
			t.Errorf("%s: SameContent = %v", name, got)
		}
	}
	reordered := parse(t, served)
	slices.Reverse(reordered.Managers)
	if live := parse(t, served); !live.SameContent(reordered) || live.SameContent(nil) {
		t.Error("the order of entries counts, or absence does not")
	}
}

func TestDecodeAgreesWithAPIMachinery(t *testing.T) {
	for _, text := range []string{served, `{}`, `{"a":[],"b":{},"":"\u00e9\n","big":9223372036854775807,"bigger":9223372036854775808,"e":1e3,"n":-0.5}`} {
		var want map[string]any
		if err := utiljson.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		got, err := Decode([]byte(text))
		if d := cmp.Diff(want, got); err != nil || d != "" {
			t.Errorf("%s: %v (-want +got):\n%s", text, err, d)
		}
	}
}
