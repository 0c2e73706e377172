package repair_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

// pod returns a Deployment with no replica count, and more fields for its container and its pod.
func pod(container, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1", %s}], %s}}}}`, container, spec)
}

func waitProtected(t *testing.T, e *harness.Env, ref string, want bool) {
	t.Helper()
	harness.EventuallyEqual(t, ref+" has a protection", want, func() bool { return slices.Contains(managers(e, ref), "driftd-protect") })
}

// waitPastCreation waits until a release can be told from the object's creation. The server's times are whole seconds.
func waitPastCreation(t *testing.T, e *harness.Env, ref string) {
	t.Helper()
	created := e.Get(ref).GetCreationTimestamp().Time
	harness.EventuallyEqual(t, "two seconds have passed", true, func() bool { return time.Since(created) > 2*time.Second })
}

func TestSwapOnTopOfAReleaseIsLeftWhole(t *testing.T) {
	e := parallel(t)
	app := func(claim string) string {
		return pod("", "volumes: [{name: data, persistentVolumeClaim: {claimName: "+claim+"}}]")
	}
	e.Deploy("app.yaml", app("one"), configMap("canary"))
	d := remediate(e, "edits")
	e.Release(harness.ClientSide, app("two"))
	want := e.Patch("Deployment/web", "kubectl-patch", `[{op: replace, path: /spec/template/spec/volumes/0, value: {name: data, hostPath: {path: /mnt}}},
  {op: add, path: /spec/minReadySeconds, value: 5}]`).Object["spec"]
	waitNote(t, d, "Deployment/web", "hostPath", "minReadySeconds it came in one write with")
	repairsCanary(t, e)
	equal(t, "the spec", want, field(e, "Deployment/web", "spec"))
}

func TestUnseenChangeAcrossObjects(t *testing.T) {
	t.Parallel()
	reference := func(key string) string {
		return pod("env: [{name: DB, valueFrom: {configMapKeyRef: {name: conf, key: "+key+"}}}]", "")
	}
	for name, c := range map[string]struct{ edit, says string }{
		"one half is a removal": {"data: {db: null, host: pg}", "it goes with .data.db of ConfigMap"},
		"one half is refused":   {"{data: {host: pg}, immutable: true}", "it goes with .data.host of ConfigMap"},
		"all can be undone":     {"data: {host: pg}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.Deploy("app.yaml", reference("db"), configMapWith("conf", "db: pg"), configMap("canary"))
			e.Patch("ConfigMap/conf", "kubectl-edit", c.edit)
			edited := e.Patch("Deployment/web", "kubectl-edit", reference("host")).Object["spec"]
			d := remediate(e, "edits")
			if c.says == "" {
				d.WaitMetric(3, "driftd_objects", "state=in_sync")
				return
			}
			waitNote(t, d, "Deployment/web", c.says)
			repairsCanary(t, e)
			equal(t, "the spec", edited, field(e, "Deployment/web", "spec"))
		})
	}
}

func TestReferenceIsNotPointedBackAtWhatIsGone(t *testing.T) {
	e := parallel(t)
	reference := func(key string) string {
		return pod("env: [{name: DB, valueFrom: {secretKeyRef: {name: db, key: "+key+"}}}]", "")
	}
	e.Deploy("app.yaml", reference("pass"), secretWith("db", "stringData: {pass: hunter2}"))
	d := remediate(e, "edits")
	e.Patch("Secret/db", "kubectl-edit", "{data: {pass: null}, stringData: {password: hunter2}}")
	waitNote(t, d, "Secret/db", "only copy")
	e.Patch("Deployment/web", "kubectl-edit", reference("password"))
	waitNote(t, d, "Deployment/web", "it goes with .data.pass")
}

func TestProtectionOutlivesARestartAndIsClearedAway(t *testing.T) {
	e := parallel(t)
	// With a key of its own only, the deployer leaves no trace at all once that is edited.
	e.Declare("app.yaml", configMapWith("settings", "colour: blue"), configMap("canary"))
	e.Release(harness.ServerSide, configMapWith("settings", "colour: blue"), configMap("canary"))
	identity := e.Identity()
	e.Grant(identity, e.Namespace, harness.Read("", "configmaps"), patch("configmaps"))
	start := func() *harness.Daemon { return e.Daemon(identity, "manifests", "--remediate=edits", "--grace=0s") }
	d := start()
	e.Apply("kubectl", configMapWith("settings", "colour: green"))
	waitProtected(t, e, "ConfigMap/settings", true)
	d.Stop()

	e.Kubectl("replace", "--filename", e.Write("hotfix.yaml", configMapWith("settings", "colour: red")))
	d = start()
	waitNote(t, d, "ConfigMap/settings", "a release had changed it")
	repairsCanary(t, e)
	isRed(t, e, "settings")

	e.Apply("kubectl", configMapWith("settings", "colour: blue"))
	waitProtected(t, e, "ConfigMap/settings", false)
	paint(e, "settings", "kubectl-edit")
	waitBlue(t, e, "settings")
}

