package verdicts

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/test/cases"
	"github.com/driftd/driftd/test/harness"
)

var record = flag.Bool("record", false, "have TestCases rewrite the recordings in pkg/compare/testdata")

// recorder saves what the server made of each case, for the tests of
// pkg/compare to replay without one. A nil recorder saves nothing.
type recorder struct {
	folder string

	mu          sync.Mutex
	definitions map[string][]byte
}

func newRecorder(t *testing.T) *recorder {
	if !*record {
		return nil
	}
	r := &recorder{folder: filepath.Join(harness.Root(t), "pkg", "compare", "testdata"), definitions: map[string][]byte{}}
	must(t, os.RemoveAll(filepath.Join(r.folder, "recorded")))
	must(t, os.MkdirAll(filepath.Join(r.folder, "recorded"), 0o755))
	t.Cleanup(func() {
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(r.definitions)) {
			lines = append(lines, fmt.Sprintf("%q:%s", name, r.definitions[name]))
		}
		document := "{\"components\":{\"schemas\":{\n" + strings.Join(lines, ",\n") + "\n}}}\n"
		must(t, os.WriteFile(filepath.Join(r.folder, "openapi.json"), []byte(document), 0o644))
	})
	return r
}

func (r *recorder) record(t *testing.T, e *harness.Env, c cases.Case, verdicts *report.Report) {
	// The cases in operators depend on what one manifest says of another object.
	if r == nil || dependsOnAutoscaler(verdicts) || path.Dir(c.Name) == "operators" {
		return
	}
	s := connect(t, e)
	loader, err := files.NewLoader(files.Options{Paths: []string{e.Manifests}})
	must(t, err)
	var desired, live, want bytes.Buffer
	for _, o := range loader.Load().Objects {
		declared := &unstructured.Unstructured{}
		must(t, declared.UnmarshalJSON(o.JSON()))
		found, err := s.get(declared)
		if !apierrors.IsNotFound(err) {
			must(t, err)
		}
		fmt.Fprintf(&desired, "%s\n", o.JSON())
		fmt.Fprintf(&live, "%s\n", bytes.ReplaceAll(marshal(t, found), []byte(e.Namespace), []byte("shop")))
		r.keepSchema(t, o.GroupVersionKind(), s.openAPI(o.GroupVersionKind().GroupVersion()))
	}
	for _, line := range c.Want {
		fmt.Fprintln(&want, line)
	}
	must(t, os.WriteFile(filepath.Join(r.folder, "recorded", path.Base(c.Name)+".txtar"), txtar.Format(&txtar.Archive{
		Comment: fmt.Appendf(nil, "Case %s, recorded on Kubernetes 1.%d.\n", c.Name, s.minor),
		Files: []txtar.File{
			{Name: "desired", Data: desired.Bytes()}, {Name: "live", Data: live.Bytes()}, {Name: "want", Data: want.Bytes()},
		},
	}), 0o644))
}

// A recording holds only declared objects, so it cannot tell of their autoscalers.
func dependsOnAutoscaler(r *report.Report) bool {
	return slices.ContainsFunc(r.Objects, func(o *report.Object) bool {
		return slices.ContainsFunc(o.Tolerated, func(t report.Tolerated) bool { return t.Path == ".spec.replicas" })
	})
}

var reference = regexp.MustCompile(`#/components/schemas/([^"]+)`)

func (r *recorder) keepSchema(t *testing.T, kind schema.GroupVersionKind, openAPI []byte) {
	var document struct {
		Components struct{ Schemas map[string]any }
	}
	must(t, json.Unmarshal(openAPI, &document))
	var pending []string
	for name := range document.Components.Schemas {
		if strings.HasSuffix(name, "."+kind.Version+"."+kind.Kind) {
			pending = append(pending, name)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; r.definitions[name] == nil {
			r.definitions[name] = marshal(t, withoutDescriptions(document.Components.Schemas[name]))
			for _, match := range reference.FindAllSubmatch(r.definitions[name], -1) {
				pending = append(pending, string(match[1]))
			}
		}
	}
}

func withoutDescriptions(v any) any {
	content, _ := v.(map[string]any)
	for key, child := range content {
		if _, isText := child.(string); isText && key == "description" {
			delete(content, key)
		}
		withoutDescriptions(child)
	}
	return v
}
