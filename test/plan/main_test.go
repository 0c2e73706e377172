// Package plan tests `driftd plan` against what Helm and kubectl then really do.
package plan

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

type deployer struct {
	name string
	// helm is set for Helm, and otherwise it is kubectl.
	helm bool
	flag string
}

var deployers = []deployer{
	{"Helm by update", true, "--server-side=false"},
	{"Helm server-side", true, "--server-side=true"},
	{"kubectl client-side", false, "--server-side=false"},
	{"kubectl server-side", false, "--server-side=true"},
}

func (d deployer) deploy(e *harness.Env, documents []string, flags ...string) *harness.Process {
	e.Write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	file := e.Write("chart/templates/all.yaml", strings.Join(documents, "\n---\n"))
	program, args := e.Cluster.Binaries.Kubectl, []string{"apply", "--filename", file}
	if d.helm {
		e.Helm("version") // it must be installed
		program, args = e.Cluster.Binaries.Helm, []string{"upgrade", "--install", "shop", "chart", "--namespace", e.Namespace}
	}
	return e.Spawn(e.Command(e.Admin, program, slices.Concat(args, []string{d.flag}, flags)...))
}

func (d deployer) plan(e *harness.Env, documents []string, flags ...string) *harness.Process {
	e.Write("proposed/all.yaml", strings.Join(documents, "\n---\n"))
	deployed := "--deployed=chart/templates"
	if d.helm {
		deployed = "--application=helm:" + e.Namespace + "/shop"
	}
	return e.Driftd(e.Reader, append([]string{"plan", "proposed", deployed}, flags...)...)
}

func parse(t *testing.T, run *harness.Process) *report.Plan {
	t.Helper()
	planned := &report.Plan{}
	if status := run.Wait(); status > 1 || json.Unmarshal([]byte(run.Stdout()), planned) != nil {
		t.Fatalf("exit status %d:\n%s", status, run.Output())
	}
	return planned
}

func fieldsOf(planned *report.Plan, ref string) []report.PlannedField {
	for _, o := range planned.Objects {
		if o.Kind+"/"+o.Name == ref {
			return o.Fields
		}
	}
	return nil
}

func deployment(name, image string) string {
	return `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"` + name + `"},"spec":{"selector":{"matchLabels":{"app":"web"}},
		"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"name":"web","image":"` + image + `"}]}}}}`
}

func merge(t *testing.T, kind, document, patch string) string {
	t.Helper()
	merged, err := jsonpatch.MergePatch([]byte(document), []byte(patch))
	if kind == "Deployment" {
		merged, err = strategicpatch.StrategicMergePatch([]byte(document), []byte(patch), appsv1.Deployment{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(merged)
}

// keep runs the first command that a plan offers for keeping an edit.
func keep(e *harness.Env, plan *harness.Process) {
	_, command, _ := strings.Cut(plan.Says("keep it").Output(), "keep it  driftd ")
	command, _, _ = strings.Cut(command, "\n")
	e.Driftd(e.Reader, strings.Fields(command)...).Exits(0)
}

func definition(group, kind string) string {
	plural := strings.Replace(strings.ToLower(kind)+"s", "ys", "ies", 1)
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + plural + `.` + group + `},
		spec: {group: ` + group + `, scope: Namespaced, names: {kind: ` + kind + `, plural: ` + plural + `}, versions: [
		{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
}

func define(t *testing.T, e *harness.Env, group, kind string) {
	e.Apply("test", definition(group, kind))
	harness.Eventually(t, func() error {
		return e.Client.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", group, "v1").Do(t.Context()).Error()
	})
}
