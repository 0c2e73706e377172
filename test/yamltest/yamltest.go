// Package yamltest turns the YAML that a test is written in into the forms that driftd works on.
package yamltest

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/pkg/object"
)

// JSON returns a document as compact JSON.
func JSON(t *testing.T, document string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Decode returns a document as nested maps.
func Decode(t *testing.T, document string) map[string]any {
	t.Helper()
	content, err := object.Decode(JSON(t, document))
	if err != nil {
		t.Fatal(err)
	}
	return content
}
