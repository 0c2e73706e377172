package repair_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func TestARecordVouchesForWhatDriftdDidNotSee(t *testing.T) {
	e := parallel(t)
	helmRelease(e, true, configMap("removal"), configMap("edited"), configMap("deleted"), configMap("replaced"), configMap("marked"))
	e.Patch("ConfigMap/removal", "kubectl-edit", "data: {shape: null}")
	paint(e, "edited", "kubectl-edit")
	e.Delete("ConfigMap/deleted")
	e.Kubectl("replace", "--filename", e.Write("laptop.yaml", configMapWith("replaced", "colour: red")))
	e.Kubectl("annotate", "cm/marked", "fluxcd.controlplane.io/reconcile=disabled")
	d := e.Daemon(e.Admin, helmSource(e), "--remediate=all", "--grace=0s")

	d.WaitMetric(3, "driftd_objects", "state=in_sync")
	waitNote(t, d, "ConfigMap/deleted", "never creates an object of another deployer")
	waitNote(t, d, "ConfigMap/marked", "suspended")
	equal(t, "the release of the replaced object", "shop", e.Get("ConfigMap/replaced").GetAnnotations()["meta.helm.sh/release-name"])
}

func TestFilesDoNotVouchForHelmsUpdates(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	helmRelease(e, false, configMap("settings"))
	d := remediate(e, "edits")
	paint(e, "settings", "kubectl-edit")
	waitNote(t, d, "ConfigMap/settings", "--helm-releases")
}

func TestRepairPutsBackTheTrackingThatTheWriteRemoved(t *testing.T) {
	const key = "argocd.argoproj.io/tracking-id"
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	e.Apply("argocd-controller", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {"+key+": shop}}, data: {colour: blue, shape: round}}")
	remediate(e, "edits")
	e.Kubectl("replace", "--filename", e.Write("laptop.yaml", configMapWith("settings", "colour: red, shape: round")))
	waitBlue(t, e, "settings")
	equal(t, "the tracking annotation", "shop", e.Get("ConfigMap/settings").GetAnnotations()[key])
}

func TestScalingBackDeletesNoClaims(t *testing.T) {
	e := parallel(t)
	set := func(name, whenScaled string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s}, spec: {replicas: 2, selector: {matchLabels: {app: db}},
  persistentVolumeClaimRetentionPolicy: {whenScaled: %s}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}}}`,
			name, whenScaled)
	}
	e.Deploy("app.yaml", set("deletes", "Delete"), set("retains", "Retain"))
	d := remediate(e, "edits")
	e.Kubectl("scale", "statefulset/deletes", "statefulset/retains", "--replicas=5")
	waitNote(t, d, "StatefulSet/deletes", "claims")
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	equal[any](t, "the count", int64(5), field(e, "StatefulSet/deletes", "spec", "replicas"))
}

func TestOnlyUndoTakesBackARollback(t *testing.T) {
	e := parallel(t)
	for i, version := range []string{"web:0", "web:1"} {
		e.Deploy("app.yaml", deployment(version))
		harness.EventuallyEqual(t, "the revision", fmt.Sprint(i+1), func() string {
			return e.Get("Deployment/web").GetAnnotations()["deployment.kubernetes.io/revision"]
		})
	}
	d := remediate(e, "all")
	e.Kubectl("rollout", "undo", "deployment/web")
	waitNote(t, d, "Deployment/web", "rollout undo")
	waitProtected(t, e, "Deployment/web", true)
	equal[any](t, "the image", "web:0", image(e))
	undo(e, "manifests", "deploy/web").Exits(0)
	d.WaitState("Deployment/web", report.InSync)
}

func TestAllLeavesAReleaseUntilItsFilesArrive(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMap("settings"))
	d := remediate(e, "all")
	e.Release(harness.ClientSide, configMapWith("settings", "colour: red, shape: round"))
	waitProtected(t, e, "ConfigMap/settings", true)
	d.Stop()
	waitNote(t, remediate(e, "all"), "ConfigMap/settings", "came with a release")
	isRed(t, e, "settings")
	e.Declare("app.yaml", configMapWith("settings", "colour: green, shape: round"))
	harness.EventuallyEqual[any](t, "the colour", "green", func() any { return colour(e, "settings") })
}

// postdate makes a file newer than whatever has been deployed, since managedFields has only whole seconds.
func postdate(t *testing.T, file string) {
	t.Helper()
	if err := os.Chtimes(file, time.Time{}, time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
}

func TestAllDeploysOnlyFilesThatAreNewerThanAnUnseenRelease(t *testing.T) {
	e := parallel(t)
	e.Deploy("behind.yaml", configMap("behind"))
	e.Release(harness.ClientSide, configMapWith("behind", "colour: red"), configMapWith("ahead", "colour: red"))
	postdate(t, e.Declare("ahead.yaml", configMap("ahead")))
	d := remediate(e, "all")
	waitBlue(t, e, "ahead")
	waitNote(t, d, "ConfigMap/behind", ".data.colour what kubectl", ".data.shape what kubectl")
	isRed(t, e, "behind")
}

func TestDaemonWaitsForAnApplyOfItsSet(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMap("settings"))
	apply(e, "--set", "shop").Exits(0)
	parent := "ConfigMap/" + membership.Set{Name: "shop"}.ParentName()
	e.Kubectl("annotate", parent, `driftd.io/lock={"version":1,"holder":"the pipeline","id":"1","seconds":10}`,
		"driftd.io/lock-renewed="+time.Now().Add(time.Hour).Format(time.RFC3339))
	d := remediate(e, "all", "--set", "shop")
	paint(e, "settings", "kubectl-edit")
	waitNote(t, d, "ConfigMap/settings", "being applied by the pipeline")
	isRed(t, e, "settings")
	e.Kubectl("annotate", parent, "driftd.io/lock-")
	waitBlue(t, e, "settings")
}
