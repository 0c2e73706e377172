package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// TestEffectsByDeployer covers the deployers that test/plan cannot run for real.
func TestEffectsByDeployer(t *testing.T) {
	const (
		deployed = `{"metadata":{"name":"web"},"spec":{"edited":"a","own":"a"}}`
		proposed = `{"metadata":{"name":"web"},"spec":{"edited":"a","own":"b"}}`
		live     = `{"metadata":{"name":"web","annotations":{%s},"managedFields":[
			{"manager":%q,"operation":%q,"fieldsV1":{"f:spec":{"f:own":{}}}},
			{"manager":"kubectl-edit","operation":"Update","fieldsV1":{"f:spec":{"f:edited":{},"f:kubectl":{}}}},
			{"manager":"k9s","operation":"Update","fieldsV1":{"f:spec":{"f:k9s":{}}}}]},
			"spec":{"edited":"x","k9s":"x","kubectl":"x","own":"a"}}`
	)
	for _, c := range []struct {
		application, manager, operation, annotation string
		// want has the effects on the fields edited, k9s, kubectl and own.
		want string
	}{
		{"flux:ns/a", "kustomize-controller", "Apply", "", "overwrite survive overwrite change"},
		{"flux:ns/a", "kustomize-controller", "Apply", `"kustomize.toolkit.fluxcd.io/ssa":"Merge"`, "overwrite survive survive change"},
		{"flux:ns/a", "kustomize-controller", "Apply", `"kustomize.toolkit.fluxcd.io/reconcile":"disabled"`, "survive survive survive change"},
		{"argocd:ns/a", "argocd-controller", "Update", "", "overwrite survive survive change"},
		{"argocd:ns/a", "argocd-controller", "Apply", "", "overwrite survive survive change"},
		{"argocd:ns/a", "argocd-controller", "Update", `"argocd.argoproj.io/sync-options":"Replace=true"`, "overwrite overwrite overwrite change"},
		{"helm:ns/a", "helm-controller", "Update", "", "survive survive survive change"},
		{"helm:ns/a", "helm-controller", "Apply", "", "overwrite survive survive change"},
		{"helm:ns/a", "helm", "Apply", "", "conflict survive survive change"},
		{"", "driftd", "Apply", "", "overwrite overwrite overwrite change"},
		{"", "Terraform", "Apply", "", "overwrite overwrite overwrite change"},
	} {
		got := effectsOf(t, c.application, deployed, proposed, fmt.Sprintf(live, c.annotation, c.manager, c.operation))
		if got != c.want {
			t.Errorf("%s by %s %s: got %q, want %q", c.manager, c.operation, c.annotation, got, c.want)
		}
	}
}

func TestArgoCDDropsWhatKubectlApplyAdded(t *testing.T) {
	const (
		deployed = `{"metadata":{"name":"web"},"spec":{"own":"a"}}`
		live     = `{"metadata":{"name":"web","labels":{"added":"x"},"managedFields":[
			{"manager":"argocd-controller","operation":%q,"fieldsV1":{"f:spec":{"f:own":{}}}},
			{"manager":"kubectl-client-side-apply","operation":"Update","fieldsV1":{"f:metadata":{
				"f:labels":{"f:added":{}},"f:annotations":{"f:kubectl.kubernetes.io/last-applied-configuration":{}}}}}]},
			"spec":{"own":"a"}}`
	)
	for _, operation := range []string{"Update", "Apply"} {
		if got := effectsOf(t, "argocd:ns/a", deployed, deployed, fmt.Sprintf(live, operation)); got != "overwrite" {
			t.Errorf("%s: got %q", operation, got)
		}
	}
}

func effectsOf(t *testing.T, application, deployed, proposed, live string) string {
	current, err := object.ParseLive([]byte(live))
	if err != nil {
		t.Fatal(err)
	}
	compared := func(manifest string) side {
		id := object.ID{Group: "example.com", Kind: "Widget", Name: "web"}
		s := side{input: compare.Input{ID: id, APIVersion: "example.com/v1", Desired: []byte(manifest), Live: current, Deployed: true}}
		if s.result, err = compare.New(compare.Options{}).Compare(s.input); err != nil {
			t.Fatal(err)
		}
		return s
	}
	r := &release{deployed: &source.Application{Name: application, Policy: &source.Policy{}}}
	var effects []string
	for _, f := range newUpdate(compared(deployed), compared(proposed), methodOf(r, current)).effects() {
		effects = append(effects, string(f.Effect))
	}
	return strings.Join(effects, " ")
}
