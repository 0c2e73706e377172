package repair_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func secretWith(name, content string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\n%s\n", name, content)
}

func password(e *harness.Env, name string) string {
	encoded, _ := field(e, "Secret/"+name, "data", "password").(string)
	plain, _ := base64.StdEncoding.DecodeString(encoded)
	return string(plain)
}

func TestOnlyCopiesSurviveEveryWriter(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"edits", "all", "apply"} {
		t.Run(by, func(t *testing.T) {
			e := parallel(t)
			crd := "CustomResourceDefinition/widgets." + group(e)
			secrets := []string{"word", "empty", "keyless"}
			e.Deploy("app.yaml", secretWith("word", "stringData: {password: CHANGEME}"), secretWith("empty", `data: {password: ""}`),
				secretWith("keyless", "type: Opaque"), definition(e, "size: {type: string}"), configMap("kept"), configMap("canary"))
			e.Declare("flux.yaml", configMapWith("flux", "url: 'https://${domain}/', colour: blue"))
			e.Apply("kustomize-controller", configMapWith("flux", "url: 'https://shop.example.com/', colour: blue"))
			var d *harness.Daemon
			if by != "apply" {
				d = remediate(e, by)
			}
			for _, name := range secrets {
				e.Patch("Secret/"+name, "kubectl-patch", "stringData: {password: only-copy}")
			}
			e.Patch(crd, "kubectl-patch", "[{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/more, value: {type: string}}]")
			e.Patch("ConfigMap/kept", "kubectl-annotate", "metadata: {annotations: {helm.sh/resource-policy: keep}}")
			e.Patch("ConfigMap/flux", "kubectl-patch", "data: {url: 'https://other.example.com/'}")
			versions := field(e, crd, "spec", "versions")

			if d == nil {
				paint(e, "canary", "kubectl-edit")
				p := apply(e)
				p.Wait()
				p.Says("placeholder", "declares no keys", "narrower at v1.spec.more", "protects from deletion", "Flux may fill in")
				waitBlue(t, e, "canary")
			} else {
				for _, ref := range []string{"Secret/word", "Secret/empty", "Secret/keyless", crd, "ConfigMap/kept", "ConfigMap/flux"} {
					waitNote(t, d, ref)
				}
				repairsCanary(t, e)
			}
			for _, name := range secrets {
				equal(t, "the password in "+name, "only-copy", password(e, name))
			}
			equal(t, "the CRD's versions", versions, field(e, crd, "spec", "versions"))
			equal(t, "the keep mark", "keep", e.Get("ConfigMap/kept").GetAnnotations()["helm.sh/resource-policy"])
			equal[any](t, "the URL", "https://other.example.com/", field(e, "ConfigMap/flux", "data", "url"))
		})
	}
}

func TestSecretsValueIsRestoredOnlyOverAnEditThatWasSeen(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", secretWith("seen", "stringData: {password: hunter2}"), secretWith("unseen", "stringData: {password: hunter2}"))
	e.Patch("Secret/unseen", "kubectl-edit", "stringData: {password: rotated}")
	d := remediate(e, "all")
	e.Patch("Secret/seen", "kubectl-edit", "stringData: {password: rotated}")
	harness.EventuallyEqual(t, "the password whose edit was seen", "hunter2", func() string { return password(e, "seen") })
	waitNote(t, d, "Secret/unseen", "did not see this value arrive")
	equal(t, "the other password", "rotated", password(e, "unseen"))
}

