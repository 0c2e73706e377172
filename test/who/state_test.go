package who

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

const keepState = "--state-configmap=state"

func (e *env) storedState() string {
	e.t.Helper()
	cm, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Get(e.t.Context(), "state", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	e.must(err)
	return cm.Data["state.json"]
}

func (e *env) waitStored(text string) {
	e.t.Helper()
	harness.Eventually(e.t, func() error {
		if stored := e.storedState(); !strings.Contains(stored, text) {
			return fmt.Errorf("%q is not in the state: %s", text, stored)
		}
		return nil
	})
}

func TestARestartResolvesNoAlertAndRenamesNone(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", web, settings, configMap("gone"))
	d := e.observe(keepState)
	e.kubectl("scaler", "scale", "deploy/web", "--replicas=0")
	e.kubectl("deleter", "delete", "configmap/gone")
	e.mustSet("remover", "settings", "shape", "null")
	e.mustSet("editor", "settings", "colour", `"a-live-value"`)
	for _, user := range []string{"scaler", "deleter", "remover", "editor"} {
		e.waitStored(user)
	}
	before := d.Report().Objects
	d.Kill()
	if stored := e.storedState(); strings.Contains(stored, "a-declared-value") || strings.Contains(stored, "a-live-value") {
		t.Errorf("the state holds a value: %s", stored)
	}

	version := e.Get("ConfigMap/state").GetResourceVersion()
	d = e.Daemon(e.Admin, "manifests", keepState)
	if diff := cmp.Diff(before, d.Report().Objects); diff != "" {
		t.Errorf("the report, once ready again (-before +after):\n%s", diff)
	}
	d.Stop()
	if e.Get("ConfigMap/state").GetResourceVersion() != version {
		t.Error("the state was written, and nothing had changed")
	}
}

func TestARestartRemembersThatAScannedValueIsBack(t *testing.T) {
	e := newEnv(t)
	e.Apply("Terraform", `{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {a: deployed-a, b: deployed-b, c: deployed-c, d: deployed-d}}`)
	start := func() *harness.Daemon { return e.Daemon(e.Admin, "--scan="+e.Namespace, keepState) }
	waitFields := func(d *harness.Daemon, want ...string) {
		t.Helper()
		harness.EventuallyEqual(t, "the fields", want, func() []string { return harness.Fields(harness.Find(d.Report(), "ConfigMap/app")) })
	}
	d := start()
	for _, edit := range []string{"a: x", "a: deployed-a"} {
		e.Patch("ConfigMap/app", "kubectl-edit", "data: {"+edit+"}")
	}
	for _, edit := range []string{"b: x", "b: deployed-b"} {
		e.Patch("ConfigMap/app", "k9s", "data: {"+edit+"}")
	}
	e.Patch("ConfigMap/app", "kubectl-patch", "data: {c: x}")
	e.waitStored("kubectl-patch")
	d.Stop()
	if stored := e.storedState(); strings.Contains(stored, "deployed-") {
		t.Errorf("the state holds a value: %s", stored)
	}

	e.Patch("ConfigMap/app", "rancher", "data: {b: z}")
	d = start()
	others := []string{"edited .data.b rancher", "edited .data.c kubectl-patch"}
	waitFields(d, others...)
	e.Patch("ConfigMap/app", "kubectl-edit", "data: {a: x}")
	waitFields(d, append([]string{"edited .data.a kubectl-edit"}, others...)...)
	e.Patch("ConfigMap/app", "kubectl-edit", "data: {a: deployed-a}")
	waitFields(d, others...)
}

func TestARemovalThatMayHaveBeenRepeatedLosesItsUser(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings)
	d := e.observe(keepState)
	e.mustSet("first", "settings", "shape", "null")
	e.waitStored("first")
	d.Stop()
	e.Patch("ConfigMap/settings", "k9s", `{data: {shape: square}}`)
	e.Patch("ConfigMap/settings", "k9s", `{data: {shape: null}}`)
	found := harness.Find(e.Daemon(e.Admin, "manifests", keepState).Report(), "ConfigMap/settings").Fields[0]
	if found.User != "" || found.Cause != report.Edit {
		t.Errorf("got the user %q and the cause %q, want an edit with no user", found.User, found.Cause)
	}
}

func TestANewLeaderTakesUpWhatTheLastOneSaw(t *testing.T) {
	e := newEnv(t)
	e.Deploy("app.yaml", settings)
	flags := []string{keepState, "--leader-elect"}
	old := e.observe(flags...)
	old.WaitMetric(1, "driftd_leader")

	// The new replica reads the state, and then lacks the right to see the edit arrive.
	e.Create("kubectl-create", `{apiVersion: v1, kind: ConfigMap, metadata: {name: state}}`)
	identity := e.Identity()
	e.Grant(identity, e.Namespace,
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{"state"}, Verbs: []string{"get", "update"}},
		rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"*"}})
	next := e.Daemon(identity, append(flags, "manifests")...)
	e.mustSet("remover", "settings", "shape", "null")
	e.waitUsers(old, "ConfigMap/settings", map[string]string{".data.shape": "remover"})
	old.Stop()
	next.WaitMetric(1, "driftd_leader")
	e.Grant(identity, e.Namespace, harness.Read("", "configmaps"))

	e.waitUsers(next, "ConfigMap/settings", map[string]string{".data.shape": "remover"})
	e.waitCause(next, "ConfigMap/settings", report.Edit)
	e.Patch("ConfigMap/settings", "k9s", `{data: {colour: red}}`)
	e.waitStored("k9s")
	e.waitStored("remover")
}

func TestStateThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	e := newEnv(t)
	const newer = `{"version": 2, "objects": {}}`
	e.Deploy("app.yaml", settings)
	e.Kubectl("create", "configmap", "state", "--from-literal=state.json="+newer)
	d := e.Daemon(e.Admin, "manifests", keepState)
	d.WaitMetric(1, "driftd_errors", "reason=StateUnreadable")
	e.Patch("ConfigMap/settings", "k9s", `{data: {colour: red}}`)
	d.WaitState("ConfigMap/settings", report.Drifted)
	d.Says("format version 2").Stop()
	if stored := e.storedState(); stored != newer {
		t.Errorf("the state is now %s", stored)
	}
}
