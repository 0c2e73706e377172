package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

const flux = "kustomize-controller"

func deployKustomization(e *harness.Env, spec string) {
	document := `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
  spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}, ` + spec + `}}`
	e.Declare("apps.yaml", document)
	e.Apply(flux, document)
}

func TestVariablesAreWatchedAndSecretsStayHidden(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: hidden}]}")
	e.Write("apps/web.yaml", configMap("web", `host: "${domain}", key: "key-${word}"`))
	e.Apply(flux, configMap("settings", "domain: example.com"))
	e.Apply(flux, configMap("web", "host: example.com, key: key-hunter2"))

	// It may read the one Secret, and no other.
	named := harness.Read("", "secrets")
	named.ResourceNames = []string{"hidden"}
	reader := e.Identity()
	e.Grant(reader, e.Namespace, named, harness.Read("", "configmaps"), harness.Read("kustomize.toolkit.fluxcd.io", "kustomizations"))
	d := e.Daemon(reader, "manifests", "--gitops")
	name := "flux:" + e.Namespace + "/apps"
	waitApplication(t, d, name, report.Failed)

	e.Apply(flux, "{apiVersion: v1, kind: Secret, metadata: {name: hidden}, stringData: {word: hunter2}}")
	d.WaitState("ConfigMap/web", report.InSync)
	waitApplication(t, d, name, report.Covered)

	e.Patch("ConfigMap/settings", flux, "data: {domain: example.org}")
	e.Patch("Secret/hidden", flux, "stringData: {word: hunter3}")
	harness.EventuallyEqual(t, "the findings", []string{"modified .data.host " + flux, "modified .data.key " + flux}, func() []string {
		return harness.Fields(harness.Find(d.Report(), "ConfigMap/web"))
	})
	rendered := e.Driftd(reader, "render", "manifests", "--gitops").Exits(0).Says("host: example.org", "key: (hidden)")
	if shown := d.Page("/api/v1/report") + d.Page("/") + d.Page("/metrics") + d.Output() + rendered.Output(); strings.Contains(shown, "hunter") {
		t.Errorf("a Secret's value is shown:\n%s", shown)
	}

	e.Delete("ConfigMap/settings")
	waitApplication(t, d, name, report.Failed)
	if harness.Find(d.Report(), "ConfigMap/web") == nil {
		t.Error("the last good objects are gone")
	}
}

func TestASuspendedKustomizationIsNotRepaired(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "")
	e.Write("apps/web.yaml", configMap("web", "colour: blue"))
	e.Apply(flux, configMap("web", "colour: blue"))
	e.Patch("Kustomization/apps", "flux-operator", "spec: {suspend: true}")
	d := e.Daemon(e.Admin, "manifests", "--gitops", "--remediate=edits", "--grace=0s")

	e.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	waitReportSays(t, d, "is suspended")
	d.WaitState("ConfigMap/web", report.Drifted)

	e.Patch("Kustomization/apps", "flux-operator", "spec: {suspend: null}")
	d.WaitState("ConfigMap/web", report.InSync)
}

// People suspend a Kustomization by hand in order to edit its objects. Undoing that would hand them back to Flux.
func TestASuspensionIsNotUndone(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "")
	e.Write("apps/web.yaml", configMap("web", "colour: blue"))
	e.Apply(flux, configMap("web", "colour: blue"))
	e.Deploy("other.yaml", configMap("other", "colour: blue"))
	d := e.Daemon(e.Admin, "manifests", "--gitops", "--remediate=edits", "--grace=0s")

	e.Patch("Kustomization/apps", "flux", "spec: {suspend: true}")
	waitReportSays(t, d, "it suspends the deployer")
	d.WaitState("Kustomization/apps", report.InSync)
	e.Patch("ConfigMap/web", "kubectl-edit", "data: {colour: red}")
	e.Patch("ConfigMap/other", "kubectl-edit", "data: {colour: red}")
	harness.EventuallyEqual[any](t, "a later repair", map[string]any{"colour": "blue"}, func() any { return e.Get("ConfigMap/other").Object["data"] })
	if spec, _ := e.Get("Kustomization/apps").Object["spec"].(map[string]any); spec["suspend"] != true {
		t.Error("the Kustomization was resumed")
	}
	d.WaitState("ConfigMap/web", report.Drifted)
}

func TestASuspensionIsAnEditOnlyAgainstAManifest(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "")
	e.Write("apps/web.yaml", configMap("web", "colour: blue"))
	e.Apply(flux, configMap("web", "colour: blue"))
	e.Patch("Kustomization/apps", "flux", "spec: {suspend: true}")
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Says("2 in sync")
	e.Driftd(e.Reader, "check", "manifests").Exits(1).Says(".spec.suspend")

	deployKustomization(e, "suspend: false")
	e.Patch("Kustomization/apps", "flux", "spec: {suspend: true}")
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(1).Says(".spec.suspend")
}

