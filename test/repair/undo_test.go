package repair_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func undo(e *harness.Env, args ...string) *harness.Process {
	return e.Driftd(e.Admin, append([]string{"undo"}, args...)...)
}

func TestUndoUnderEverySource(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"files", "helm", "helm by update", "flux", "argocd"} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			source := []string{"manifests"}
			release := func(documents ...string) {
				e.Declare("app.yaml", documents...)
				e.Release(harness.ServerSide, documents...)
			}
			if tool, ok := map[string]gitOpsTool{"flux": flux, "argocd": argoCD}[name]; ok {
				tool.install(t, e)
				source, release = append(source, "--gitops"), func(documents ...string) { tool.release(e, documents...) }
			} else if name != "files" {
				source, release = []string{helmSource(e)}, func(documents ...string) { helmRelease(e, name == "helm", documents...) }
			}
			release(deployment("web:1"), service, configMap("settings"), configMap("other"))
			shape := func() []any { return []any{field(e, "Deployment/web", "spec"), field(e, "Service/web", "spec")} }
			original := shape()

			e.Patch("Deployment/web", "kubectl-edit", tampering)
			e.Kubectl("scale", "deployment/web", "--replicas=0")
			e.Patch("Service/web", "kubectl-edit", "[{op: replace, path: /spec/ports/0/port, value: 81}]")
			e.Delete("ConfigMap/settings")
			paint(e, "other", "kubectl-edit")
			args := slices.Concat(source, []string{"deploy/web", "svc/web", "cm/settings"})

			p, via := through(t, e)
			undo(e, slices.Concat(args, via, []string{"--dry-run"})...).Exits(0).Says(`"web:hotfix" -> "web:1"`, "would be created")
			equal(t, "the writes of a dry run", 0, len(writes(p)))
			undo(e, args...).Exits(0)
			equal(t, "the objects", original, shape())
			equal(t, "the colours", []any{"blue", "red"}, []any{colour(e, "settings"), colour(e, "other")})

			next := strings.Replace(deployment("web:2"), "replicas: 2", "replicas: 3", 1)
			release(next, strings.Replace(service, "8080", "9090", 1), configMapWith("settings", "colour: green"))
			equal(t, "the next release", []any{"web:2", "green"}, []any{image(e), colour(e, "settings")})
		})
	}
}

func TestUndoDeploysNothing(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", deployment("web:1"))
	e.Kubectl("set", "env", "deployment/web", "DEBUG=on")
	e.Declare("app.yaml", deployment("web:2")+"            - {name: NEW, value: undeployed}\n", configMap("new"))
	undo(e, "manifests", "deploy/web").Exits(0).Says("DEBUG", "kept")
	variables := e.Kubectl("get", "deploy/web", "--output", "jsonpath={..env[*].name}")
	equal(t, "the container", []any{"web:1", "MODE LEVEL"}, []any{image(e), variables})
	undo(e, "manifests", "--only", "cm/*").Exits(2).Says("may never have been deployed")
	equal(t, "the new object exists", false, e.Exists("ConfigMap/new"))
}

func TestUndoLeavesTheImageOfFilesThatAreAhead(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", deployment("web:1"))
	e.Kubectl("set", "image", "deployment/web", "web=web:hotfix")
	e.Declare("app.yaml", strings.Replace(deployment("web:2"), "replicas: 2", "replicas: 3", 1))
	undo(e, "manifests", "deploy/web").Exits(2).Says("may never have been deployed")
	equal[any](t, "the image", "web:hotfix", image(e))
}

func TestUndoOfAWholeObjectLeavesTheNextReleaseWorking(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"replace --force", "apply --server-side --force-conflicts"} {
		t.Run(command, func(t *testing.T) {
			e := parallel(t)
			helmRelease(e, true, configMapWith("settings", "colour: blue, shape: round"))
			e.Declare("laptop.yaml", configMapWith("settings", "colour: blue, shape: square"))
			e.Kubectl(append(strings.Fields(command), "--filename", "manifests/laptop.yaml")...)
			undo(e, helmSource(e), "cm/settings").Exits(0).Says("square")
			helmRelease(e, true, configMapWith("settings", "colour: green, shape: round"))
			equal[any](t, "the colour", "green", colour(e, "settings"))
		})
	}
}

