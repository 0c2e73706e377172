package remediate

import (
	"encoding/base64"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func TestNarrowedAt(t *testing.T) {
	for _, c := range []struct{ live, declared, forApply, forRepair string }{
		{"properties: {a: {}}", "properties: {a: {description: x}, b: {}}", "", ""},
		{"properties: {a: {items: {properties: {b: {}}}}}", "properties: {a: {items: {}}}", ".a[*].b", ".a[*].b"},
		{"properties: {a: {}}", "x-kubernetes-preserve-unknown-fields: true", "", ""},
		{"properties: {a: {x-kubernetes-preserve-unknown-fields: true}}", "properties: {a: {}}", ".a", ".a"},
		{"properties: {a: {type: string}}", "properties: {a: {type: integer}}", ".a", ".a"},
		{"properties: {a: {enum: [p, q]}}", "properties: {a: {enum: [p]}}", "", ".a"},
		{"properties: {a: {maximum: 3}}", "properties: {a: {}}", "", ""},
	} {
		live, declared := decode(t, c.live), decode(t, c.declared)
		if got, want := [2]string{narrowedAt(live, declared, "", false), narrowedAt(live, declared, "", true)}, [2]string{c.forApply, c.forRepair}; got != want {
			t.Errorf("%s to %s: got %q, want %q", c.live, c.declared, got, want)
		}
	}
}

func TestRestoredCount(t *testing.T) {
	const none, stays, asUsual = -1, -2, -3
	hpa := []compare.Autoscaler{{Min: 4, Max: 10}}
	for _, c := range []struct {
		name                           string
		declared, previous, live, want int64
		autoscalers                    []compare.Autoscaler
		declaredMinimum                int64
		unreadable                     bool
	}{
		{name: "declared", declared: 2, previous: none, live: 9, want: asUsual},
		{name: "undeclared, with no count before", declared: none, previous: none, live: 0, want: stays},
		{name: "undeclared, at the default before", declared: none, previous: 1, live: 9, want: asUsual},
		{name: "dropped from the manifest", declared: none, previous: 3, live: 3, want: stays},
		{name: "autoscaled", declared: none, previous: 7, live: 15, autoscalers: hpa, want: 7},
		{name: "autoscaled, and declared lower", declared: 4, previous: 7, live: 15, autoscalers: hpa, want: 7},
		{name: "autoscaled, with no count before", declared: 4, previous: none, live: 15, autoscalers: hpa, want: stays},
		{name: "below the minimum before", declared: none, previous: 1, live: 15, autoscalers: hpa, want: 4},
		{name: "declared below the minimum", declared: 2, previous: none, live: 0, autoscalers: hpa, want: stays},
		{name: "the declared autoscaler is missing", declared: none, previous: 1, live: 9, declaredMinimum: 4, want: stays},
		{name: "turned off by the manifest", declared: 0, previous: 7, live: 15, autoscalers: hpa, want: asUsual},
		{name: "autoscalers unreadable", declared: 2, previous: 2, live: 9, unreadable: true, want: stays},
	} {
		content := func(count int64) map[string]any {
			if count == none {
				return nil
			}
			return map[string]any{"spec": map[string]any{"replicas": count}}
		}
		g := guard{repair: true, declared: content(c.declared), previous: content(c.previous), live: content(c.live), Target: Target{
			MinReplicas: c.declaredMinimum, Input: compare.Input{Autoscalers: c.autoscalers, AutoscalersUnreadable: c.unreadable}}}
		got := int64(asUsual)
		if count, reason := g.restoredCount(compare.Finding{Path: replicasPath}); count != nil {
			got = *count
		} else if reason != "" {
			got = stays
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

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
		{"a variable of Flux's", "ConfigMap", "data: {k: '${a}'}", "{metadata: {labels: {" + fluxLabel + ": x}}, data: {k: b}}", []any{"data", "k"}, compare.Modified, compare.Person, "k9s", true, true},
		{"one in a Secret's file", "Secret", "data: {k: " + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("#", 200)+"${a}")) + "}",
			"{metadata: {labels: {" + fluxLabel + ": x}}, data: {k: cmVhbA==}}", []any{"data", "k"}, compare.Modified, compare.Deployer, fluxManager, true, true},
		{"one that is live too", "ConfigMap", "data: {k: '${a}'}", "{metadata: {labels: {" + fluxLabel + ": x}}, data: {k: 'b ${a}'}}", []any{"data", "k"}, compare.Modified, compare.Person, "k9s", false, false},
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
		kind := schema.ParseGroupKind(c.kind)
		findings := []compare.Finding{{Path: fieldpath.MakePathOrDie(c.path...), Change: c.change, Class: c.class, Manager: c.manager}}
		target := Target{Result: compare.Result{Findings: findings}, Input: compare.Input{
			ID: object.ID{Group: kind.Group, Kind: kind.Kind}, Desired: encode(t, c.declared), Live: &object.Live{Body: encode(t, c.live)}}}
		for repair, want := range map[bool]bool{false: c.byApply, true: c.byRepair} {
			g := guard{Target: target, comparator: compare.New(compare.Options{}), repair: repair, declared: decode(t, c.declared), live: decode(t, c.live)}
			g.index()
			if _, left := g.partition(findings); (len(left) > 0) != want {
				t.Errorf("%s, with repair %t: left %v", c.name, repair, left)
			}
		}
	}
}
