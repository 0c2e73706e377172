package living

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func TestAdoptLeavesWorkThatIsNotDeployed(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", web)
	e.Kubectl("set", "env", "deployment/web", "DEBUG=on")
	e.Kubectl("scale", "deployment/web", "--replicas=0")
	e.Declare("web.yaml", strings.Replace(web, "web:1", "web:2", 1))
	driftd(e, "adopt").Exits(0).Says("it is no edit")
	for _, want := range []string{"web:2", "DEBUG", "replicas: 0"} {
		expect(t, "the file has "+want, true, strings.Contains(read(t, e, "manifests/web.yaml"), want))
	}

	// Nothing tells a field that is not deployed yet from one that was removed by hand.
	e.Kubectl("set", "env", "deployment/web", "MODE-")
	driftd(e, "adopt").Exits(2).Says("--cause=edit,unclear")
	driftd(e, "adopt", "--cause=unclear,release").Exits(0)
	driftd(e, "check").Exits(0)
}

func TestAdoptWritesNoCredentialAndReplacesNoVariable(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	deployed := strings.Replace(web, "        - name: MODE\n",
		"        - {name: DB, valueFrom: {secretKeyRef: {name: db, key: url}}}\n        - name: MODE\n", 1)
	e.Deploy("web.yaml", deployed)
	e.Declare("web.yaml", strings.Replace(deployed, "web:1", "web:${TAG}", 1))
	before := read(t, e, "manifests/web.yaml")
	e.Kubectl("set", "env", "deployment/web", "DB=first-word", "API_TOKEN=second-word")
	e.Kubectl("set", "image", "deployment/web", "web=web:2")
	run := driftd(e, "adopt").Exits(2).Says("a reference to a Secret", "holds a credential", "comes from a variable")
	expectNoSecret(t, "the output", run.Output())
	expect(t, "the file", before, read(t, e, "manifests/web.yaml"))
}

func TestAdoptPatchesTheOverlayWhenItsFileIsShared(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("manifests/kustomization.yaml", "resources: [app]\n")
	e.Write("manifests/app/kustomization.yaml", "resources: [a.yaml]\n")
	e.Write("manifests/app/a.yaml", configMap("a"))
	e.Write("staging/kustomization.yaml", "resources: [../manifests/app]\n")
	e.Kubectl("apply", "--kustomize=manifests")
	paint(e, "a", "red")
	driftd(e, "adopt").Exits(0).Says("in manifests/kustomization.yaml")
	driftd(e, "check").Exits(0)
	expect(t, "staging is red", false, strings.Contains(e.Kubectl("kustomize", "staging"), "red"))
}

func TestAdoptFindsAndProvesAChartsValues(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	description := e.Write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0, appVersion: '1'}")
	e.Write("chart/values.yaml", "{replicaCount: 1, workers: 1, image: {repository: web, tag: ''}, extraEnv: [], port: 80,\n"+
		// These are tried first, and no template reads them.
		"web: {replicas: 1, tier: front}, a: {tier: front}, b: {tier: front}, c: {tier: front}, d: {replicas: 1}}")
	e.Write("chart/templates/all.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front}, annotations: {chance: "{{ randAlpha 9 }}"}}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum/values: "{{ toJson .Values | sha256sum }}"}}
    spec:
      containers:
      - name: web
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
        env: {{ toJson .Values.extraEnv }}
        ports: [{containerPort: {{ .Values.port }}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: "{{ .Values.colour }}", port: "{{ .Values.port }}"}}
`)
	const values = "# Production.\ncolour: 'blue' # by decree\n"
	e.Helm("install", "shop", filepath.Dir(description), "--values", e.Write("prod.yaml", values))
	e.Kubectl("scale", "deployment/web", "--replicas=6")
	e.Kubectl("set", "image", "deployment/web", "web=web:2")
	e.Kubectl("set", "env", "deployment/web", "DEBUG=on")
	e.Kubectl("label", "deployment/web", "tier=back", "--overwrite")
	e.Patch("ConfigMap/a", "kubectl-edit", `data: {colour: red, port: "81"}`)

	adopt := func(flags ...string) *harness.Process {
		return e.Driftd(e.Admin, append([]string{"adopt", "--helm-releases=" + e.Namespace + "/shop"}, flags...)...)
	}
	adopt().Exits(2).Says("set replicaCount=6", `set image.tag="2"`, `set colour="red"`, "set extraEnv in")
	adopt("--chart=chart", "--values=prod.yaml").Exits(2).
		Says(".tier: it is a chart's output, and no value was found", "setting port=81 would do, but the edit would also change")
	expect(t, "the values", "# Production.\ncolour: 'red' # by decree\nreplicaCount: 6\n"+
		"extraEnv:\n- name: DEBUG\n  value: \"on\"\nimage:\n  tag: \"2\"\n", read(t, e, "prod.yaml"))

	e.Write("next.yaml", "colour: green\n")
	adopt("--chart=chart", "--values=next.yaml", "configmap/a").Exits(2).Says(".data.colour: the chart and these values do not give")
}

func TestAdoptTakesBothHalvesOfAChangedPort(t *testing.T) {
	t.Parallel()
	const service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 9898}]}}\n"
	for _, folder := range []string{"manifests", "base"} {
		t.Run(folder, func(t *testing.T) {
			e := harness.New(t)
			e.Write(folder+"/web.yaml", service)
			e.Write("manifests/kustomization.yaml", "resources: [../base]\n")
			e.Write(folder+"/kustomization.yaml", "resources: [web.yaml]\n")
			e.Kubectl("apply", "--kustomize=manifests")
			e.Patch("Service/web", "kubectl-edit", "[{op: replace, path: /spec/ports/0/port, value: 80}]")
			driftd(e, "adopt").Exits(0)
			driftd(e, "check").Exits(0)
			e.Kubectl("apply", "--kustomize=manifests")
		})
	}
}

func TestAdoptSaysThatALaterStepSetsALabel(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("manifests/kustomization.yaml", "resources: [../base]\nlabels: [{pairs: {env: prod}}]\n")
	e.Write("base/kustomization.yaml", "resources: [a.yaml]\n")
	e.Write("base/a.yaml", configMap("a"))
	e.Kubectl("apply", "--kustomize=manifests")
	e.Kubectl("label", "configmap/a", "env=hot", "--overwrite")
	driftd(e, "adopt").Exits(2).Says("a later step of the build sets it")
}
