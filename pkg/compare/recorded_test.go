package compare_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// The files in testdata are what a real server made of the cases in test/verdicts. To renew them:
//
//	go test ./test/verdicts -run TestCases -record

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var openAPI = must(os.ReadFile("testdata/openapi.json"))

func input(desired, live []byte) compare.Input {
	var o unstructured.Unstructured
	must(0, o.UnmarshalJSON(desired))
	kind := o.GroupVersionKind()
	in := compare.Input{
		ID:         object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: "shop", Name: o.GetName()},
		APIVersion: o.GetAPIVersion(), Desired: desired, ServerMinor: 34,
		Schema: must(compare.ParseSchemas(openAPI, []schema.GroupVersionKind{kind}))[kind],
	}
	if string(bytes.TrimSpace(live)) != "null" {
		in.Live = must(object.ParseLive(live))
	}
	return in
}

func recording(name string) (inputs []compare.Input, want []string) {
	files := must(txtar.ParseFile(filepath.Join("testdata", "recorded", name+".txtar"))).Files
	live := slices.Collect(bytes.Lines(files[1].Data))
	for i, desired := range slices.Collect(bytes.Lines(files[0].Data)) {
		inputs = append(inputs, input(desired, live[i]))
	}
	return inputs, strings.FieldsFunc(string(files[2].Data), func(r rune) bool { return r == '\n' })
}

func findings(r compare.Result) []string {
	lines := []string{}
	if r.Missing {
		lines = append(lines, "missing")
	}
	for _, f := range r.Findings {
		lines = append(lines, strings.TrimSpace(string(f.Change)+" "+f.Path.String()+" "+f.Manager))
	}
	return lines
}

func TestRecordedCases(t *testing.T) {
	for _, file := range must(os.ReadDir("testdata/recorded")) {
		name := strings.TrimSuffix(file.Name(), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inputs, want := recording(name)
			got := []string{}
			for _, in := range inputs {
				if in.Schema == nil {
					t.Fatalf("%s has no schema", in.ID)
				}
				result := must(compare.New(compare.Options{}).Compare(in))
				for _, line := range findings(result) {
					got = append(got, in.ID.Kind+"/"+in.ID.Name+" "+line)
				}
				for _, p := range result.Problems {
					t.Errorf("%s: %s", in.ID, p.Message)
				}
				requireUsable(t, in, result)
			}
			if diff := cmp.Diff(want, slices.AppendSeq([]string{}, slices.Values(slices.Sorted(slices.Values(got))))); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
		})
	}
}

// requireUsable checks that each finding's path serves a repair, and an ignore rule.
func requireUsable(t *testing.T, in compare.Input, result compare.Result) {
	declared := must(compare.Declared(in))
	var rule compare.Rule
	for _, f := range result.Findings {
		if _, ok := fields.Lookup(declared, f.Path); ok != (f.Change != compare.Added) {
			t.Errorf("%s %s: found in Declared: %v", f.Change, f.Path, ok)
		}
		if live, _ := fields.Lookup(must(object.Decode(in.Live.Body)), f.Path); (live != nil) != (f.Change != compare.Removed) {
			t.Errorf("%s %s: the live value is %v", f.Change, f.Path, live)
		}
		rule.Paths = append(rule.Paths, must(compare.ParsePattern(f.Path.String())))
	}
	if left := findings(must(compare.New(compare.Options{Rules: []compare.Rule{rule}}).Compare(in))); len(left) > 0 {
		t.Errorf("with every path pasted into a rule: %q", left)
	}
}

// BenchmarkCompare reports the cost of an object in an ordinary application,
// and how that compares with only decoding its two sides.
func BenchmarkCompare(b *testing.B) {
	for _, name := range []string{"typical-application", "every-kind-of-change"} {
		b.Run(name, func(b *testing.B) {
			inputs, _ := recording(name)
			c := compare.New(compare.Options{})
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(c.Compare(inputs[i%len(inputs)]))
			}
		})
	}
	b.Run("decode-only", func(b *testing.B) {
		inputs, _ := recording("typical-application")
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			must(object.Decode(inputs[i%len(inputs)].Desired))
			must(object.Decode(inputs[i%len(inputs)].Live.Body))
		}
	})
}

func BenchmarkParseSchemas(b *testing.B) {
	for _, kind := range []schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}, {Group: "apps", Version: "v1", Kind: "Deployment"}} {
		b.Run(kind.Kind, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(compare.ParseSchemas(openAPI, []schema.GroupVersionKind{kind}))
			}
		})
	}
}
