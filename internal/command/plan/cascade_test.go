package plan

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/object"
)

func TestWhichDeletionsCascade(t *testing.T) {
	for _, c := range []struct {
		kind schema.GroupKind
		body string
		want bool
	}{
		{kustomizationKind, `{"spec":{"prune":true}}`, true},
		{kustomizationKind, `{"spec":{"prune":false}}`, false},
		{kustomizationKind, `{"spec":{"prune":false,"deletionPolicy":"Delete"}}`, true},
		{kustomizationKind, `{"spec":{"prune":true,"deletionPolicy":"Orphan"}}`, false},
		{kustomizationKind, `{"metadata":{"labels":{"kustomize.toolkit.fluxcd.io/prune":"disabled"}},"spec":{"prune":true}}`, false},
		{helmReleaseKind, `{}`, true},
		{helmReleaseKind, `{"spec":{"suspend":true}}`, false},
		{applicationKind, `{}`, false},
		{applicationKind, `{"metadata":{"finalizers":["resources-finalizer.argocd.argoproj.io/background"]}}`, true},
		{namespaceKind, `{}`, true},
		{schema.GroupKind{Kind: "ConfigMap"}, `{}`, false},
	} {
		if got := cascades(c.kind, []byte(c.body), knowntools.New(nil)); got != c.want {
			t.Errorf("%s %s: got %t", c.kind.Kind, c.body, got)
		}
	}
}

func TestAHelmReleaseLeadsToItsRecord(t *testing.T) {
	want := &source.Application{Name: "helm:records/shop-web"}
	deployed := &source.Snapshot{
		Applications: []*source.Application{{Name: "helm:apps/web"}, want},
		HelmReleases: []source.HelmRelease{{Namespace: "records", Name: "shop-web", Origin: "HelmRelease apps/web"}},
	}
	id := object.ID{Group: helmReleaseKind.Group, Kind: helmReleaseKind.Kind, Namespace: "apps", Name: "web"}
	if got := applicationOf(id, deployed); got != want {
		t.Errorf("got %+v", got)
	}
}
