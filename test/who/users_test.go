package who

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func TestEachSortOfWriteIsNamedEverywhere(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", web, settings, configMap("held"), configMap("swept"))
	e.Patch("ConfigMap/held", "operator", `{metadata: {finalizers: [example.com/hold]}}`)
	d := e.observe("--metric-users", "--events")

	e.kubectl("rehearser", "set", "image", "deploy/web", "web=web:2", "--dry-run=server")
	e.kubectl("idler", "patch", "deploy/web", "--patch", `{"spec": {"replicas": 2}}`)
	e.kubectl("editor", "set", "image", "deploy/web", "web=web:2")
	e.kubectl("remover", "set", "env", "deploy/web", "MODE-")
	e.kubectl("scaler", "scale", "deploy/web", "--replicas=0")
	e.waitUsers(d, "Deployment/web", map[string]string{
		image: "editor", `.spec.template.spec.containers[name="web"].env[name="MODE"]`: "remover", ".spec.replicas": "scaler",
	})

	e.kubectl("deleter", "delete", "configmap", "settings", "held", "--wait=false")
	e.Patch("ConfigMap/held", "operator", `{metadata: {finalizers: null}}`)
	e.must(e.configMapsOf("sweeper").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "metadata.name=swept"}))
	for name, user := range map[string]string{"settings": "deleter", "held": "deleter", "swept": "sweeper"} {
		e.waitUsers(d, "ConfigMap/"+name, map[string]string{"missing": user})
		e.waitCause(d, "ConfigMap/"+name, report.Edit)
	}

	d.Says("user=editor", "user=deleter")
	d.WaitMetric(1, "driftd_field_drift", "user=scaler", "path=.spec.replicas")
	d.WaitMetric(2, "driftd_object_out_of_sync", "user=deleter", "cause=edit")
	harness.Eventually(t, func() error {
		if events := e.Kubectl("get", "events"); !strings.Contains(events, "by editor with kubectl-set") || !strings.Contains(events, "deleted by sweeper") {
			return fmt.Errorf("the Events name no users:\n%s", events)
		}
		return nil
	})
	if output := d.Output(); strings.Contains(output, "rehearser") || strings.Contains(output, "idler") || strings.Contains(output, e.credentials.Token) {
		t.Error("the log has a user who changed nothing, or the token")
	}
}

// A review and the watch must agree on an object that storage and allocators have had their hands on.
func TestCreationsOfManyKindsAreNamed(t *testing.T) {
	e := newEnv(t)
	const label = "metadata: {name: made, labels: {by: manifest}}"
	documents := map[string]string{
		"Deployment":            strings.Replace(web, "metadata: {name: web}", label, 1),
		"Service":               `{apiVersion: v1, kind: Service, ` + label + `, spec: {type: NodePort, ports: [{port: 80}]}}`,
		"Secret":                `{apiVersion: v1, kind: Secret, ` + label + `, stringData: {key: "<é>"}}`,
		"Role":                  `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, ` + label + `, rules: []}`,
		"PersistentVolumeClaim": `{apiVersion: v1, kind: PersistentVolumeClaim, ` + label + `, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}`,
		"Job": `{apiVersion: batch/v1, kind: Job, ` + label + `, spec: {template: {spec: {restartPolicy: Never,
			containers: [{name: a, image: a, args: [], resources: {limits: {cpu: 0.5}}}], volumes: [{name: v, emptyDir: {}}]}}}}`,
		"HorizontalPodAutoscaler": `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, ` + label + `,
			spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: other}}}`,
	}
	var made []string
	for kind, document := range documents {
		e.Declare(kind+".yaml", document)
		// The autoscaler is written in another version than it is watched in.
		made = append(made, strings.NewReplacer("by: manifest", "by: hand", "autoscaling/v2", "autoscaling/v1").Replace(document))
	}
	d := e.observe()
	e.kubectl("maker", "create", "--filename", e.Write("made.yaml", strings.Join(made, "\n---\n")))
	for kind := range documents {
		e.waitUsers(d, kind+"/made", map[string]string{".metadata.labels.by": "maker"})
	}
}