func TestNoWriteCrossesAPlaceholder(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMapWith("settings", "colour: CHANGEME"), deployment("web:1"))
	paint(e, "settings", "kubectl-edit")
	e.Declare("app.yaml", configMapWith("settings", "colour: CHANGEME"), deployment("web:IMAGE_TAG"))
	undo(e, "manifests", "cm/settings").Exits(2).Says("only a placeholder")
	apply(e).Exits(2).Says("--overwrite ConfigMap/settings", "--overwrite Deployment/web")
	e.Driftd(e.Admin, "adopt", "manifests").Exits(2).Says("comes from a variable")
	equal(t, "the live values", []any{"red", "web:1"}, []any{colour(e, "settings"), image(e)})
}

func TestUndoKeepsACredentialThatAChartLeftBlank(t *testing.T) {
	e := parallel(t)
	helmRelease(e, true, configMapWith("settings", `token: ""`), deployment("web:1")+"            - {name: DB_PASSWORD, value: ''}\n")
	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {token: hunter2}")
	e.Kubectl("set", "env", "deployment/web", "DB_PASSWORD=hunter2")
	undo(e, helmSource(e), "cm/settings", "deploy/web").Exits(2).Says("only a placeholder")
	variable := e.Kubectl("get", "deploy/web", "--output", `jsonpath={..env[?(@.name=="DB_PASSWORD")].value}`)
	equal(t, "the credentials", []any{"hunter2", "hunter2"}, []any{field(e, "ConfigMap/settings", "data", "token"), variable})
}

func TestUndoWritesNothingFromACheckoutThatIsAhead(t *testing.T) {
	e := parallel(t)
	flux.install(t, e)
	flux.release(e, configMap("settings"))
	commit(e, configMapWith("settings", "colour: green"), configMap("new"))
	paint(e, "settings", "kubectl-edit")
	undo(e, "manifests", "--gitops", "cm/settings", "cm/new").Exits(2).Says("not undone")
	isRed(t, e, "settings")
	equal(t, "the new object exists", false, e.Exists("ConfigMap/new"))
}

func TestUndoIsNarrowedAndSaysWhatItLeaves(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMapWith("settings", "colour: blue, shape: round, size: small"), secretWith("db", "stringData: {user: shop}"))
	paint(e, "settings", "kubectl-edit")
	e.Driftd(e.Admin, "accept", "manifests", "--baseline", "accepted.yaml").Exits(0)
	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {shape: square, size: large}")
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: hunter2}")
	data := func() any { return field(e, "ConfigMap/settings", "data") }

	undo(e, "manifests").Exits(2).Says("name the objects")
	undo(e, "manifests", "cm/settings", "cm/typo").Exits(2).Says("cm/typo")
	undo(e, "manifests", "cm/settings", "--field", ".data.shap").Exits(2).Says(".data.shape")
	undo(e, "manifests", "cm/settings", "--field", "data.shape").Exits(0)
	equal[any](t, "the data", map[string]any{"colour": "red", "shape": "round", "size": "large"}, data())

	output := undo(e, "manifests", "cm/settings", "secret/db", "--baseline", "accepted.yaml").Exits(2).Says("only copy").Output()
	equal[any](t, "the data", map[string]any{"colour": "red", "shape": "round", "size": "small"}, data())
	equal[any](t, "the added key", "aHVudGVyMg==", field(e, "Secret/db", "data", "password"))
	equal(t, "the output shows it", false, strings.Contains(output, "hunter2") || strings.Contains(output, "aHVudGVyMg"))
}

func TestUndoResizesAPodWithTheRightsThatRBACPrints(t *testing.T) {
	e := parallel(t)
	pod := func(cpu string) string {
		return `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, image: "web:1", resources: {requests: {cpu: ` + cpu + `}}}]}}`
	}
	e.Kubectl("create", "serviceaccount", "undo")
	identity := e.ServiceAccount(e.Namespace, "undo")
	harness.EventuallyEqual(t, "the default account exists", true, func() bool { return e.Exists("ServiceAccount/default") })
	e.Declare("app.yaml", pod("100m"), configMap("settings"))
	e.Release(harness.ServerSide, pod("100m"), configMap("settings"))
	e.Patch("Pod/web", "kubectl-edit", "spec: {containers: [{name: web, resources: {requests: {cpu: 200m}}}]}", "resize")
	e.Kubectl("set", "image", "pod/web", "web=web:hotfix")
	e.Delete("ConfigMap/settings")

	rights := e.Driftd(e.Admin, "rbac", "manifests", "--undo", "--service-account", e.Namespace+"/undo").Exits(0).Stdout()
	e.Kubectl("apply", "--filename", e.Write("rights.yaml", rights))
	harness.EventuallyEqual(t, "undo's status", 0, func() int {
		return e.Driftd(identity, "undo", "manifests", "pod/web", "cm/settings", "--namespace", e.Namespace).Wait()
	})
	equal(t, "objects in sync", 2, e.Check().Counts()[report.InSync])
	equal(t, "driftd-repair still owns fields", false, slices.Contains(managers(e, "Pod/web"), "driftd-repair"))
}

