package statuspage

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/pkg/object"
)

func TestIgnoreRulesLoadTogether(t *testing.T) {
	rules := []struct {
		id   object.ID
		path string
	}{
		{object.ID{Kind: "Service", Namespace: "null", Name: "123"}, `.spec.ports[port=80,protocol="TCP"].targetPort`},
		{object.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "system:view"}, ".metadata.annotations.it's: #\n\u202e!"},
	}
	content := "ignore:\n"
	for _, r := range rules {
		content += ignoreRule(r.id, r.path)
	}
	file := filepath.Join(t.TempDir(), "driftd.yaml")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range rules {
		if got := loaded.Rules[i]; got.Kind != r.id.Kind || got.Namespace != r.id.Namespace || got.Name != r.id.Name || got.Paths[0].String() != r.path {
			t.Errorf("%s %q loads as %+v", r.id, r.path, got)
		}
	}
}