func TestTheUserDecidesTheCause(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", configMap("patched"), configMap("applied"), configMap("pruned"), configMap("witness"))
	d := e.observe("--config", e.Write("config.yaml", "users: {deployer: [pipeline-*]}"), "--remediate=edits", "--grace=0s")

	e.mustSet("pipeline-prod", "patched", "colour", `"green"`)
	e.kubectl("pipeline-prod", "delete", "configmap/pruned")
	e.kubectl("laptop", "apply", "--filename", e.Write("next.yaml", strings.Replace(configMap("applied"), "round", "square", 1)))
	e.waitCause(d, "ConfigMap/pruned", report.Release)
	e.waitCause(d, "ConfigMap/patched", report.Release)
	d.Says("cause=edit path=.data.shape change=modified manager=kubectl-client-side-apply user=laptop")

	e.mustSet("laptop", "witness", "colour", `"green"`)
	harness.EventuallyEqual(t, "a later edit, once repaired", "a-declared-value", func() string {
		return e.Kubectl("get", "configmap/witness", "--output=jsonpath={.data.colour}")
	})
	d.Says(`user=laptop changes=".data.colour: `)
	e.waitUsers(d, "ConfigMap/patched", map[string]string{".data.colour": "pipeline-prod"})
	if strings.Contains(d.Page("/metrics"), "pipeline-prod") {
		t.Error("a user is in the metrics without --metric-users")
	}
}

func TestARefusedWriteNamesNobody(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings, configMap("contested"))
	e.serve(func(r *admissionv1.AdmissionReview) bool { return r.Request.UserInfo.Username != "refused" })
	d := e.observe()

	refused := e.configMapsOf("refused")
	_, patchErr := e.set(refused, "settings", "colour", `"red"`)
	for _, err := range []error{
		patchErr, refused.Delete(t.Context(), "settings", metav1.DeleteOptions{}), refused.Delete(t.Context(), "contested", metav1.DeleteOptions{}),
	} {
		if err == nil {
			t.Fatal("the second webhook let a write pass")
		}
	}
	e.refuseByPolicy("denied")
	e.mustSet("ada", "settings", "colour", `"green"`)
	e.kubectl("ada", "delete", "configmap/contested")
	e.waitUsers(d, "ConfigMap/settings", map[string]string{".data.colour": "ada"})
	e.waitUsers(d, "ConfigMap/contested", map[string]string{"missing": ""}) // both deletions fit
	d.WaitMetric(1, "driftd_admission_writes_total", "result=ambiguous")
}

// refuseByPolicy has a ValidatingAdmissionPolicy refuse a user's write, the same that the test then makes as another.
func (e *env) refuseByPolicy(user string) {
	e.t.Helper()
	const header = `apiVersion: admissionregistration.k8s.io/v1, metadata: {name: %[1]s}`
	e.Create("test", fmt.Sprintf(`{kind: ValidatingAdmissionPolicy, `+header+`, spec: {validations: [{expression: "request.userInfo.username != '%[2]s'"}],
		matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [UPDATE]}]}}}`, e.Namespace, user))
	e.Create("test", fmt.Sprintf(`{kind: ValidatingAdmissionPolicyBinding, `+header+`, spec: {policyName: %[1]s, validationActions: [Deny]}}`, e.Namespace))
	refused := func(dryRun ...string) bool {
		_, err := e.set(e.configMapsOf(user), "settings", "colour", `"green"`, dryRun...)
		return apierrors.IsInvalid(err)
	}
	harness.EventuallyEqual(e.t, "the policy is in force", true, func() bool { return refused(metav1.DryRunAll) })
	if !refused() {
		e.t.Fatal("the policy let a write pass")
	}
}

func TestAConflictAndItsRetry(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings)
	// Bob's first update has passed driftd's webhook, and waits in another, when Ada writes.
	waiting, resume := make(chan struct{}, 1), make(chan struct{})
	e.serve(func(r *admissionv1.AdmissionReview) bool {
		if r.Request.UserInfo.Username == "bob" && !bytes.Contains(r.Request.OldObject.Raw, []byte("green")) {
			waiting <- struct{}{}
			<-resume
		}
		return true
	})
	d, bob := e.observe(), e.configMapsOf("bob")
	update := func() error {
		cm, err := bob.Get(t.Context(), "settings", metav1.GetOptions{})
		if err == nil {
			cm.Data["shape"] = "square"
			_, err = bob.Update(t.Context(), cm, metav1.UpdateOptions{FieldManager: "kubectl-patch"})
		}
		return err
	}
	first := make(chan error, 1)
	go func() { first <- update() }()
	<-waiting
	d.WaitMetric(1, reviews, "result=recorded")
	e.mustSet("ada", "settings", "colour", `"green"`)
	close(resume)
	if err := <-first; !apierrors.IsConflict(err) {
		t.Fatalf("bob's first update: %v, want a conflict", err)
	}
	e.must(update())
	e.waitUsers(d, "ConfigMap/settings", map[string]string{".data.colour": "ada", ".data.shape": "bob"})
}