// The autoscaler has no metrics here, so it does no more than keep the count within its bounds.
const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 5}}`

func replicas(e *harness.Env) any { return field(e, "Deployment/web", "spec", "replicas") }

func TestUndeclaredReplicasGoBackToTheCountBefore(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", pod("", ""), autoscaler)
	e.Apply("kubectl", pod("", ""))
	e.Patch("Deployment/web", "kube-controller-manager", "spec: {replicas: 3}", "scale")
	e.Apply("kubectl", autoscaler)
	d := remediate(e, "all")
	e.Kubectl("scale", "deployment/web", "--replicas=0") // which also turns the autoscaler off
	d.WaitMetric(1, "driftd_remediations_total", "result=repaired")
	waitHandedOver(t, e, "Deployment/web")
	e.Apply("kubectl", pod("", ""))
	equal[any](t, "the count after the next release", int64(3), replicas(e))

	e.Delete("Deployment/web")
	d.WaitMetric(2, "driftd_remediations_total", "result=repaired")
	e.Apply("kubectl", pod("", ""))
	equal[any](t, "the count once recreated and released", int64(3), replicas(e))
}

func TestManifestThatDropsItsReplicasKeepsThem(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", deployment("web:1"))
	apply(e).Exits(0)
	e.Declare("app.yaml", strings.Replace(deployment("web:2"), "replicas: 2", "", 1))
	apply(e).Wait()
	equal(t, "replicas and image", []any{int64(2), "web:2"}, []any{replicas(e), image(e)})
}

func TestWrongManifestsSuspendRepairs(t *testing.T) {
	e := parallel(t)
	for i := range 4 {
		name := fmt.Sprint("c", i)
		e.Apply("helm", configMapWith(name, "colour: red"))
		postdate(t, e.Declare(name+".yaml", configMapWith(name, "colour: blue")))
	}
	p, via := through(t, e)
	d := remediate(e, "all", append(via, "--repair-limit=3")...)
	d.WaitMetric(4, "driftd_remediation_suspended", "reason=too_many")
	d.Says("4 objects", "--repair-limit=4").Stop()
	equal(t, "writes", 0, len(writes(p)))
	remediate(e, "all", "--repair-limit=4").WaitMetric(4, "driftd_objects", "state=in_sync")
}

func TestMemberOfAnotherSetIsLeft(t *testing.T) {
	e := parallel(t)
	e.Declare("app.yaml", configMapWith("settings", "colour: red"))
	apply(e, "--set", "theirs").Exits(0)
	e.Declare("app.yaml", configMap("settings"))
	waitNote(t, remediate(e, "all", "--set", "ours"), "ConfigMap/settings", "belongs to another set")
	isRed(t, e, "settings")
}

func TestRepairTouchesASiblingOnlyWhereTheServerTiesThem(t *testing.T) {
	e := parallel(t)
	e.Deploy("app.yaml", configMapWith("store", "type: local, serviceAccountName: a, serviceAccount: b"), strings.Replace(deployment("web:1"), "replicas: 2", "strategy: {type: Recreate}", 1))
	e.Patch("ConfigMap/store", "an-operator", "data: {s3: bucket}")
	d := remediate(e, "edits")
	e.Patch("ConfigMap/store", "kubectl-edit", "data: {type: s3, serviceAccountName: b}")
	e.Patch("Deployment/web", "kubectl-edit", "spec: {strategy: {type: RollingUpdate}}")
	d.WaitMetric(2, "driftd_remediations_total", "result=repaired")
	equal[any](t, "the data", map[string]any{"type": "local", "s3": "bucket", "serviceAccountName": "a", "serviceAccount": "b"}, field(e, "ConfigMap/store", "data"))
	equal[any](t, "the strategy", map[string]any{"type": "Recreate"}, field(e, "Deployment/web", "spec", "strategy"))
}

func TestRefusedFieldDoesNotBlockTheOthers(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"edits", "all", "apply"} {
		t.Run(by, func(t *testing.T) {
			e := parallel(t)
			// A claim's class can be set once, and never unset.
			e.Deploy("app.yaml", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, labels: {team: shop}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
			const claim = "PersistentVolumeClaim/data"
			var d *harness.Daemon
			if by != "apply" {
				d = remediate(e, by)
				e.Driftd(e.Admin, "pause", claim).Exits(0)
			}
			e.Patch(claim, "kubectl-edit", "spec: {storageClassName: fast}")
			e.Patch(claim, "kubectl-edit", "metadata: {labels: {team: other}}")
			if d == nil {
				apply(e).Exits(2).Says("immutable")
			} else {
				waitNote(t, d, claim, "paused")
				e.Driftd(e.Admin, "resume", claim).Exits(0)
				waitNote(t, d, claim, "refused", "storageClassName")
			}
			harness.EventuallyEqual(t, "the label", "shop", func() string { return e.Get(claim).GetLabels()["team"] })
		})
	}
}
