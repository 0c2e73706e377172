package verdicts

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftd/driftd/test/harness"
)

// mutate sends every image through a mirror, and injects a container.
func mutate(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var deployment appsv1.Deployment
	if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &deployment) != nil {
		http.Error(w, "not a review of a Deployment", http.StatusBadRequest)
		return
	}
	containers := deployment.Spec.Template.Spec.Containers
	if !slices.ContainsFunc(containers, func(c corev1.Container) bool { return c.Name == "mesh" }) {
		containers = append(containers, corev1.Container{Name: "mesh", Image: "mesh:1"})
	}
	for i, c := range containers {
		containers[i].Image = "mirror.example/" + strings.TrimPrefix(c.Image, "mirror.example/")
	}
	patch, _ := json.Marshal([]any{map[string]any{"op": "replace", "path": "/spec/template/spec/containers", "value": containers}})
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch),
	}
	_ = json.NewEncoder(w).Encode(review)
}

// installWebhook puts mutate in front of the Deployments in e's namespace.
func installWebhook(t *testing.T, e *harness.Env) {
	e.Apply("test", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: mirror.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    clientConfig: %[2]s
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]
`, e.Namespace, e.ServeWebhook(mutate)))
	harness.EventuallyEqual(t, "the webhook to be called", true, func() bool {
		return strings.Contains(e.Kubectl("create", "deployment", "probe", "--image=app", "--dry-run=server", "--output=json"), "mirror.example")
	})
}

func deployment(image string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "` + image + `"}]
`
}

func TestConfirmWithDryRun(t *testing.T) {
	t.Parallel()
	const image = `modified .spec.template.spec.containers[name="app"].image `
	for deployer, manager := range map[harness.Deployer]string{harness.ClientSide: "kubectl-client-side-apply", harness.ServerSide: "kubectl"} {
		t.Run(string(deployer), func(t *testing.T) {
			t.Parallel()
			e := harness.New(t)
			installWebhook(t, e)
			e.Release(deployer, deployment("app:1"))
			e.Declare("web.yaml", deployment("app:1"))
			confirmed := func() []string {
				return harness.Fields(harness.Find(e.Driftd(e.Admin, "check", "manifests", "--output=json", "--confirm-with-dry-run").Report(), "Deployment/web"))
			}

			unconfirmed := harness.Find(e.Check(), "Deployment/web")
			requireLines(t, "without a dry run", harness.Fields(unconfirmed), image+manager)
			if hint := unconfirmed.Fields[0].Hint; !strings.Contains(hint, "undeployed change or a mutating webhook") {
				t.Errorf("the hint is %q", hint)
			}
			requireLines(t, "with --strict", harness.Fields(harness.Find(e.Check("--strict"), "Deployment/web")),
				image+manager, `added .spec.template.spec.containers[name="mesh"]`)
			requireLines(t, "with a dry run", confirmed())

			e.Declare("web.yaml", deployment("app:2"))
			requireLines(t, "with an undeployed change", confirmed(), image+manager)

			e.Declare("web.yaml", deployment("app:1"))
			e.Kubectl("set", "image", "deployment/web", "app=app:hotfix")
			requireLines(t, "after an edit", confirmed(), image+"kubectl-set")
			if generation := e.Get("Deployment/web").GetGeneration(); generation != 2 {
				t.Errorf("generation is %d after one edit: a dry run wrote", generation)
			}
		})
	}
}

func TestARefusedDryRunIsAnAnswer(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	repeated := strings.Replace(deployment("app:1"), "name: app,", "name: app, env: [{name: A, value: a}, {name: A, value: b}],", 1)
	e.Release(harness.ClientSide, repeated)
	e.Declare("web.yaml", strings.Replace(repeated, "app:1", "app:2", 1))
	e.Driftd(e.Admin, "check", "manifests", "--confirm-with-dry-run").Exits(1).Says("would refuse", `duplicate entries for key [name="A"]`)
}

func TestADryRunDoesNotExcuseAnItemAddedBeforeItsTwin(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	manifest := deployment("app:1") + "      hostAliases: [{ip: 10.0.0.1, hostnames: [db]}]\n"
	e.Release(harness.ServerSide, manifest)
	e.Declare("web.yaml", manifest)
	e.Kubectl("patch", "deployment/web", "--type=json", "--patch",
		`[{"op":"add","path":"/spec/template/spec/hostAliases/0","value":{"ip":"10.0.0.1","hostnames":["bank"]}}]`)
	e.Driftd(e.Admin, "check", "manifests", "--confirm-with-dry-run").Exits(1).Says(`.hostAliases[ip="10.0.0.1"]`, "bank")
}

func requireLines(t *testing.T, when string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %q\nwant %q", when, got, want)
	}
}
