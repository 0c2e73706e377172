// Package secrets_test plants a marker in the values of valid and broken
// Secrets, and searches every output of the real binary for it.
package secrets_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/helmrecord"
)

var (
	seed   = flag.Uint64("seed", 1, "seed for the Secrets and their mistakes")
	broken = flag.Int("broken", 60, "how many Secrets get random mistakes")
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

// plant declares Secrets in "manifests" and in a Helm release. Most are live, with
// other values and with the annotation in which kubectl keeps a copy of them.
func plant(t *testing.T, e *harness.Env) {
	t.Helper()
	random := rand.New(rand.NewPCG(*seed, 0))
	var live, released []string
	declare := func(name, manifest string) {
		e.Declare(name+".yaml", manifest)
		if random.IntN(5) > 0 {
			live = append(live, secret(random, name, "old"))
		}
	}
	for i := range *broken {
		name := fmt.Sprint("broken-", i)
		declare(name, damage(random, secret(random, name, "new")))
	}
	for i, text := range mistakes {
		name := fmt.Sprint("mistake-", i)
		e.Declare(name+".yaml", strings.NewReplacer("NAME", name, "VALUE", marker).Replace(text))
		live = append(live, secret(random, name, "old"))
	}
	for i, text := range kustomizations {
		e.Declare(fmt.Sprintf("overlay-%d/kustomization.yaml", i), strings.ReplaceAll(text, "VALUE", marker))
	}
	for i := range 5 {
		name := fmt.Sprint("valid-", i)
		declare(name, secret(random, name, "new"))
		name = fmt.Sprint("released-", i)
		live, released = append(live, secret(random, name, "old")), append(released, damage(random, secret(random, name, "new")))
	}
	e.Declare("edited.yaml", secret(random, "edited", "old"))
	e.Release(harness.ClientSide, append(live, secret(random, "edited", "old"))...)
	e.Patch("Secret/edited", "kubectl-edit", fmt.Sprintf("{stringData: {password: %[1]s1, added: %[1]s2}, metadata: {annotations: {copy: %[1]s3}}}", marker))
	e.Create("kubectl-create", secret(random, "undeclared", "old"))

	record, err := json.Marshal(helmrecord.Release{
		Name: "app", Namespace: e.Namespace, Version: 1, Info: helmrecord.Info{Status: "deployed"}, Manifest: strings.Join(released, "\n---\n"),
	}.Secret())
	if err != nil {
		t.Fatal(err)
	}
	e.Create("helm", string(record))
}

// quoteSecrets installs a webhook that quotes each Secret that is written: in a
// warning, and in every part of a refusal if refuse is set.
func quoteSecrets(t *testing.T, e *harness.Env, refuse *atomic.Bool) {
	t.Helper()
	client := e.ServeWebhook(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		quote := marker + " in " + string(review.Request.Object.Raw) + string(review.Request.OldObject.Raw)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: !refuse.Load(), Warnings: []string{quote[:200]}}
		if !review.Response.Allowed {
			review.Response.Result = &metav1.Status{
				Code: http.StatusUnprocessableEntity, Message: quote, Reason: marker,
				Details: &metav1.StatusDetails{Name: marker, Causes: []metav1.StatusCause{{Type: marker, Field: "data." + marker, Message: quote}}},
			}
		}
		review.Request = nil
		_ = json.NewEncoder(w).Encode(review)
	})
	e.Create("test", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: quote.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    clientConfig: %[2]s
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [secrets]}]
`, e.Namespace, client))
	harness.EventuallyEqual(t, "the server quotes Secrets", true, func() bool {
		err := e.Client.CoreV1().Secrets(e.Namespace).Delete(t.Context(), "undeclared", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && strings.Contains(err.Error(), marker)
	})
}

func TestNoOutputShowsAValue(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	plant(t, e)
	var refuse atomic.Bool
	refuse.Store(true)
	quoteSecrets(t, e, &refuse)

	// run searches what a command prints, which must include want.
	run := func(command string, want ...string) {
		t.Helper()
		search(t, command, e.Driftd(e.Admin, append(strings.Fields(command), "--log-level=debug")...).Output(), want...)
	}
	sources := " manifests --helm-releases=" + e.Namespace + "/app "
	for _, format := range []string{"text", "json", "markdown", "junit", "sarif"} {
		run("check"+sources+"--strict --verbose --scan="+e.Namespace+" --output="+format, "edited", ".data.password", "(hidden)")
	}
	run("check"+sources+"--confirm-with-dry-run --verbose --output=json", "edited", `"masked": true`)
	run("render"+sources, "name: edited")
	run("rbac"+sources+"--remediate", "secrets")
	run("wait"+sources+"--timeout=1s", "error")
	// Errors end that wait at once. This one ends at its timeout, which on a slow machine may come before the comparison.
	harness.EventuallyEqual(t, "wait has compared", true, func() bool {
		output := e.Driftd(e.Admin, "wait", "manifests/edited.yaml", "--timeout=2s", "--log-level=debug").Output()
		search(t, "wait", output)
		return strings.Contains(output, "differs from its manifest at ")
	})
	run("apply manifests --dry-run", "withheld")
	run("apply manifests", "withheld")
	run("adopt manifests --dry-run", "edited")
	run("accept"+sources+"--baseline=baseline.yaml", "accepted")
	baseline, err := os.ReadFile(filepath.Join(e.Dir, "baseline.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	search(t, "the baseline", string(baseline), "edited")

	d := e.Daemon(e.Admin, strings.Fields(sources+"--remediate=all --repair-limit=1000 --grace=0s --events --confirm-with-dry-run "+
		"--log-level=debug --state-configmap=state --metric-labels=team")...)
	events := func() string {
		list, err := e.Client.CoreV1().RESTClient().Get().Namespace(e.Namespace).Resource("events").DoRaw(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(list), `","`, "\n")
	}
	harness.EventuallyEqual(t, "an Event relays a refusal", true, func() bool { return strings.Contains(events(), "denied the request") })
	for path, want := range map[string]string{"/": "edited", "/api/v1/report": "withheld", "/metrics": "driftd_field_drift"} {
		search(t, path, d.Page(path), want)
	}
	run("status --verbose http://"+d.StatusAddress, "edited")
	d.Stop()
	search(t, "the log", d.Output(), "withheld")
	search(t, "the Events", events())
	search(t, "the saved state", e.Kubectl("get", "configmaps", "--output=yaml"), "name: state")

	refuse.Store(false)
	run("apply manifests", "withheld")
	run("check"+sources+"--strict --verbose --output=json", "in_sync")
}

func TestPasswordInTheServersURL(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	// Nothing listens at the second address, and the third does not parse.
	for _, host := range []string{strings.TrimPrefix(e.Admin.Server, "https://"), e.Address(), "127.0.0.1:port"} {
		for _, command := range []string{"check --output=json", "apply --dry-run"} {
			args := append(strings.Fields(command), "manifests", "--log-level=debug", "--timeout=1s", "--server=https://user:"+marker+"@"+host)
			search(t, command+" at "+host, e.Driftd(e.Admin, args...).Output())
		}
	}
}

func TestCredentialsInTheKubeconfig(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	const server = "server: 'https://HOST'"
	for _, c := range []struct{ cluster, user, want string }{
		{"server: 'https://VALUE@HOST'", "token: a", "refused"},
		{"server: 'https://HOST/?token=VALUE'", "token: a", "refused"},
		{server + ", proxy-url: 'http://user:VALUE@127.0.0.1:port'", "token: a", "proxy-url"},
		{server + ", proxy-url: 'ftp://user:VALUE@HOST'", "token: a", "proxy-url"},
		{server, "client-certificate: a, client-key: " + strings.Repeat("VALUE", 20), "client-key"},
		{server, "password: *VALUE", "unknown anchor"},
		{server, "password: {{VALUE}}", "invalid map key"},
		{server, "token: VALUE}}, {name: a, user: {token: VALUE", `duplicate name "a"`},
	} {
		e.Write("kubeconfig", strings.NewReplacer("VALUE", marker, "HOST", e.Address()).Replace(fmt.Sprintf(
			"current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]\nclusters: [{name: a, cluster: {%s}}]\nusers: [{name: a, user: {%s}}]",
			c.cluster, c.user)))
		for _, command := range []string{"rbac manifests", "status"} {
			search(t, fmt.Sprint(command, c), e.Driftd(e.Admin, append(strings.Fields(command), "--kubeconfig=kubeconfig")...).Output(), c.want)
		}
	}
	search(t, "status", e.Driftd(e.Admin, "status", "http://"+marker+"@"+e.Address()+"/?token="+marker).Output(), "refused")
}
