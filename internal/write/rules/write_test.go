package rules

import (
	"encoding/base64"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
)

func TestWithheld(t *testing.T) {
	const argo = "argocd.argoproj.io/sync-options"
	for _, c := range []struct {
		name, kind, declared, live string
		path                       []any
		change                     compare.Change
		class                      compare.Class
		manager                    string
		byApply, byRepair          bool
	}{
		{"a placeholder over a real value", "Secret", "data: {k: VE9ETw==}", "data: {k: cmVhbA==}", []any{"data", "k"}, compare.Modified, compare.Deployer, "helm", true, true},
		{"the same, if driftd applied that", "Secret", "data: {k: VE9ETw==}", "data: {k: cmVhbA==}", []any{"data", "k"}, compare.Modified, compare.Deployer, "driftd", true, true},
		{"a person's key", "Secret", "data: {j: cmVhbA==}", "data: {k: cmVhbA==}", []any{"data", "k"}, compare.Added, compare.Person, "k9s", true, true},
		{"an earlier release's key", "Secret", "data: {j: cmVhbA==}", "data: {k: cmVhbA==}", []any{"data", "k"}, compare.Added, compare.Deployer, "helm", false, false},
		{"a variable of Flux's", "ConfigMap", "data: {k: '${a}'}", "{metadata: {labels: {" + knowntools.FluxName + ": x}}, data: {k: b}}", []any{"data", "k"}, compare.Modified, compare.Person, "k9s", true, true},
		{"one in a Secret's file", "Secret", "data: {k: " + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("#", 200)+"${a}")) + "}",
			"{metadata: {labels: {" + knowntools.FluxName + ": x}}, data: {k: cmVhbA==}}", []any{"data", "k"}, compare.Modified, compare.Deployer, knowntools.FluxManager, true, true},
		{"one that is live too", "ConfigMap", "data: {k: '${a}'}", "{metadata: {labels: {" + knowntools.FluxName + ": x}}, data: {k: 'b ${a}'}}", []any{"data", "k"}, compare.Modified, compare.Person, "k9s", false, false},
		{"a second keep mark in a list", "ConfigMap", "metadata: {annotations: {" + argo + ": Prune=false}}", "metadata: {annotations: {" + argo + ": 'Prune=false,Delete=false'}}",
			[]any{"metadata", "annotations", argo}, compare.Modified, compare.Person, "k9s", true, true},
		{"a keep mark that the manifest dropped", "ConfigMap", "{}", "metadata: {annotations: {helm.sh/resource-policy: keep}}",
			[]any{"metadata", "annotations", "helm.sh/resource-policy"}, compare.Added, compare.Deployer, "driftd", false, true},
		{"a retained volume", "PersistentVolume", "{}", "spec: {persistentVolumeReclaimPolicy: Retain}", []any{"spec"}, compare.Added, compare.Person, "k9s", true, true},
		{"a suspension", "HelmRelease.helm.toolkit.fluxcd.io", "{}", "spec: {suspend: true}", []any{"spec", "suspend"}, compare.Added, compare.Person, "flux", false, true},
		{"an edit beside Flux's mark for one object", "ConfigMap", "data: {k: a}", "{metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}, data: {k: b}}",
			[]any{"data", "k"}, compare.Modified, compare.Person, "k9s", false, true},
		{"an edit beside that mark, which is also declared", "ConfigMap", "{metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}}, data: {k: a}}",
			"{metadata: {annotations: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}}, data: {k: b}}", []any{"data", "k"}, compare.Modified, compare.Person, "k9s", false, true},
		{"an edit that Flux is told to ignore", "ConfigMap", "data: {k: a}", "{metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: ignore}}, data: {k: b}}",
			[]any{"data", "k"}, compare.Modified, compare.Person, "k9s", false, true},
		{"an edit beside Flux Operator's pause", "FluxInstance.fluxcd.controlplane.io", "spec: {k: a}", "{metadata: {annotations: {fluxcd.controlplane.io/reconcile: disabled}}, spec: {k: b}}",
			[]any{"spec", "k"}, compare.Modified, compare.Person, "k9s", false, true},
		{"drift correction switched off", "HelmRelease.helm.toolkit.fluxcd.io", "spec: {driftDetection: {mode: enabled}}", "spec: {driftDetection: {mode: warn}}",
			[]any{"spec", "driftDetection", "mode"}, compare.Modified, compare.Person, "k9s", false, true},
		{"automated sync switched off", "Application.argoproj.io", "spec: {syncPolicy: {automated: {}}}", "{}", []any{"spec", "syncPolicy"}, compare.Removed, compare.Nobody, "", false, true},
	} {
		s := subject(t, c.kind, c.declared, c.live)
		s.Result.Findings = []compare.Finding{{Path: fieldpath.MakePathOrDie(c.path...), Change: c.change, Class: c.class, Manager: c.manager}}
		for purpose, want := range map[Purpose]bool{ForApply: c.byApply, ForRepair: c.byRepair} {
			if left, err := s.Withheld(purpose); err != nil || (len(left) > 0) != want {
				t.Errorf("%s, with repair %t: left %v, and the error is %v", c.name, purpose == ForRepair, left, err)
			}
		}
	}
}