func TestUndoIsNotOfferedWhereItCannotWork(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("frozen"), configMap("settings"), secretWith("db", "stringData: {password: CHANGEME}"))
	e.Patch("ConfigMap/frozen", "kubectl-edit", "{data: {colour: red}, immutable: true}")
	e.Delete("Secret/db")
	for _, ref := range []string{"cm/frozen", "secret/db"} {
		undo(e, "manifests", ref, "--dry-run").Exits(2).Says("not undone")
		undo(e, "manifests", ref).Exits(2).Says("not undone")
	}
	check := func() string { return e.Driftd(e.Admin, "check", "manifests").Exits(1).Output() }
	equal(t, "undo is offered", false, strings.Contains(check(), " undo "))
	paint(e, "settings", "kubectl-edit")
	equal(t, "undo is offered for a plain edit", true, strings.Contains(check(), " undo "))
}

// The apply takes the only field, so that nothing on the object names its deployer any more.
func TestAnApplyFromALaptopIsByHandUnderARecord(t *testing.T) {
	e := parallel(t)
	argoCD.install(t, e)
	argoCD.release(e, configMapWith("settings", "colour: blue"))
	e.Release(harness.ClientSide, configMapWith("settings", "colour: red"))
	equal(t, "the cause", report.Edit, harness.Find(e.Check("--gitops"), "ConfigMap/settings").Cause)
	undo(e, "manifests", "--gitops", "cm/settings").Exits(0)
	equal[any](t, "the colour", "blue", colour(e, "settings"))
	argoCD.release(e, configMapWith("settings", "colour: green"))
}

func TestUndoOfAReorderedList(t *testing.T) {
	t.Parallel()
	const list = ".spec.template.spec.initContainers"
	for _, source := range []string{"helm", "files"} {
		t.Run(source, func(t *testing.T) {
			e := parallel(t)
			document := deployment("web:1") + "      initContainers: [{name: first, image: a}, {name: second, image: b}]\n"
			if source == "helm" {
				helmRelease(e, true, document)
			} else {
				e.Deploy("app.yaml", document)
			}
			order := func() string { return e.Kubectl("get", "deploy/web", "--output", "jsonpath={"+list+"[*].name}") }
			e.Patch("Deployment/web", "kubectl-edit", "[{op: move, from: /spec/template/spec/initContainers/1, path: /spec/template/spec/initContainers/0}]")
			if source == "helm" {
				equal(t, "the cause", report.Unclear, harness.Find(e.Check(helmSource(e)), "Deployment/web").Cause)
				undo(e, helmSource(e), "deploy/web").Exits(0).Says("restored")
			} else {
				equal(t, "the cause", report.Unclear, harness.Find(e.Check(), "Deployment/web").Cause)
				undo(e, "manifests", "deploy/web").Exits(2).Says("who changed the order", "--field")
				equal(t, "the order", "second first", order())
				undo(e, "manifests", "deploy/web", "--field", list).Exits(0)
			}
			equal(t, "the order", "first second", order())
		})
	}
}

func TestUndoSaysWhatToDoAfterAFailedUpgrade(t *testing.T) {
	e := parallel(t)
	helmRelease(e, true, configMap("settings"))
	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {colour: red, size: large}")
	e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Helm, "upgrade", "shop", "chart")).Exits(1).Says("conflict")
	undo(e, helmSource(e), "cm/settings").Exits(2).Says("has failed", "upgrade or roll back", "--force-conflicts")
	e.Helm("upgrade", "shop", "chart", "--force-conflicts")
	undo(e, helmSource(e), "cm/settings").Exits(0).Says(".data.size")
}

