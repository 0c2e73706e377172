package deployer

import (
	"testing"
	"unique"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/object"
)

func TestLostTracking(t *testing.T) {
	const (
		helm, flux = "helm:shop/web", "flux:shop/apps"
		data       = `{"f:data":{"f:a":{}}}`
		name       = `"f:kustomize.toolkit.fluxcd.io/name":{}`
		oneLabel   = `{"f:metadata":{"f:labels":{` + name + `}}}`
		bothLabels = `{"f:metadata":{"f:labels":{` + name + `,"f:kustomize.toolkit.fluxcd.io/namespace":{}}}}`
	)
	apply := func(manager, fields string) object.Manager {
		return object.Manager{Name: manager, Operation: "Apply", Fields: unique.Make(fields)}
	}
	type managers = []object.Manager
	record, helm4 := source.Policy{Deployed: true}, source.Policy{Deployed: true, Operation: "Apply"}
	for _, c := range []struct {
		name, application string
		policy            source.Policy
		managers          managers
		lost              bool
	}{
		{"as Flux deployed it", flux, record, managers{apply("kustomize-controller", bothLabels)}, false},
		{"without a label", flux, record, managers{apply("kustomize-controller", oneLabel)}, true},
		{"from a checkout", flux, source.Policy{}, managers{apply("kustomize-controller", data)}, false},
		{"never applied by Flux", flux, record, nil, false},
		{"moved", flux, record, managers{apply("kustomize-controller", data), apply("kubectl", data)}, false},
		{"in a repair", flux, record, managers{apply("kustomize-controller", data), apply("driftd-repair", data)}, true},
		{"of Helm 4", helm, helm4, managers{apply("helm", data)}, true},
		{"of a HelmRelease", helm, helm4, managers{apply("helm-controller", data)}, true},
		{"of a Helm that may be old", helm, record, managers{apply("helm", data)}, false},
		{"of plain files", "", record, managers{apply("helm", data)}, false},
	} {
		got := Of(c.application, &c.policy).LostTracking(&object.Live{Managers: c.managers})
		if (got.Labels != nil) != c.lost {
			t.Errorf("an object %s: got %v", c.name, got)
		}
	}
}
