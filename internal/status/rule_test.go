package status

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/pkg/object"
)

func TestIgnoreRuleLoads(t *testing.T) {
	for path, id := range map[string]object.ID{
		`.spec.ports[port=80,protocol="TCP"].targetPort`: {Kind: "Service", Namespace: "null", Name: "123"},
		".metadata.annotations.it's: #\n\u202e!":         {Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "system:view"},
	} {
		file := filepath.Join(t.TempDir(), "driftd.yaml")
		if err := os.WriteFile(file, []byte(ignoreRule(id, path)), 0o600); err != nil {
			t.Fatal(err)
		}
		options, err := config.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		if rule := options.Rules[0]; rule.Kind != id.Kind || rule.Namespace != id.Namespace || rule.Name != id.Name || rule.Paths[0].String() != path {
			t.Errorf("%s %q loads as %+v", id, path, rule)
		}
	}
}
