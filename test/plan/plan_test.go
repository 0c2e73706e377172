package plan

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		definition("example.com", "Gadget"), `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: first}}`,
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

func TestOnlyWhatAChartMakesIsRandom(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("chart/values.yaml", "byDefault: defaultKey111")
	helm.deploy(e, []string{`apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  byDefault: {{ .Values.byDefault | b64enc }}
  given: {{ .Values.given | b64enc }}
  letters: {{ randAlphaNum 16 | b64enc }}
  login: {{ htpasswd "admin" "word" | b64enc }}
  uuid: {{ uuidv4 | b64enc }}`}, "--set=given=givenKey111").Exits(0)
	rendered := e.Helm("template", "shop", "chart", "--set=given=givenKey222,byDefault=defaultKey222")
	expectPlan(t, parse(t, helm.plan(e, []string{rendered}, "--output=json").Exits(0)), "update Secret/db; change .data.byDefault; change .data.given")
}

func TestHelmTakesOverOnlyWhatIsMarkedAsItsOwn(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	helm.deploy(e, []string{configMap("first", "")}).Exits(0)
	e.Create("kubectl-create", configMap("taken", ""))
	chart := []string{configMap("first", ""), configMap("taken", "")}
	expectPlan(t, parse(t, helm.plan(e, chart, "--output=json").Exits(1)), "update ConfigMap/taken; conflict .")
	helm.deploy(e, chart).Exits(1).Says("cannot be imported")

	e.Patch("ConfigMap/taken", "kubectl-edit", `metadata: {labels: {app.kubernetes.io/managed-by: Helm},
		annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: `+e.Namespace+`}}`)
	helm.plan(e, chart).Exits(0)
	helm.deploy(e, chart).Exits(0)
}

func TestTheAuditLogNamesWhoseEditIsLost(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	chart := []string{configMap("settings", "")}
	kubectl.deploy(e, chart).Exits(0)
	e.Delete("ConfigMap/settings")
	log := e.Write("audit.log", fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"1",`+
		`"stage":"ResponseComplete","verb":"delete","user":{"username":"ada"},"responseStatus":{"code":200},`+
		`"objectRef":{"resource":"configmaps","namespace":%q,"name":"settings","apiVersion":"v1"},`+
		`"requestReceivedTimestamp":%[2]q,"stageTimestamp":%[2]q}`+"\n", e.Namespace, time.Now().UTC().Format(metav1.RFC3339Micro)))
	kubectl.plan(e, chart, "--audit-log", log).Exits(1).Says("it was deleted by ada", "is this the right cluster and namespace?")
}

func TestThePrintedCommandKeepsTheEdit(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	kubectl.deploy(e, []string{configMap("settings", "")}).Exits(0)
	e.Patch("ConfigMap/settings", "kubectl-edit", `{data: {colour: red}}`)
	first := kubectl.plan(e, []string{configMap("settings", ""), configMap("new", "")}).Exits(1)
	output := first.Output()
	if lost, own := strings.Index(output, "set by kubectl-edit"), strings.Index(output, "own changes"); lost < 0 || lost > own {
		t.Errorf("what would be lost does not come first:\n%s", output)
	}
	keep(e, first)
	run := e.Driftd(e.Reader, "plan", "proposed", "--deployed=chart/templates", "--output=json").Exits(0)
	expectPlan(t, parse(t, run), "create ConfigMap/new", "update ConfigMap/settings; adopt .data.colour")
}

func TestNoCommandIsPrintedThatKeepsHalfOfAnEdit(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	manifests := []string{configMap("settings", ", labels: {tier: front}")}
	kubectl.deploy(e, manifests).Exits(0)
	e.Patch("ConfigMap/settings", "kubectl-edit", `{metadata: {labels: {tier: null}}, data: {colour: red}}`)
	if output := kubectl.plan(e, manifests).Exits(1).Says("overwrite: removed").Output(); strings.Contains(output, "keep it") {
		t.Errorf("adopt would leave the removal:\n%s", output)
	}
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
	if run := helm.plan(e, []string{configMap("one", "")}, "ConfigMap/typo").Exits(2).Says("typo"); run.Stdout() != "" {
		t.Errorf("a name that matches nothing gives a plan:\n%s", run.Stdout())
	}
	e.Write("proposed/failed-render.yaml", "")
	helm.plan(e, []string{configMap("one", "")}).Exits(2).Says("failed-render.yaml")
	e.Driftd(e.Reader, "plan", "chart/templates", "--application=helm:"+e.Namespace+"/shpo").Exits(2).Says("shpo")
}