func TestProtectionSurvivesOtherWritesAndStartsNoRollout(t *testing.T) {
	e := parallel(t)
	e.Release(harness.ServerSide, definition(e, "size: {type: integer}"))
	e.Apply("helm", widget(e, "gear", "size: 1"))
	e.Apply("helm", deployment("web:1"))
	e.Declare("app.yaml", widget(e, "gear", "size: 1"), deployment("web:1"))
	remediate(e, "edits").WaitMetric(2, "driftd_objects", "state=in_sync")
	for ref, release := range map[string]string{"Widget." + group(e) + "/gear": widget(e, "gear", "size: 2"), "Deployment/web": deployment("web:2")} {
		released := e.Apply("helm", release)
		waitProtected(t, e, ref, true)
		equal(t, "the spec of "+ref, released.Object["spec"], field(e, ref, "spec"))
		e.Patch(ref, "an-operator", "status: {replicas: 2}", "status")
		if e.Apply("helm", release); !slices.Contains(managers(e, ref), "driftd-protect") {
			t.Errorf("%s has lost its protection", ref)
		}
	}
	equal(t, "the widget's generation", 2, e.Get("Widget."+group(e)+"/gear").GetGeneration())
}

func TestReleaseAndHotfixThatBothWentUnseen(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"downtime", "gap"} {
		t.Run(during, func(t *testing.T) {
			e := parallel(t)
			e.Deploy("app.yaml", configMap("settings"))
			var d *harness.Daemon
			p, via := through(t, e)
			if during == "gap" {
				d = remediate(e, "edits", via...)
				p.Set(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
					proxy.Refuse(w, http.StatusGone, "Expired", "too old resource version")
				})
				p.Cut()
				d.WaitState("ConfigMap/settings", report.Unknown)
			}
			waitPastCreation(t, e, "ConfigMap/settings")
			e.Release(harness.ClientSide, configMapWith("settings", "colour: green, shape: round"))
			paint(e, "settings", "kubectl-edit")
			if p.Set(nil); d == nil {
				d = remediate(e, "edits")
			}
			waitNote(t, d, "ConfigMap/settings", "release")
			waitProtected(t, e, "ConfigMap/settings", true)
			isRed(t, e, "settings")
		})
	}
}

func TestReleaseThatConfirmsAHotfixIsLeft(t *testing.T) {
	t.Parallel()
	for _, deployer := range harness.Deployers() {
		t.Run(string(deployer), func(t *testing.T) {
			e := parallel(t)
			e.Declare("app.yaml", configMap("settings"), configMap("canary"))
			e.Release(deployer, configMap("settings"), configMap("canary"))
			d := remediate(e, "edits")
			e.Driftd(e.Admin, "pause", "configmap/settings").Exits(0)
			paint(e, "settings", "kubectl-edit")
			e.Release(deployer, configMapWith("settings", "colour: red, shape: round"), configMap("canary"))
			waitProtected(t, e, "ConfigMap/settings", true)
			e.Driftd(e.Admin, "resume", "configmap/settings").Exits(0)
			repairsCanary(t, e)
			equal(t, "what is left", 1, len(waitNote(t, d, "ConfigMap/settings", ".data.colour").Left))
			isRed(t, e, "settings")
		})
	}
}

func TestHotfixOnAnUnlistedWritersValueIsLeft(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("changed"), configMap("added"))
	d := remediate(e, "edits")
	e.Patch("ConfigMap/changed", "pipeline", "data: {colour: green}")
	e.Patch("ConfigMap/added", "pipeline", "data: {size: large}")
	paint(e, "changed", "kubectl-edit")
	e.Patch("ConfigMap/added", "kubectl-edit", "data: {size: huge}")
	waitNote(t, d, "ConfigMap/changed", "another writer had changed it")
	waitNote(t, d, "ConfigMap/added", "replaced another writer's value")
}

