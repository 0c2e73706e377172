package repair_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func TestRecreatedHelmObjectCanBeUpgraded(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"daemon", "apply"} {
		t.Run(by, func(t *testing.T) {
			e := parallel(t)
			e.Declare("app.yaml", configMap("settings"), service)
			e.Release(harness.Helm, configMap("settings"), service)
			if by == "daemon" {
				remediate(e, "all")
			}
			e.Delete("ConfigMap/settings")
			e.Patch("Service/web", "rancher", "spec: {ports: [{port: 80, targetPort: 8081}]}")
			if by == "apply" {
				apply(e).Exits(0)
			}
			harness.EventuallyEqual(t, "both are back", true, func() bool {
				return e.Exists("ConfigMap/settings") && !slices.Contains(managers(e, "Service/web"), "rancher")
			})
			waitHandedOver(t, e, "Service/web")
			e.Release(harness.Helm, configMapWith("settings", "colour: green"), strings.Replace(service, "8080", "9090", 1))
		})
	}
}

func TestAllFollowsTheFolderAndNeverPrunes(t *testing.T) {
	e := parallel(t)
	e.Deploy("old.yaml", configMap("old"))
	e.Declare("job.yaml", job("cleaned-up", "ttlSecondsAfterFinished: 60"))
	d := remediate(e, "all", "--set", "shop")
	member := func(name string) func() bool {
		return func() bool {
			return e.Exists("ConfigMap/"+name) && e.Get("ConfigMap/" + name).GetLabels()[membership.MemberLabel] != ""
		}
	}
	harness.EventuallyEqual(t, "old is a member", true, member("old"))
	e.Declare("new.yaml", configMap("new"))
	e.Undeclare("old.yaml")
	harness.EventuallyEqual(t, "new is a member", true, member("new"))
	paint(e, "new", "an-operator")
	waitBlue(t, e, "new")
	waitNote(t, d, "ConfigMap/old", "never deletes")
	equal(t, "the orphan and the Job exist", []bool{true, false}, []bool{e.Exists("ConfigMap/old"), e.Exists("Job/cleaned-up")})
}

// Each of these fields differs from the manifest, and driftd itself was the first to own it.
func TestIgnoredAndToleratedFieldsAreNeverWritten(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"edits", "all", "apply"} {
		t.Run(by, func(t *testing.T) {
			e := parallel(t)
			e.Declare("app.yaml", deployment("web:1")+"          resources: {}\n", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s, labels: {team: shop}}
webhooks:
  - name: check.%[1]s
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: none, namespace: none}, caBundle: Cg==}
`, group(e)), fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %s, labels: {team: shop}}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]
rules: []
`, group(e)))
			ignoring := func(document, paths string) string {
				return strings.Replace(document, "metadata: {", "metadata: {annotations: {driftd.io/ignore-paths: "+strconv.Quote(paths)+"}, ", 1)
			}
			e.Declare("settings.yaml", ignoring(configMapWith("settings", "colour: blue, mood: calm, size: large"), ".data.mood"))
			apply(e).Exits(0)
			webhook, role := "ValidatingWebhookConfiguration/"+group(e), "ClusterRole/"+group(e)

			e.Create("test", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 5}}`)
			e.Patch("Deployment/web", "kube-controller-manager", "spec: {replicas: 4}", "scale")
			e.Patch("Deployment/web", "a-recommender", "spec: {template: {spec: {containers: [{name: web, resources: {limits: {cpu: 1}}}]}}}")
			e.Patch(webhook, "cert-manager-cainjector", "[{op: add, path: /webhooks/0/clientConfig/caBundle, value: aW5qZWN0ZWQ=}]")
			e.Patch("ConfigMap/settings", "kubectl-edit", "data: {mood: wild}")
			e.Declare("settings.yaml", ignoring(configMapWith("settings", "colour: blue"), ".data.mood\n.data.size"))
			harness.EventuallyEqual(t, "the rules are filled in", true, func() bool { return field(e, role, "rules") != nil })

			shape := func() []any {
				return []any{field(e, "Deployment/web", "spec"), field(e, webhook, "webhooks"), field(e, "ConfigMap/settings", "data"),
					field(e, webhook, "metadata", "labels"), field(e, role, "metadata", "labels")}
			}
			before := shape()
			e.Kubectl("set", "image", "deployment/web", "web=web:hotfix")
			e.Kubectl("label", webhook, role, "team=other", "--overwrite")
			paint(e, "settings", "kubectl-edit")
			if by == "apply" {
				apply(e).Exits(0)
			} else {
				remediate(e, by).WaitMetric(4, "driftd_remediations_total", "result=repaired")
			}
			equal(t, "the objects", before, shape())
			for _, entry := range e.Get(role).GetManagedFields() {
				if strings.HasPrefix(entry.Manager, "driftd") && strings.Contains(entry.FieldsV1.String(), "f:rules") {
					t.Errorf("%s has written the aggregated rules", entry.Manager)
				}
			}
			equal(t, "drifted objects", 0, e.Check().Counts()[report.Drifted])
		})
	}
}
