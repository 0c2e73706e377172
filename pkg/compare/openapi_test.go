package compare_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/compare"
)

func TestParseSchemas(t *testing.T) {
	route := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Route"}
	// As an aggregated API publishes it, with a definition that could not be decoded if it were reached.
	document := toJSON(`components:
  schemas:
    com.example.v1.Route:
      type: object
      x-kubernetes-group-version-kind: [{group: example.com, version: v1, kind: Route}]
      properties: {spec: {$ref: "#/components/schemas/com.example.v1.RouteSpec"}}
    com.example.v1.RouteSpec:
      type: object
      properties: {host: {type: string}, weight: {type: integer}, tls: {type: boolean}}
    com.example.v1.Unreached: {properties: 7}
`)
	schemas := must(compare.ParseSchemas(document, []schema.GroupVersionKind{route, route.GroupVersion().WithKind("Absent")}))
	if len(schemas) != 1 {
		t.Fatalf("got %v", schemas)
	}

	// Such a server drops zeros, and has defaults that it does not publish.
	in := pair("apiVersion: example.com/v1\nkind: Route\nspec: {host: a, tls: false}", "spec: {host: b, weight: 100}",
		entry("helm", `f:spec: {"f:host": {}, "f:weight": {}}`))
	in.Schema = schemas[route]
	judge(t, compare.Options{}, in, "modified .spec.host helm")

	if _, err := compare.ParseSchemas([]byte("<html>"), []schema.GroupVersionKind{route}); err == nil {
		t.Error("a document that is not JSON gave no error")
	}
}