func TestUnlistedApplierOfASmallObjectCanShipAfterARepair(t *testing.T) {
	e := parallel(t)
	documents := map[string]string{"seen": configMap("seen"), "unseen": configMap("unseen"), "single": configMapWith("single", "colour: blue")}
	for name, document := range documents {
		e.Declare(name+".yaml", document)
		e.Apply("pipeline", document)
	}
	paint(e, "unseen", "kubectl-edit")
	remediate(e, "edits").WaitMetric(3, "driftd_objects", "state=in_sync")
	paint(e, "seen", "kubectl-edit")
	paint(e, "single", "kubectl-edit")
	for name := range documents {
		waitBlue(t, e, name)
		waitHandedOver(t, e, "ConfigMap/"+name)
		e.Kubectl("apply", "--server-side", "--field-manager=pipeline", "--filename", e.Write("next.yaml", configMapWith(name, "colour: green")))
	}
}

func TestOperatorIsNotHandedARestoredField(t *testing.T) {
	e := parallel(t)
	document := strings.Replace(configMap("settings"), "name: settings", "name: settings, annotations: {driftd.io/ignore-paths: .data.shape}", 1)
	e.Declare("app.yaml", document)
	e.Apply("kubectl", configMap("settings"))
	e.Apply("operator", configMapWith("settings", "shape: square"))
	paint(e, "settings", "kubectl-edit")
	remediate(e, "all").WaitMetric(1, "driftd_remediations_total", "result=repaired")
	e.Apply("operator", configMapWith("settings", "shape: oval"))
	equal[any](t, "the colour", "blue", colour(e, "settings"))
}

func TestRemovalOnlyReleaseByUpdateIsLeft(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	e.Create("helm", configMap("settings"))
	d := remediate(e, "edits")
	e.Patch("ConfigMap/settings", "helm", "data: {shape: null}")
	waitNote(t, d, "ConfigMap/settings", "only removes a field")
}

func TestReorderingIsJudgedLikeARemoval(t *testing.T) {
	t.Parallel()
	const list = "      initContainers: [{name: %s, image: a}, {name: %s, image: a}]\n"
	const move = "[{op: move, from: /spec/template/spec/initContainers/1, path: /spec/template/spec/initContainers/0}]"
	declared, reordered := deployment("web:1")+fmt.Sprintf(list, "a", "b"), deployment("web:1")+fmt.Sprintf(list, "b", "a")
	t.Run("by a person", func(t *testing.T) {
		e := parallel(t)
		e.Deploy("app.yaml", declared)
		d := remediate(e, "edits", "--grace=1h")
		e.Patch("Deployment/web", "kubectl-edit", move)
		waitNote(t, d, "Deployment/web", "will restore .spec.template.spec.initContainers")
		found := harness.Find(d.Report(), "Deployment/web")
		equal(t, "the cause and the manager", []any{report.Edit, ""}, []any{found.Cause, found.Fields[0].Manager})
	})
	t.Run("by a release", func(t *testing.T) {
		e := parallel(t)
		e.Deploy("app.yaml", declared)
		d := remediate(e, "all")
		e.Release(harness.ClientSide, reordered)
		waitNote(t, d, "Deployment/web", "came with a release")
		equal(t, "the cause", report.Release, harness.Find(d.Report(), "Deployment/web").Cause)
	})
	t.Run("by a deployer that leaves no trace", func(t *testing.T) {
		e := parallel(t)
		e.Declare("app.yaml", declared)
		e.Create("helm", declared)
		d := remediate(e, "edits")
		e.Patch("Deployment/web", "helm", move)
		waitNote(t, d, "Deployment/web", "reorders a list")
	})
}

func TestRestoredFieldStaysWhenTheManifestDropsIt(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	e.Deploy("canary.yaml", configMap("canary"))
	e.Create("kubectl-create", configMap("settings"))
	d := remediate(e, "edits")
	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {shape: null}")
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	d.Stop()
	e.Declare("app.yaml", configMapWith("settings", "colour: blue"))
	remediate(e, "edits")
	repairsCanary(t, e)
	equal[any](t, "the shape", "round", field(e, "ConfigMap/settings", "data", "shape"))
}

func TestObjectRestoredFromABackupIsLeft(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("kubectl"), configMap("console"), configMap("later"))
	backup := func(name string) string { return configMapWith(name, "colour: green, shape: round, size: large") }
	e.Create("kubectl-create", backup("kubectl"))
	e.Create("rancher", backup("console"))
	d := remediate(e, "edits")
	e.Create("rancher", backup("later"))
	for _, name := range []string{"kubectl", "console", "later"} {
		waitNote(t, d, "ConfigMap/"+name, "came with the object")
	}
	paint(e, "kubectl", "kubectl-edit")
	harness.EventuallyEqual(t, "the colour's manager", []string{"modified .data.colour kubectl-edit", "added .data.size kubectl-create"},
		func() []string { return harness.Fields(harness.Find(d.Report(), "ConfigMap/kubectl")) })
	waitNote(t, d, "ConfigMap/kubectl", ".data.colour it came with the object")
}