func TestUndoPutsBackTrackingThatWasRemovedAlone(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []bool{true, false} {
		t.Run(fmt.Sprint("server-side ", serverSide), func(t *testing.T) {
			e := parallel(t)
			helmRelease(e, serverSide, configMap("settings"))
			marks := func() []map[string]string {
				settings := e.Get("ConfigMap/settings")
				return []map[string]string{settings.GetLabels(), settings.GetAnnotations()}
			}
			original := marks()
			e.Patch("ConfigMap/settings", "kubectl-edit", "metadata: {labels: null, annotations: null}")
			// Only a record of a server-side apply shows that Helm is new enough to have added them.
			check := e.Driftd(e.Admin, "check", helmSource(e), "--output=json").Report()
			equal(t, "it has drifted", serverSide, check.Counts()[report.Drifted] == 1)
			undo(e, helmSource(e), "cm/settings", "--dry-run").Exits(0).Says("would be restored", "meta.helm.sh/release-name")
			equal(t, "the marks after a dry run", []map[string]string{nil, nil}, marks())
			undo(e, helmSource(e), "cm/settings").Exits(0).Says("restored", "app.kubernetes.io/managed-by")
			equal(t, "the marks", original, marks())
			equal(t, "the managers", []string{"helm"}, managers(e, "ConfigMap/settings"))
			undo(e, helmSource(e), "cm/settings").Exits(0).Says("nothing to undo")
			helmRelease(e, serverSide, configMapWith("settings", "colour: green"))
		})
	}
}

func TestUndoPutsBackTrackingThatWasChanged(t *testing.T) {
	t.Parallel()
	for _, serverSide := range []bool{true, false} {
		t.Run(fmt.Sprint("server-side ", serverSide), func(t *testing.T) {
			e := parallel(t)
			helmRelease(e, serverSide, configMap("settings"))
			original := e.Get("ConfigMap/settings")
			e.Kubectl("label", "cm/settings", knowntools.ManagedBy+"=me", "--overwrite")
			e.Kubectl("annotate", "cm/settings", knowntools.HelmReleaseName+"=other", "--overwrite")
			e.Driftd(e.Admin, "check", helmSource(e)).Exits(1).Says("modified by kubectl-label", "modified by kubectl-annotate")
			undo(e, helmSource(e), "cm/settings").Exits(0)
			equal(t, "the labels", original.GetLabels(), e.Get("ConfigMap/settings").GetLabels())
			equal(t, "the annotations", original.GetAnnotations(), e.Get("ConfigMap/settings").GetAnnotations())
			helmRelease(e, serverSide, configMapWith("settings", "colour: green"))
		})
	}
}

func TestRemovingFluxsLabelsIsDrift(t *testing.T) {
	e := parallel(t)
	flux.install(t, e)
	flux.release(e, configMap("settings"))
	e.Kubectl("label", "cm/settings", knowntools.FluxName+"-")
	equal(t, "the findings", []string{"removed .metadata.labels." + knowntools.FluxName},
		harness.Fields(harness.Find(e.Check("--gitops"), "ConfigMap/settings")))
	offered := e.Driftd(e.Admin, "check", "manifests", "--gitops").Exits(1).Says("undo it").Output()
	equal(t, "adopt is offered", false, strings.Contains(offered, "keep it"))
	undo(e, "manifests", "--gitops", "cm/settings").Exits(0)
	equal(t, "the label", "apps", e.Get("ConfigMap/settings").GetLabels()[knowntools.FluxName])
}

func TestDaemonPutsBackTrackingUnlessItIsIgnored(t *testing.T) {
	e := parallel(t)
	helmRelease(e, true, configMap("settings"), configMap("ignored, annotations: {driftd.io/ignore-paths: .metadata.labels}"))
	d := e.Daemon(e.Admin, helmSource(e), "--remediate=edits", "--grace=0s")
	e.Patch("ConfigMap/ignored", "kubectl-edit", "metadata: {labels: null}")
	e.Patch("ConfigMap/settings", "kubectl-edit", "metadata: {labels: null}")
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	d.WaitMetric(2, "driftd_objects", "state=in_sync")
	equal(t, "the labels", []int{1, 0}, []int{len(e.Get("ConfigMap/settings").GetLabels()), len(e.Get("ConfigMap/ignored").GetLabels())})
}

func TestUndoLeavesTrackingWithAnEditThatStays(t *testing.T) {
	e := parallel(t)
	helmRelease(e, true, secretWith("db", "stringData: {user: shop}"))
	e.Patch("Secret/db", "kubectl-edit", "{metadata: {labels: null}, stringData: {password: hunter2}}")
	undo(e, helmSource(e), "secret/db").Exits(2).Says("left .metadata.labels", "may be one change with .data.password")
	equal(t, "the labels", 0, len(e.Get("Secret/db").GetLabels()))
}
