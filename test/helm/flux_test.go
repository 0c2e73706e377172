package helm_test

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

const helmReleaseCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: helmreleases.helm.toolkit.fluxcd.io}
spec:
  group: helm.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: HelmRelease, plural: helmreleases}
  versions:
    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func TestLiveHelmRelease(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	flux, tenant := e.NewNamespace(), e.NewNamespace()
	e.Apply("test", helmReleaseCRD)
	helmRelease := func(namespace, spec string) {
		e.Apply("kustomize-controller", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: "+
			namespace+"}, spec: {storageNamespace: "+e.Namespace+", "+spec+"}}")
	}
	labelled := func(name, data, more string) string {
		return strings.Replace(configMap(name, data), "metadata: {",
			"metadata: {labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: "+flux+"}, "+more, 1)
	}
	const ignore = "ignore: [{paths: [/data/free], target: {kind: ConfigMap}}]"
	helmRelease(flux, "driftDetection: {mode: warn, "+ignore+"}")
	helmRelease(tenant, `driftDetection: {ignore: [{paths: [""]}]}`)
	install(t, e, tenant, "own")
	install(t, e, e.Namespace, "shop", labelled("canary", "key: declared, free: one", ""),
		labelled("out", "key: one", "annotations: {helm.toolkit.fluxcd.io/driftDetection: disabled}, "))
	e.Patch("ConfigMap/canary", "kubectl-edit", `{"data":{"free":"two"}}`)
	e.Delete("ConfigMap/out")

	d := e.Daemon(e.Admin, releasesIn(e.Namespace), releasesIn(tenant), "--remediate=all", "--grace=0s")
	repairCanary(t, e)
	d.WaitStates(states{"ConfigMap/canary": report.InSync, "ConfigMap/out": report.InSync})
	if value(e, "ConfigMap/canary", "free") != "two" || e.Exists("ConfigMap/out") {
		t.Error("what Flux ignores was repaired")
	}

	// With its rule gone the field is drift, which shows that the new terms are in force.
	helmRelease(flux, "suspend: true")
	waitLeft(t, d, "ConfigMap/canary", "is suspended")
	helmRelease(flux, "driftDetection: {mode: enabled}")
	waitLeft(t, d, "ConfigMap/canary", "drift correction puts it back")
	if value(e, "ConfigMap/canary", "free") != "two" {
		t.Error("driftd wrote where Flux does")
	}

	r := e.Driftd(e.Identity(harness.Read("", "secrets", "configmaps")), "check", releasesIn(e.Namespace), "--output=json").Exits(1).Report()
	if notes := strings.Join(r.Notes, "\n"); !strings.Contains(notes, "HelmReleases cannot be read") {
		t.Errorf("the notes do not say that the rules are unknown: %s", notes)
	}
}