// webhookClient trusts the webhook's certificate.
func (e *env) webhookClient() *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(e.credentials.CA)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}
	e.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

func post(client *http.Client, url string, review []byte) error {
	response, err := client.Post(url, "application/json", bytes.NewReader(review))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(answer, []byte(`"allowed":true`)) {
		err = fmt.Errorf("the webhook answered %d %s", response.StatusCode, answer)
	}
	return err
}

func TestLateAndForgedReviews(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings)
	// The API server calls only the test, which passes the review on when it likes.
	captured := make(chan []byte, 1)
	e.serve(func(r *admissionv1.AdmissionReview) bool {
		if review, err := json.Marshal(r); err == nil && r.Request.UserInfo.Username == "ada" {
			captured <- review
		}
		return true
	})
	d := e.Daemon(e.Reader, append(e.credentials.Flags(e.address), "manifests")...)
	e.mustSet("ada", "settings", "colour", `"green"`)
	e.waitUsers(d, "ConfigMap/settings", map[string]string{".data.colour": ""})

	review, client, url := <-captured, e.webhookClient(), e.credentials.URL(e.address)
	byMallory := bytes.ReplaceAll(review, []byte(`"ada"`), []byte(`"mallory"`))
	e.must(post(client, url+"-guessed", byMallory))
	e.must(post(client, url, bytes.ReplaceAll(byMallory, []byte("green"), []byte("black"))))
	e.must(post(client, url, review))
	e.waitUsers(d, "ConfigMap/settings", map[string]string{".data.colour": "ada"})
	d.Says(`msg="drift attributed"`, "user=ada")

	e.must(post(client, url, byMallory))
	e.waitUsers(d, "ConfigMap/settings", map[string]string{".data.colour": ""})
	if strings.Contains(d.Output(), "mallory") {
		t.Error("a forged review got its user into the log")
	}
}

func TestBothReplicasKnowTheUser(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings, configMap("gone"))
	other := e.Address()
	peers := []string{"--admission-peers=" + e.address, "--admission-peers=" + other}
	uncalled := e.Daemon(e.Reader, append(append(e.credentials.Flags(other), peers...), "manifests")...)
	called := e.observe(peers...)

	e.mustSet("ada", "settings", "colour", `"green"`)
	e.kubectl("bob", "delete", "configmap/gone")
	for _, d := range []*harness.Daemon{called, uncalled} {
		e.waitUsers(d, "ConfigMap/settings", map[string]string{".data.colour": "ada"})
		e.waitUsers(d, "ConfigMap/gone", map[string]string{"missing": "bob"})
		e.waitCause(d, "ConfigMap/gone", report.Edit)
	}
}

func TestTheScanNamesUsers(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings)
	e.Apply("argocd-controller", web)
	d := e.observe("--scan="+e.Namespace, "--state-configmap=state")

	e.kubectl("maker", "create", "configmap", "extra", "--from-literal=a=b")
	e.kubectl("bob", "label", "configmap/extra", "seen=yes")
	e.kubectl("ada", "label", "deploy/web", "first=1", "second=1")
	e.kubectl("bob", "label", "deploy/web", "third=1")
	e.kubectl("scaler", "scale", "deploy/web", "--replicas=5")
	want := map[string]string{".metadata.labels.first": "ada", ".metadata.labels.second": "ada", ".metadata.labels.third": "bob", ".spec.replicas": "scaler"}
	e.waitUsers(d, "Deployment/web", want)
	e.waitUsers(d, "ConfigMap/extra", map[string]string{"undeclared": "maker"})

	e.kubectl("editor", "set", "image", "deploy/web", "web=web:2")
	want[image] = "editor"
	e.waitUsers(d, "Deployment/web", want)
	d.Stop()
	d = e.start("--scan="+e.Namespace, "--state-configmap=state")
	e.waitUsers(d, "Deployment/web", want)
	e.waitUsers(d, "ConfigMap/extra", map[string]string{"undeclared": "maker"})
}
