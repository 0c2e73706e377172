package repair_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestRepairLosesNothingAndTheNextReleaseShips(t *testing.T) {
	t.Parallel()
	ship := map[string]func(*harness.Env, ...string){
		"driftd": func(e *harness.Env, _ ...string) { apply(e).Exits(0) },
		"create": func(e *harness.Env, _ ...string) {
			if e.Exists("Service/web") {
				e.Kubectl("apply", "--filename", "manifests")
			} else {
				e.Kubectl("create", "--filename", "manifests")
			}
		},
	}
	for _, deployer := range harness.Deployers() {
		ship[string(deployer)] = func(e *harness.Env, documents ...string) { e.Release(deployer, documents...) }
	}
	for name, ship := range ship {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.Declare("app.yaml", service, deployment("web:1"))
			ship(e, service, deployment("web:1"))
			shape := func() []any {
				return []any{field(e, "Service/web", "spec"), field(e, "Deployment/web", "spec"), field(e, "Deployment/web", "metadata", "labels")}
			}
			original := shape()
			d := remediate(e, "edits")

			e.Patch("Service/web", "rancher", "spec: {ports: [{port: 80, targetPort: 8081}]}")
			for i, edit := range []string{tampering, "spec: {replicas: 5, minReadySeconds: 9}"} {
				tampered := e.Patch("Deployment/web", "kubectl-patch", edit).GetGeneration()
				harness.EventuallyEqual(t, "the objects", original, shape)
				d.WaitMetric(float64(i+2), "driftd_remediations_total", "result=repaired")
				equal(t, "generations spent on a repair", 1, e.Get("Deployment/web").GetGeneration()-tampered)
			}
			d.Says("targetPort: 8081 -> 8080", "undoes=rancher")
			for _, entry := range e.Get("Deployment/web").GetManagedFields() {
				if entry.Manager == "driftd-repair" {
					t.Errorf("the repair has left an entry: %v", entry)
				}
			}

			next := []string{strings.Replace(service, "8080", "9090", 1), strings.ReplaceAll(deployment("web:2"), "front", "back")}
			e.Declare("app.yaml", next...)
			d.WaitState("Deployment/web", report.Drifted)
			ship(e, next...)
			d.WaitStates(map[string]report.State{"Service/web": report.InSync, "Deployment/web": report.InSync})
			equal[any](t, "the image", "web:2", image(e))
		})
	}
}

func TestDeployerWhoseEntryVanishedGetsItBack(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMapWith("settings", "colour: blue"))
	e.Release(harness.ServerSide, configMapWith("settings", "colour: blue"))
	p, via := through(t, e)
	remediate(e, "edits", via...)
	paint(e, "settings", "kubectl-edit")
	waitBlue(t, e, "settings")
	waitHandedOver(t, e, "ConfigMap/settings")
	e.Release(harness.ServerSide, configMapWith("settings", "colour: green"))
	equal(t, "the repair was a server-side apply", true, slices.ContainsFunc(writes(p), func(r proxy.Request) bool {
		return r.Query.Has("force") && !r.Query.Has("dryRun")
	}))
}

func TestApplierOfAFewFieldsIsNotTakenForTheDeployer(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", deployment("web:1"))
	e.Create("kubectl-create", deployment("web:1"))
	const partial = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {tier: front}}}"
	e.Apply("Terraform", partial)
	d := remediate(e, "edits")
	e.Patch("Deployment/web", "kubectl-edit", "spec: {replicas: 7}")
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	e.Apply("Terraform", partial)
	equal[any](t, "the replicas", int64(2), field(e, "Deployment/web", "spec", "replicas"))
}