// Each level's variables are first asked for after the watches of the levels above have listed.
func TestAChainOfKustomizationsAcrossNamespaces(t *testing.T) {
	e := newEnv(t)
	const levels = 6
	for level := range levels {
		namespace := e.NewNamespace()
		k := fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: level, namespace: %s}, spec: {
  path: ./%d, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}}}`, namespace, level+1)
		e.Write(fmt.Sprint(level, "/next.yaml"), k)
		e.Apply(flux, k)
		inNamespace := func(name, value string) string { return configMap(name+", namespace: "+namespace, `host: "`+value+`"`) }
		e.Write(fmt.Sprint(level+1, "/web.yaml"), inNamespace("web", "${host}"))
		e.Apply(flux, inNamespace("web", namespace))
		e.Apply(flux, inNamespace("settings", namespace))
	}
	if r := e.Driftd(e.Reader, "check", "0", "--gitops", "--output=json").Exits(0).Report(); len(r.Objects) != 2*levels {
		t.Errorf("got %v, want %d objects", harness.States(r), 2*levels)
	}
}

func TestAHelmReleaseIsFollowedToItsObjects(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "postBuild: {substituteFrom: [{kind: Secret, name: hidden}]}")
	const release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}, spec: {values: {key: "${word}"}}}`
	e.Write("apps/release.yaml", release)
	e.Apply(flux, strings.Replace(release, "${word}", "hunter2", 1))
	e.Apply(flux, "{apiVersion: v1, kind: Secret, metadata: {name: hidden}, stringData: {word: hunter2}}")
	e.Release(harness.Helm, configMap("web", "key: hunter2"))
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(0)

	e.Patch("ConfigMap/web", "kubectl-edit", "data: {key: other}")
	checked := e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(1).Says(".data.key")
	rendered := e.Driftd(e.Reader, "render", "manifests", "--gitops").Exits(0).Says("Application: helm:" + e.Namespace + "/shop")
	if shown := checked.Output() + rendered.Output(); strings.Contains(shown, "hunter") {
		t.Errorf("a Secret's value is shown:\n%s", shown)
	}
}

func TestValuesFromASecretStayHiddenAfterItChanges(t *testing.T) {
	e := newEnv(t)
	const release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop},
  spec: {valuesFrom: [{kind: Secret, name: hidden}, {kind: Secret, name: hidden, valuesKey: pin, targetPath: pin}]}}`
	e.Declare("release.yaml", release)
	e.Apply(flux, release)
	e.Apply(flux, `{apiVersion: v1, kind: Secret, metadata: {name: hidden}, stringData: {pin: hunt, values.yaml: "db: {password: hunter2}"}}`)
	e.Release(harness.Helm, configMap("web", `url: "db://shop:hunter2@db", pin: hunt, colour: blue`))
	shown := e.Driftd(e.Reader, "render", "manifests", "--gitops").Exits(0).Says("colour: blue").Output()

	d := e.Daemon(e.Reader, "manifests", "--gitops")
	e.Patch("Secret/hidden", flux, `stringData: {values.yaml: "db: {password: hunter3}"}`)
	e.Patch("ConfigMap/web", "kubectl-edit", "data: {url: other, pin: other}")
	d.WaitState("ConfigMap/web", report.Drifted)
	if shown += d.Page("/api/v1/report") + d.Output(); strings.Contains(shown, "hunt") {
		t.Errorf("a Secret's value is shown:\n%s", shown)
	}
}

func TestWhatFluxDoesNotApplyIsNotReported(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "")
	const disabled = ", annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}"
	e.Write("apps/absent.yaml", configMap("absent"+disabled, "colour: blue"))
	e.Write("apps/older.yaml", configMap("older"+disabled, "colour: blue"))
	e.Apply(flux, configMap("older", "colour: red"))
	e.Driftd(e.Reader, "check", "manifests", "--gitops").Exits(0)
}

func TestSecretsThatReachAReleaseIndirectlyStayHidden(t *testing.T) {
	e := newEnv(t)
	deployKustomization(e, "postBuild: {substituteFrom: [{kind: Secret, name: hidden}]}")
	const release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop},
  spec: {valuesFrom: [{kind: ConfigMap, name: values}, {kind: Secret, name: generated-%s}]}}`
	e.Write("apps/release.yaml", fmt.Sprintf(release, "declared"))
	e.Write("apps/values.yaml", configMap("values", `values.yaml: "key: ${word}"`))
	e.Apply(flux, fmt.Sprintf(release, "live"))
	e.Apply(flux, "{apiVersion: v1, kind: Secret, metadata: {name: hidden}, stringData: {word: hunter2}}")
	e.Apply(flux, `{apiVersion: v1, kind: Secret, metadata: {name: generated-live}, stringData: {values.yaml: "token: hunter3"}}`)
	e.Release(harness.Helm, configMap("web", "key: hunter2, token: hunter3, colour: blue"))
	if shown := e.Driftd(e.Reader, "render", "manifests", "--gitops").Exits(0).Says("colour: blue").Output(); strings.Contains(shown, "hunter") {
		t.Errorf("a Secret's value is shown:\n%s", shown)
	}
}
