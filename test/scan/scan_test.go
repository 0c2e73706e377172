// Package scan tests --scan on a real control plane, with its controllers running.
package scan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{Controllers: true})) }

const (
	template = `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}`
	web      = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, ` + template + `}}`
	service  = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`
	database = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {` + template + `,
		volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`
	container = `.spec.template.spec.containers[name="web"]`
)

func configMap(name string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `}, data: {colour: blue}}`
}

type states = map[string]report.State

func flagged(r *report.Report) states {
	all := harness.States(r)
	maps.DeleteFunc(all, func(_ string, s report.State) bool { return s == report.InSync })
	return all
}

func waitFlagged(t *testing.T, d *harness.Daemon, want states) {
	t.Helper()
	harness.EventuallyEqual(t, "findings", want, func() states { return flagged(d.Report()) })
}

func expect[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func scanOnce(e *harness.Env, as harness.Identity, status int, args ...string) *report.Report {
	return e.Driftd(as, append([]string{"check", "--output=json", "--scan=" + e.Namespace}, args...)...).Exits(status).Report()
}

// This test looks at the whole cluster, so it runs before the parallel ones make anything.
func TestTheWholeCluster(t *testing.T) {
	e := harness.New(t)
	e.Release(harness.Helm, web, service, database)
	e.Apply("argocd-controller", configMap("by-argo"))
	e.Create("some-operator", configMap("by-an-operator"))
	e.Kubectl("apply", "--filename", e.Write("applied.yaml", configMap("applied")))
	e.Kubectl("rollout", "restart", "deploy/web")
	harness.Eventually(t, func() error {
		pods, err := e.Client.CoreV1().Pods(e.Namespace).List(t.Context(), metav1.ListOptions{})
		if err == nil && len(pods.Items) < 4 {
			err = fmt.Errorf("the controllers have made %d pods", len(pods.Items))
		}
		return err
	})
	r := e.Driftd(e.Reader, "check", "--scan", "--output=json").Exits(0).Report()
	if c := r.Coverage; len(r.Objects) > 0 || c.Deployed != 5 || c.ByHand != 0 || c.Other < 100 || c.Unlisted != nil {
		t.Errorf("a fresh cluster has the findings %v, and the coverage %+v", flagged(r), c)
	}

	e.Kubectl("create", "clusterrolebinding", "shortcut", "--clusterrole=cluster-admin", "--user=someone")
	defer e.Delete("ClusterRoleBinding/shortcut")
	e.Kubectl("create", "secret", "generic", "a-password", "--from-literal=key=hunter2", "--save-config")
	defer e.Delete("Secret/a-password")
	e.Kubectl("set", "image", "deploy/web", "web=web:2")
	defer e.Delete("Deployment/web")
	output := e.Driftd(e.Reader, "check", "--scan", "--verbose").Exits(1).Output()
	rest := output
	for _, text := range []string{"ClusterRoleBinding shortcut  undeclared", "/web  edited", "edited by kubectl-set", "/a-password  undeclared", "2 made by hand"} {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("%q is missing or out of order in\n%s", text, output)
		}
	}
	if strings.Contains(output, "hunter2") || strings.Contains(output, "aHVudGVyMg") {
		t.Errorf("a Secret's value is in\n%s", output)
	}
}

func TestWhatPeopleMakeIsUndeclaredUntilItIsDeclared(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("declared"))
	d := e.Daemon(e.Admin, "manifests", "--scan="+e.Namespace, "--remediate=all", "--grace=0s")
	e.Kubectl("create", "deployment", "miner", "--image=miner")
	e.Kubectl("apply", "--filename", e.Write("laptop.yaml", service))
	e.Create("rancher", configMap("by-a-console"))
	want := states{"Deployment/miner": report.Undeclared, "Service/web": report.Undeclared, "ConfigMap/by-a-console": report.Undeclared}
	waitFlagged(t, d, want)
	d.WaitMetric(1, "driftd_object_info", "name=miner", "manager=kubectl-create")
	d.WaitMetric(1, "driftd_drift_events_total", "kind=Deployment", "manager=kubectl-create")
	d.Says("state=undeclared manager=rancher")

	e.Declare("service.yaml", service)
	e.Undeclare("app.yaml")
	delete(want, "Service/web")
	want["ConfigMap/declared"] = report.Undeclared
	waitFlagged(t, d, want)
	d.WaitMetric(1, "driftd_scan_objects", "origin=declared")
	d.WaitMetric(3, "driftd_scan_objects", "origin=by_hand")

	e.Kubectl("delete", "deployment/miner", "configmap/by-a-console", "configmap/declared")
	waitFlagged(t, d, states{})
	d.WaitMetric(0, "driftd_scan_objects", "origin=by_hand")
}

func TestAnEditLastsUntilTheToolTakesItsFieldBack(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Apply("argocd-controller", web)
	e.Kubectl("set", "image", "deploy/web", "web=web:2")
	e.Kubectl("set", "env", "deploy/web", "DEBUG=1")
	e.Kubectl("scale", "deploy/web", "--replicas=3")
	e.Kubectl("annotate", "deploy/web", "kubernetes.io/change-cause=testing", "note=mine")
	edits := func(r *report.Report) []string { return harness.Fields(harness.Find(r, "Deployment/web")) }
	note, env := "edited .metadata.annotations.note kubectl-annotate", "edited "+container+`.env[name="DEBUG"] kubectl-set`
	expect(t, "edits", []string{note, "edited .spec.replicas kubectl", env, "edited " + container + ".image kubectl-set"}, edits(scanOnce(e, e.Reader, 1)))

	e.Apply("argocd-controller", web)
	expect(t, "edits after a sync", []string{note, env}, edits(scanOnce(e, e.Reader, 1)))

	config := e.Write("config.yaml", "ignore: [{managers: [kubectl-set]}, {paths: [.metadata.annotations.note]}]")
	r := scanOnce(e, e.Reader, 0, "--config", config)
	if o := harness.Find(r, "Deployment/web"); len(o.Tolerated) != 2 || r.UnusedRules != nil {
		t.Errorf("tolerated %+v, with the unused rules %q", o.Tolerated, r.UnusedRules)
	}
}

func TestKindsComeAndGo(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	d := e.Daemon(e.Reader, "--scan="+e.Namespace[:len(e.Namespace)-1]+"*")
	e.Apply("helm", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
		group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
		versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	e.Create("kubectl-create", `{apiVersion: example.com/v1, kind: Widget, metadata: {name: knob}, spec: {size: 1}}`)
	waitFlagged(t, d, states{"Widget/knob": report.Undeclared})

	e.Kubectl("delete", "crd/widgets.example.com")
	e.Create("kubectl-create", configMap("later"))
	waitFlagged(t, d, states{"ConfigMap/later": report.Undeclared})
	harness.EventuallyEqual(t, "errors", []report.Error{}, func() []report.Error { return d.Report().Errors })
}

func TestAKindThatMayNotBeListedIsNamed(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Create("kubectl-create", configMap("seen"))
	confined := e.Identity()
	e.Grant(confined, e.Namespace, harness.Read("", "configmaps"), harness.Read("apps", "*"))
	r := scanOnce(e, confined, 2)
	expect(t, "findings", states{"ConfigMap/seen": report.Undeclared}, flagged(r))
	if unlisted := r.Coverage.Unlisted; !slices.Contains(unlisted, "Secret") || slices.Contains(unlisted, "Deployment.apps") || len(r.Errors) != 1 {
		t.Fatalf("unlisted %q, with the errors %+v", unlisted, r.Errors)
	}

	config := e.Write("config.yaml", `scan: {exclude: ["*.example.com", `+strings.Join(r.Coverage.Unlisted, ", ")+"]}")
	expect(t, "unlisted kinds once excluded", nil, scanOnce(e, confined, 1, "--config", config).Coverage.Unlisted)
}

func TestABrokenFileMakesNothingUndeclared(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("declared"))
	e.Declare("app.yaml", "kind: ConfigMap\nmetadata: {name: [never closed")
	e.Kubectl("apply", "--filename", e.Write("laptop.yaml", configMap("applied")))
	d := e.Daemon(e.Reader, "manifests", "--scan="+e.Namespace)
	expect(t, "findings", states{}, flagged(d.Report()))

	e.Declare("app.yaml", configMap("declared"))
	waitFlagged(t, d, states{"ConfigMap/applied": report.Undeclared})
}

func TestTheBaselineAndConfigurationAreReloaded(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Create("kubectl-create", configMap("old"))
	e.Create("our-console", configMap("unlisted"))
	e.Apply("argocd-controller", configMap("deployed"))
	e.Patch("ConfigMap/deployed", "kubectl-edit", `{data: {shape: round}}`)
	e.Write("baseline.yaml", "")
	flags := []string{"--scan=" + e.Namespace, "--baseline=baseline.yaml", "--config=" + e.Write("config.yaml", "")}
	d := e.Daemon(e.Admin, append(flags, "--events")...)
	waitFlagged(t, d, states{"ConfigMap/old": report.Undeclared, "ConfigMap/deployed": report.Edited})

	e.Driftd(e.Reader, append([]string{"accept"}, flags...)...).Exits(0)
	waitFlagged(t, d, states{})
	e.Write("config.yaml", "managers: {person: [our-console]}")
	e.Patch("ConfigMap/deployed", "kubectl-patch", `{data: {size: large}}`)
	waitFlagged(t, d, states{"ConfigMap/unlisted": report.Undeclared, "ConfigMap/deployed": report.Edited})
	harness.EventuallyEqual(t, "an Event for the new edit", true, func() bool {
		return strings.Contains(e.Kubectl("describe", "configmap/deployed"), "changed by hand: .data.size edited by kubectl-patch")
	})
}

func TestTheDaemonHasBothValuesOfAnEdit(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Apply("Terraform", strings.Replace(web, `image: "web:1"`, `image: "web:1", env: [{name: MODE, value: live}]`, 1))
	d := e.Daemon(e.Reader, "--scan="+e.Namespace)
	e.Kubectl("set", "image", "deploy/web", "web=web:2")
	e.Kubectl("set", "env", "deploy/web", "MODE-")
	e.Kubectl("scale", "deploy/web", "--replicas=0")
	harness.EventuallyEqual(t, "edits", []string{
		".spec.replicas: 2 to 0",
		container + `.env[name="MODE"]: {"name":"MODE","value":"live"} to `,
		container + `.image: "web:1" to "web:2"`,
	}, func() (edits []string) {
		for _, o := range d.Report().Objects {
			for _, f := range o.Fields {
				var before bytes.Buffer
				_ = json.Compact(&before, f.Desired)
				edits = append(edits, fmt.Sprintf("%s: %s to %s", f.Path, &before, f.Live))
			}
		}
		return edits
	})

	e.Kubectl("set", "image", "deploy/web", "web=web:1")
	e.Kubectl("set", "env", "deploy/web", "MODE=live")
	e.Kubectl("scale", "deploy/web", "--replicas=2")
	waitFlagged(t, d, states{})
}
