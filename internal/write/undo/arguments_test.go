package undo

import (
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func TestNames(t *testing.T) {
	const path = `.spec.containers[name="web"].image`
	for field, want := range map[string]bool{
		path: true, ".spec": true, "spec.containers": true, ".spec.containers[name=web]": true,
		".spec.container": false, path + ".tag": false, "": false, ".": false,
	} {
		if got := names(field, path); got != want {
			t.Errorf("--field %q: got %t, want %t", field, got, want)
		}
	}
}

func TestANameInTwoNamespacesMustSayWhich(t *testing.T) {
	objects := []*report.Object{{Kind: "Service", Namespace: "prod", Name: "web"}, {Kind: "Service", Namespace: "test", Name: "web"}}
	if CheckNames([]string{"svc/web"}, objects) == nil {
		t.Error("svc/web is taken for both")
	}
	for _, patterns := range [][]string{{"*/svc/web"}, {"prod/svc/web", "test/svc/web"}, {"svc/*"}} {
		if err := CheckNames(patterns, objects); err != nil {
			t.Errorf("%s: %v", patterns, err)
		}
	}
}
