package deployer

import (
	"testing"
	"unique"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/object"
)

func TestTrackingOf(t *testing.T) {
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
		tracked, lost     bool
	}{
		{"as Flux deployed it", flux, record, managers{apply("kustomize-controller", bothLabels)}, true, false},
		{"without a label", flux, record, managers{apply("kustomize-controller", oneLabel)}, true, true},
		{"from a checkout", flux, source.Policy{}, managers{apply("kustomize-controller", data)}, false, false},
		{"never applied by Flux", flux, record, nil, true, false},
		{"moved", flux, record, managers{apply("kustomize-controller", data), apply("kubectl", data)}, false, false},
		{"in a repair", flux, record, managers{apply("kustomize-controller", data), apply("driftd-repair", data)}, true, true},
		{"of Helm 4", helm, helm4, managers{apply("helm", data)}, true, true},
		{"of a HelmRelease", helm, helm4, managers{apply("helm-controller", data)}, true, true},
		{"of a Helm that may be old", helm, record, managers{apply("helm", data)}, true, false},
		{"of plain files", "", record, managers{apply("helm", data)}, false, false},
	} {
		got, lost := Of(c.application, &c.policy).TrackingOf(&object.Live{Managers: c.managers})
		if (got.Labels != nil) != c.tracked || lost != c.lost {
			t.Errorf("an object %s: got %v, lost %t", c.name, got, lost)
		}
	}
}
