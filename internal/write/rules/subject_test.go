package rules

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/yamltest"
)

// subject returns an object of plain files. Its manifest and its live version are YAML.
func subject(t *testing.T, kind, declared, live string) Subject {
	groupKind := schema.ParseGroupKind(kind)
	return Subject{Comparator: compare.New(compare.Options{}), Verdict: engine.Verdict{
		Object: &report.Object{}, Manifest: &manifest.Object{}, Policy: &source.Policy{},
		Input: compare.Input{
			ID:      object.ID{Group: groupKind.Group, Kind: groupKind.Kind},
			Desired: yamltest.JSON(t, declared), Live: &object.Live{Body: yamltest.JSON(t, live)},
		},
	}}
}
