package rules

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

func encode(t *testing.T, document string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t *testing.T, document string) map[string]any {
	t.Helper()
	content, err := object.Decode(encode(t, document))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// subject returns an object of plain files. Its manifest and its live version are YAML.
func subject(t *testing.T, kind, declared, live string) Subject {
	groupKind := schema.ParseGroupKind(kind)
	return Subject{Comparator: compare.New(compare.Options{}), Verdict: engine.Verdict{
		Object: &report.Object{}, Manifest: &manifest.Object{}, Policy: &source.Policy{},
		Input: compare.Input{
			ID:      object.ID{Group: groupKind.Group, Kind: groupKind.Kind},
			Desired: encode(t, declared), Live: &object.Live{Body: encode(t, live)},
		},
	}}
}