func TestIgnoredPartOfAnAtomicListSurvivesItsRepair(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations: {driftd.io/ignore-paths: ".spec.rules[*].host"}
spec:
  rules:
    - host: declared.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
`)
	d := remediate(e, "edits")
	want := e.Patch("Ingress/web", "kubectl-edit", "[{op: replace, path: /spec/rules/0/host, value: moved.example.com}]").Object["spec"]
	e.Patch("Ingress/web", "kubectl-edit", "[{op: replace, path: /spec/rules/0/http/paths/0/path, value: /wrong}]")
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	equal(t, "the spec", want, field(e, "Ingress/web", "spec"))

	e.Patch("Ingress/web", "kubectl-edit", `[{op: add, path: /spec/rules/0, value: {host: intruder.example.com,
  http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: other, port: {number: 81}}}}]}}}]`)
	d.WaitMetric(2, "driftd_remediations_total", "result=repaired")
	equal(t, "the spec after a rule was put in front", want, field(e, "Ingress/web", "spec"))
}

func TestRepairsThatAnApplyCannotMake(t *testing.T) {
	t.Parallel()
	const container = "/spec/template/spec/containers/0"
	for name, edit := range map[string]string{
		"repeated key":    `[{op: add, path: ` + container + `/env/-, value: {name: MODE, value: debug}}]`,
		"first item gone": `[{op: remove, path: ` + container + `/env/0}]`,
		"alias":           `spec: {template: {spec: {serviceAccountName: powerful}}}`,
		"owners erased":   `{metadata: {managedFields: [{}]}, spec: {replicas: 0}}`,
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.Deploy("app.yaml", deployment("web:1"))
			original := field(e, "Deployment/web", "spec")
			d := remediate(e, "edits")
			tampered := e.Patch("Deployment/web", "kubectl-edit", edit).GetGeneration()
			d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
			equal(t, "the spec", original, field(e, "Deployment/web", "spec"))
			equal(t, "generations spent on the repair", 1, e.Get("Deployment/web").GetGeneration()-tampered)
		})
	}
}

func TestEditsLeavesWhatIsNotAnEditAndSaysWhy(t *testing.T) {
	e := parallel(t)
	names := []string{"released", "stacked", "unlisted", "unseen", "deleted", "terminating"}
	documents := []string{service}
	for _, name := range names {
		documents = append(documents, configMap(name))
	}
	e.Deploy("app.yaml", documents...)
	e.Deploy("moved.yaml", configMap("moved"))
	e.Deploy("broken.yaml", configMap("broken"))
	e.Deploy("faulty.yaml", configMap("faulty"))
	e.Declare("faulty.yaml", configMap("faulty")+"inmutable: true\n")
	e.Deploy("canary.yaml", configMap("canary"))
	e.Patch("ConfigMap/unseen", "kubectl-edit", "data: {shape: null}")
	e.Patch("Service/web", "kubectl-edit", "[{op: replace, path: /spec/ports/0/port, value: 81}]")
	e.Patch("ConfigMap/terminating", "test", "metadata: {finalizers: [example.com/hold]}")
	e.Delete("ConfigMap/terminating")
	d := remediate(e, "edits")

	e.Declare("broken.yaml", "kind: [never closed")
	e.Declare("moved.yaml", configMapWith("moved", "colour: green, shape: round"))
	d.WaitState("ConfigMap/moved", report.Drifted)
	d.WaitMetric(2, "driftd_errors")
	e.Apply("helm", configMapWith("stacked", "colour: green"))
	e.Patch("ConfigMap/released", "helm", "data: {colour: red, shape: null}")
	e.Patch("ConfigMap/unlisted", "an-operator", "data: {colour: red, shape: null}")
	e.Delete("ConfigMap/deleted")
	for _, name := range []string{"stacked", "moved", "broken", "faulty", "terminating", "canary"} {
		paint(e, name, "kubectl-edit")
	}
	waitBlue(t, e, "canary")

	for ref, reasons := range map[string][]string{
		"ConfigMap/released":    {"deployed by helm", "came with a release"},
		"ConfigMap/stacked":     {"a release had changed it"},
		"ConfigMap/unlisted":    {"written by an-operator", "came with a write by an-operator"},
		"ConfigMap/unseen":      {"did not see it arrive"},
		"ConfigMap/moved":       {"the manifest has changed"},
		"ConfigMap/broken":      {"no longer loads"},
		"ConfigMap/faulty":      {"inmutable"},
		"ConfigMap/deleted":     {"never creates"},
		"ConfigMap/terminating": {"being deleted"},
		"Service/web":           {"may be one change with", "did not see it arrive"},
	} {
		waitNote(t, d, ref, reasons...)
	}
	repairsCanary(t, e)
	d.WaitMetric(2, "driftd_remediations_total")
}

func TestEditIsRepairedBesideAReleaseThatIsLeft(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", deployment("web:1"))
	d := remediate(e, "edits")
	e.Release(harness.ClientSide, deployment("web:2"))
	e.Kubectl("scale", "deployment/web", "--replicas=0")
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	equal(t, "replicas and image", []any{int64(2), "web:2"}, []any{field(e, "Deployment/web", "spec", "replicas"), image(e)})
}

func TestUnknownObjectIsNotRepaired(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("twice"), configMap("canary"))
	e.Declare("rival.yaml", configMapWith("twice", "colour: green"))
	d := remediate(e, "all")
	d.WaitState("ConfigMap/twice", report.Unknown)
	paint(e, "twice", "kubectl-edit")
	paint(e, "canary", "kubectl-edit")
	waitBlue(t, e, "canary")
	isRed(t, e, "twice")
}
