package repair_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/driftd/driftd/test/harness"
)

// insistOnRed installs a mutating webhook that paints every ConfigMap named "settings" in the test's namespace.
func insistOnRed(t *testing.T, e *harness.Env) {
	client := e.ServeWebhook(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Warnings: []string{"painted red"},
			PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[{"op":"add","path":"/data/colour","value":"red"}]`)}
		_ = json.NewEncoder(w).Encode(review)
	})
	e.Create("test", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: paint.%[1]s
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    clientConfig: %[2]s
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[3]s}}
    matchConditions: [{name: settings, expression: object.metadata.name == "settings"}]
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
`, group(e), client, e.Namespace))
	harness.EventuallyEqual(t, "the webhook is in force", true, func() bool {
		return strings.Contains(e.Kubectl("create", "configmap", "settings", "--from-literal=a=b", "--dry-run=server", "--output=yaml"), "colour: red")
	})
}

func TestWriteThatAWebhookUndoesIsNotRepeated(t *testing.T) {
	e := parallel(t)
	insistOnRed(t, e)
	e.Declare("app.yaml", configMap("settings"))
	apply(e).Exits(2).Says("warning: app.yaml:1", "painted red", "error: app.yaml:1", "still differs at .data.colour")
	apply(e, "--confirm-with-dry-run", "--wait").Exits(0).Says("1 unchanged")

	postdate(t, e.Declare("app.yaml", configMap("settings")))
	d := remediate(e, "all")
	waitNote(t, d, "ConfigMap/settings", "no_effect", ".data.colour")
	d.WaitMetric(1, "driftd_remediation_suspended", "reason=no_effect")
	isRed(t, e, "settings")
	d.WaitMetric(1, "driftd_remediations_total")

	// Other drift is still put back.
	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {shape: square}")
	harness.EventuallyEqual[any](t, "the shape", "round", func() any { return field(e, "ConfigMap/settings", "data", "shape") })
}
