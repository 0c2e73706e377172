package fluxrelease

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/object"
)

func TestParse(t *testing.T) {
	long := strings.Repeat("a", 54)
	for spec, want := range map[string]string{
		`{}`:                          "apps/web",
		`{"targetNamespace": "shop"}`: "apps/shop-web",
		`{"targetNamespace": "shop", "storageNamespace": "shop", "releaseName": "store"}`: "shop/store",
		`{"releaseName": "` + long + `"}`:                                                 "apps/" + long[:40] + "-a3f01b693925",
		`{"driftDetection": {"mode": "warn"}}`:                                            "apps/web",
		`{"driftDetection": {"mode": "enabled"}}`:                                         "apps/web Flux's drift correction",
		`{"kubeConfig": {"secretRef": {"name": "far"}}}`:                                  ErrOtherCluster.Error(),
		`{"releaseName": 1}`:                                                              "spec.releaseName has a value of the wrong type",
	} {
		release, err := Parse([]byte(`{"metadata": {"name": "web"}, "spec": `+spec+`}`), "apps")
		got := strings.TrimSpace(fmt.Sprintf("%s/%s %s", release.Namespace, release.Name, release.HealedBy))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestParseLive(t *testing.T) {
	const held = "the Flux HelmRelease apps/web is "
	for name, c := range map[string]struct{ body, conditions, readOnly, behind string }{
		"ready":     {`{}`, `{"type": "Ready", "status": "True"}`, "", ""},
		"suspended": {`{"spec": {"suspend": true}}`, `{"type": "Ready", "status": "True"}`, held + "suspended", ""},
		"suspended by Flux Operator": {
			`{"metadata": {"annotations": {"fluxcd.controlplane.io/reconcile": "disabled"}}}`, "", held + "suspended", "",
		},
		"upgrading": {`{}`, `{"type": "Ready", "status": "Unknown"}`, "Flux is reconciling the HelmRelease apps/web", ""},
		"rolled back": {
			`{}`, `{"type": "Ready", "status": "False", "reason": "RollbackSucceeded"},
				{"type": "Released", "status": "False", "reason": "UpgradeFailed", "message": "timed out\n\nLast Helm logs"}`,
			held + "not ready (RollbackSucceeded)", "UpgradeFailed: timed out",
		},
	} {
		release, err := ParseLive(&object.Live{
			Namespace: "apps", Name: "web", Generation: 2,
			Body: []byte(c.body), Status: []byte(`{"observedGeneration": 2, "conditions": [` + c.conditions + `]}`),
		})
		if err != nil || release.ReadOnly != c.readOnly || release.Behind != c.behind {
			t.Errorf("%s: got %q, %q, %v; want %q, %q", name, release.ReadOnly, release.Behind, err, c.readOnly, c.behind)
		}
	}
}
