package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
)

func TestWrite(t *testing.T) {
	const shared = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"
	paths := manifest.Parse("a.yaml", []byte(shared+`---
{apiVersion: v1, kind: Secret, metadata: {name: db, annotations: {copy: hunter2}}, data: {key: aHVudGVyMg==}, stringData: hunter2, type: Opaque}`))
	built := manifest.Parse("a.yaml", []byte("{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}\n---\n"+shared+`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {host: hunter2, port: "80"}}`))
	var got strings.Builder
	if err := Write(&got, &source.Snapshot{Applications: []*source.Application{
		{Manifests: paths, Policy: &source.Policy{Namespace: "default"}},
		{Name: "flux:a/b", Manifests: built, Policy: &source.Policy{
			Namespace: "shop", Rank: source.RankBuild, Sensitive: map[*manifest.Object][][]string{built.Objects[2]: {{"data", "host"}}},
		}},
	}}); err != nil {
		t.Fatal(err)
	}
	const want = `---
# Source: a.yaml:3
apiVersion: v1
data:
  key: (hidden)
kind: Secret
metadata:
  annotations:
    copy: (hidden)
    driftd.io/masked: "true"
  name: db
  namespace: default
stringData: (hidden)
type: Opaque
---
# Source: a.yaml:1
# Application: flux:a/b
# Namespace: shop, unless the kind is cluster-scoped
apiVersion: example.com/v1
kind: Widget
metadata:
  name: one
---
# Source: a.yaml:3
# Application: flux:a/b
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
# Source: a.yaml:5
# Application: flux:a/b
apiVersion: v1
data:
  host: (hidden)
  port: "80"
kind: ConfigMap
metadata:
  annotations:
    driftd.io/masked: "true"
  name: web
  namespace: shop
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("output (-want +got):\n%s", diff)
	}
}

func TestBrokenSecretsShowNoValue(t *testing.T) {
	for _, text := range []string{
		"{apiVersion: v1, kind: Secert, metadata: {name: a}, data: {a: hunter2}}",
		"{apiVersion: core/v1, kind: Secret, metadata: {name: a}, data: {a: hunter2}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a, stringData: {a: hunter2}}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a, labels: {password: hunter2}}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password:hunter2}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, type: Opaque hunter2, immutable: true hunter2, hunter2: x}",
	} {
		var got strings.Builder
		a := &source.Application{Manifests: manifest.Parse("a.yaml", []byte(text)), Policy: &source.Policy{}}
		if err := Write(&got, &source.Snapshot{Applications: []*source.Application{a}}); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(got.String(), "hunter2") || !strings.Contains(got.String(), "name: a") {
			t.Errorf("%s gives:\n%s", text, &got)
		}
	}
}
