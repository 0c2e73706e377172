package selection

import (
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/report"
)

func TestNamesObjects(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("deploy/base", 0o755); err != nil {
		t.Fatal(err)
	}
	for argument, want := range map[string]bool{
		"deploy/web": true, "shop/Service./web": true, "shop/*/*": true, "ClusterRole/system:view": true,
		"deploy/base": false, "./deploy/web": false, "../web": false, "/deploy/web": false, "deploy/web.yaml": false,
		"deploy/": false, "web": false, "a/b/c/d": false, "http://localhost:8081": false, "localhost:8081/driftd": false,
	} {
		if NamesObjects(argument) != want {
			t.Errorf("%s: want %t", argument, want)
		}
	}
}

func TestABuiltInKindHasItsNameToItself(t *testing.T) {
	kinds := KindsOf([]*report.Object{{APIVersion: "serving.knative.dev/v1", Kind: "Service"}, {APIVersion: "v1", Kind: "Service"}})
	for only, want := range map[string]bool{"service/web": false, "Service./web": false, "services.serving.knative.dev/web": true, "*/web": true} {
		s, _ := Parse([]string{only}, "")
		if s.MayMatch(kinds, schema.GroupKind{Group: "serving.knative.dev", Kind: "Service"}) != want {
			t.Errorf("%s selects a Knative Service: want %t", only, want)
		}
	}
}
