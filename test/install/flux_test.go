package install

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func TestBothInstallsFollowFluxWithNoCheckout(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	for install, rendered := range map[string]string{
		"kustomize": e.Kubectl("kustomize", overlay(t, e, "", "flux", "network-policy")),
		"chart":     e.Helm("template", chart(t), "--set", "gitops.enabled=true,gitops.flux.networkPolicy=true,networkPolicy.enabled=true"),
	} {
		for _, want := range []string{"mountPath: /tmp", "source-controller"} {
			if !strings.Contains(rendered, want) {
				t.Errorf("the %s lacks %q", install, want)
			}
		}
		if strings.Count(rendered, "port: 9090") != 2 {
			t.Errorf("the %s does not open the artifacts' port on both sides:\n%s", install, rendered)
		}
		for _, unwanted := range []string{"/manifests", "- --namespace", "image: registry.k8s.io/git-sync"} {
			if strings.Contains(rendered, unwanted) {
				t.Errorf("the %s still has %q", install, unwanted)
			}
		}
	}
	// A policy in a namespace that does not exist would fail the install.
	if rendered := e.Helm("template", chart(t), "--set", "gitops.enabled=true"); strings.Contains(rendered, "source-controller") {
		t.Errorf("with no Flux, the chart has a policy for it:\n%s", rendered)
	}
}
