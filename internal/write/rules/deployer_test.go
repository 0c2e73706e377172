package rules

import (
	"testing"
	"unique"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func TestLaterDeployer(t *testing.T) {
	const (
		data      = `{"f:data":{"f:a":{}}}`
		finalizer = `{"f:metadata":{"f:finalizers":{}}}`
		helmMarks = `{"f:data":{"f:a":{}},"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{}}}}`
	)
	entry := func(name, operation string, at int64, owned string) object.Manager {
		return object.Manager{Name: name, Operation: operation, APIVersion: "v1", Unix: at, Fields: unique.Make(owned)}
	}
	helm, flux := entry("helm", "Update", 10, helmMarks), entry("kustomize-controller", "Apply", 10, data)
	for _, c := range []struct {
		name, application string
		own, other        object.Manager
		want              string
	}{
		{"a move from Helm to Argo CD", "helm:shop/web", helm, entry("argocd-controller", "Apply", 20, data), "argocd-controller"},
		{"a move from Argo CD to Helm", "helm:shop/web", helm, entry("argocd-controller", "Apply", 5, data), ""},
		{"a move from Flux to Helm", "flux:shop/apps", flux, entry("helm", "Update", 20, helmMarks), "helm"},
		{"Flux takes over a release", "helm:shop/web", helm, entry("helm-controller", "Apply", 20, data), ""},
		{"Helm under another name", "helm:shop/web", helm, entry("Terraform", "Apply", 20, helmMarks), ""},
		{"an apply from a laptop", "helm:shop/web", helm, entry("kubectl", "Apply", 20, data), ""},
		{"a controller's finalizer", "flux:shop/apps", flux, entry("helm-controller", "Update", 20, finalizer), ""},
		{"plain files", "", helm, entry("argocd-controller", "Apply", 20, data), ""},
	} {
		content := []byte(`{"data":{"a":"1"}}`)
		v := engine.Verdict{Object: &report.Object{Application: c.application}, Policy: &source.Policy{}, Input: compare.Input{
			ID: object.ID{Kind: "ConfigMap", Name: "settings"}, APIVersion: "v1", Desired: content,
			Live: &object.Live{Body: content, Managers: []object.Manager{c.own, c.other}},
		}}
		if got := (Subject{Verdict: v, Comparator: compare.New(compare.Options{})}).laterDeployer(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestHelmUpdatesUnderAnyOfItsNames(t *testing.T) {
	marks := unique.Make(`{"f:metadata":{"f:annotations":{"f:meta.helm.sh/release-name":{}}}}`)
	for _, c := range []struct {
		name, operation string
		want            bool
	}{
		{"helm", "Update", true},
		{"helm", "Apply", false},
		{"terraform-provider-helm_v2.17.0_x5", "Update", true},
		{"fleetagent", "Update", true},
		{"kubectl-client-side-apply", "Update", false},
	} {
		live := &object.Live{Managers: []object.Manager{{Name: c.name, Operation: c.operation, Fields: marks}}}
		if got := helmUpdates(live); got != c.want {
			t.Errorf("%s by %s: got %t", c.operation, c.name, got)
		}
	}
}
