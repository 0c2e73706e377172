// Package verdicts tests driftd's verdicts against a real API server.
package verdicts

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{Controllers: true})) }

// server feeds the comparator directly, for tests that judge too often to start driftd each time.
type server struct {
	*harness.Env
	t       *testing.T
	minor   int
	mapper  meta.RESTMapper
	schemas map[schema.GroupVersionKind]*compare.Schema
}

func connect(t *testing.T, e *harness.Env) *server {
	version, err := e.Client.Discovery().ServerVersion()
	must(t, err)
	minor, err := strconv.Atoi(version.Minor)
	must(t, err)
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(e.Client.Discovery()))
	return &server{e, t, minor, mapper, map[schema.GroupVersionKind]*compare.Schema{}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) serves(o *unstructured.Unstructured) bool {
	_, err := s.mapper.RESTMapping(o.GroupVersionKind().GroupKind(), o.GroupVersionKind().Version)
	return err == nil
}

func (s *server) resource(o *unstructured.Unstructured) dynamic.ResourceInterface {
	mapping, err := s.mapper.RESTMapping(o.GroupVersionKind().GroupKind(), o.GroupVersionKind().Version)
	must(s.t, err)
	if mapping.Scope == meta.RESTScopeRoot {
		return s.Dynamic.Resource(mapping.Resource)
	}
	return s.Dynamic.Resource(mapping.Resource).Namespace(s.Namespace)
}

func (s *server) get(o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return s.resource(o).Get(s.t.Context(), o.GetName(), metav1.GetOptions{})
}

func (s *server) openAPI(gv schema.GroupVersion) []byte {
	path := "/openapi/v3/apis/" + gv.String()
	if gv.Group == "" {
		path = "/openapi/v3/api/v1"
	}
	document, err := s.Client.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(s.t.Context())
	must(s.t, err)
	return document
}

func (s *server) compare(options compare.Options, desired, live *unstructured.Unstructured) compare.Result {
	kind := desired.GroupVersionKind()
	if s.schemas[kind] == nil {
		parsed, err := compare.ParseSchemas(s.openAPI(kind.GroupVersion()), []schema.GroupVersionKind{kind})
		must(s.t, err)
		if s.schemas[kind] = parsed[kind]; parsed[kind] == nil {
			s.t.Fatalf("found no schema for %s", kind)
		}
	}
	parsed, err := object.ParseLive(marshal(s.t, live))
	must(s.t, err)
	result, err := compare.New(options).Compare(compare.Input{
		ID:         object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: live.GetNamespace(), Name: live.GetName()},
		APIVersion: desired.GetAPIVersion(), Desired: marshal(s.t, desired), Live: parsed,
		Schema: s.schemas[kind], ServerMinor: s.minor,
	})
	must(s.t, err)
	return result
}

func marshal(t *testing.T, v any) []byte {
	text, err := json.Marshal(v)
	must(t, err)
	return text
}

// load reads a file of manifests, in which NAME stands for name.
func load(t *testing.T, path, name string) []*unstructured.Unstructured {
	text, err := os.ReadFile(path)
	must(t, err)
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(strings.ReplaceAll(string(text), "NAME", name), "\n---\n") {
		o := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(document), o))
		objects = append(objects, o)
	}
	return objects
}

func spell(findings []compare.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, strings.TrimSpace(string(f.Change)+" "+f.Path.String()+" "+f.Manager))
	}
	return lines
}
