package helm

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/manifest"
)

func TestIgnoreRules(t *testing.T) {
	objects := manifest.Parse("", []byte(`
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {owner: shop}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: other}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {helm.toolkit.fluxcd.io/driftDetection: disabled}}}
`)).Objects
	const optedOut = "core/Secret//token[]"
	for entry, want := range map[string]string{
		`{paths: [/a/b~1c~01], target: {kind: Deployment}}`:       "apps/Deployment//web[[a b/c~1]]",
		`{paths: [""], target: {labelSelector: tier=front}}`:      "apps/Deployment//web[]",
		`{paths: [/a], target: {annotationSelector: owner}}`:      "core/Service/apps/web[[a]]",
		`{paths: [/a], target: {kind: Serv.*, namespace: other}}`: "core/Service/other/web[[a]]",
		`{paths: [/a], target: {name: we}}`:                       "",
		`{paths: [/a]}`:                                           "apps/Deployment//web[[a]] core/Service/apps/web[[a]] core/Service/other/web[[a]]",
		`{paths: [a]}`:                                            "error",
		`{paths: []}`:                                             "error",
		`{paths: [/a], target: {name: "("}}`:                      "error",
	} {
		data, err := yaml.YAMLToJSON([]byte("{metadata: {name: shop}, spec: {driftDetection: {ignore: [" + entry + "]}}}"))
		if err != nil {
			t.Fatal(err)
		}
		helmRelease, err := fluxrelease.Parse(data, "apps")
		if err != nil {
			t.Fatal(err)
		}
		rules, err := ignoreRules(helmRelease, objects, "apps")
		var got []string
		if err != nil {
			got = append(got, "error")
		}
		for _, r := range rules {
			got = append(got, fmt.Sprint(r.Group, "/", r.Kind, "/", r.Namespace, "/", r.Name, r.Fields))
		}
		if got, want := strings.Join(got, " "), strings.TrimSpace(want+" "+optedOut); got != want {
			t.Errorf("%s:\n got %s\nwant %s", entry, got, want)
		}
	}
}
