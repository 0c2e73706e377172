package plan

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

var helm, helmServerSide, kubectl = deployers[0], deployers[1], deployers[2]

func configMap(name, metadata string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + metadata + `}, data: {colour: blue}}`
}

func secret(password string) string {
	return `{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: ` + password + `}}`
}

func expectPlan(t *testing.T, planned *report.Plan, want ...string) {
	t.Helper()
	var got []string
	for _, o := range planned.Objects {
		line := fmt.Sprintf("%s %s/%s", o.Action, o.Kind, o.Name)
		for _, f := range o.Fields {
			line += fmt.Sprintf("; %s %s", f.Effect, f.Path)
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the plan (-want +got):\n%s", diff)
	}
}

func TestObjectsThatComeAndGo(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	kept := configMap("kept", ", annotations: {helm.sh/resource-policy: keep}")
	helm.deploy(e, []string{configMap("deleted", ""), configMap("dropped", ""), configMap("edited", ""), kept}).Exits(0)
	e.Delete("ConfigMap/deleted")
	e.Patch("ConfigMap/edited", "kubectl-edit", `{data: {colour: red}}`)
	run := helm.plan(e, []string{
		configMap("deleted", ""), configMap("new", ""),
		definition("Gadget"), `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: first}}`,
	}, "--output=json").Exits(1)
	expectPlan(t, parse(t, run), "create CustomResourceDefinition/gadgets.example.com", "create Gadget/first",
		"create ConfigMap/deleted; overwrite .", "delete ConfigMap/dropped", "delete ConfigMap/edited; overwrite .data.colour",
		"create ConfigMap/new")
}

func TestAnAutoscalersCountFailsAServerSideUpgrade(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	chart := []string{
		merge(t, "Deployment", deployment("web", "web:1"), `{"spec":{"replicas":2}}`),
		`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
			spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`,
	}
	helmServerSide.deploy(e, chart).Exits(0)
	e.Patch("Deployment/web", "kube-controller-manager", `{spec: {replicas: 5}}`, "scale")
	expectPlan(t, parse(t, helmServerSide.plan(e, chart, "--output=json").Exits(1)), "update Deployment/web; conflict .spec.replicas")
	helmServerSide.deploy(e, chart).Exits(1).Says("conflict")
}

func TestSecretsAreHiddenAndRandomValuesAreNoChange(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	const first, second, edited = "Xq7vT2mKp9wL", "Zr4nB8sYc1dM", "set-by-hand-9"
	chart := func(password string) []string {
		checksum := `{"spec":{"template":{"metadata":{"annotations":{"checksum/secret":"of-` + password[:2] + `"}}}}}`
		return []string{secret(password), merge(t, "Deployment", deployment("web", "web:1"), checksum)}
	}
	helm.deploy(e, chart(first)).Exits(0)
	expectPlan(t, parse(t, helm.plan(e, chart(second), "--output=json").Exits(0).Says("at random")))

	e.Patch("Secret/db", "kubectl-edit", `{stringData: {password: `+edited+`}}`)
	for _, format := range []string{"text", "json", "markdown", "junit", "sarif"} {
		output := helm.plan(e, chart(second), "--output", format).Exits(1).Says(".data.password", "overwrite").Output()
		for _, password := range []string{first, second, edited} {
			if strings.Contains(output, password) || strings.Contains(output, base64.StdEncoding.EncodeToString([]byte(password))) {
				t.Errorf("--output %s shows a password:\n%s", format, output)
			}
		}
	}
}

func TestThePrintedCommandKeepsTheEdit(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	kubectl.deploy(e, []string{configMap("settings", "")}).Exits(0)
	e.Patch("ConfigMap/settings", "kubectl-edit", `{data: {colour: red}}`)
	output := kubectl.plan(e, []string{configMap("settings", ""), configMap("new", "")}).Exits(1).Output()
	if lost, own := strings.Index(output, "set by kubectl-edit"), strings.Index(output, "own changes"); lost < 0 || lost > own {
		t.Errorf("what would be lost does not come first:\n%s", output)
	}
	_, command, _ := strings.Cut(output, "keep it  driftd ")
	command, _, _ = strings.Cut(command, "\n")
	e.Driftd(e.Reader, strings.Fields(command)...).Exits(0)
	run := e.Driftd(e.Reader, "plan", "proposed", "--deployed=chart/templates", "--output=json").Exits(0)
	expectPlan(t, parse(t, run), "create ConfigMap/new", "update ConfigMap/settings; adopt .data.colour")
}

func TestAProposalThatDoesNotLoadIsNoPlan(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	helm.deploy(e, []string{configMap("one", ""), configMap("two", "")}).Exits(0)
	for _, documents := range [][]string{{""}, {configMap("one", ""), "kind: [never closed"}} {
		if run := helm.plan(e, documents).Exits(2).Says("proposal"); run.Stdout() != "" {
			t.Errorf("%q gives a plan:\n%s", documents, run.Stdout())
		}
	}
	e.Write("proposed/failed-render.yaml", "")
	helm.plan(e, []string{configMap("one", "")}).Exits(2).Says("failed-render.yaml")
	e.Driftd(e.Reader, "plan", "chart/templates", "--application=helm:"+e.Namespace+"/shpo").Exits(2).Says("shpo")
}
