package history

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestTheAuditLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	log, policy := filepath.Join(dir, "audit.log"), filepath.Join(dir, "policy.yaml")
	must(t, os.WriteFile(policy, []byte("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]"), 0o600))
	flags := []string{"--audit-policy-file=" + policy, "--audit-log-path=" + log}
	cluster := harness.NewIsolated(t, controlplane.Options{APIServerFlags: flags}).Cluster
	t.Run("names each sort of write", func(t *testing.T) { testSortsOfWrite(t, harness.On(t, cluster), log) })
	t.Run("puts no release down to an editor", func(t *testing.T) { testAdoptedEdit(t, harness.On(t, cluster), log) })
	t.Run("never names the wrong user", func(t *testing.T) { testManyWriters(t, harness.On(t, cluster), log) })
}

func testSortsOfWrite(t *testing.T, e *harness.Env, log string) {
	as := func(user string, args ...string) {
		e.Kubectl(append([]string{"--as=" + user, "--as-group=system:masters"}, args...)...)
	}
	e.Deploy("app.yaml", configMap("earlier", "blue"), configMap("changed", "blue"), configMap("emptied", "blue"), configMap("deleted", "blue"))
	as("ada", "patch", "cm/earlier", "-p", `{"data": {"colour": "red"}}`)
	sources := []string{"manifests", "--scan=" + e.Namespace, "--audit-log=" + log}
	d := e.Daemon(e.Reader, sources...)
	as("rehearser", "patch", "cm/changed", "-p", `{"data": {"colour": "red"}}`, "--dry-run=server")
	as("bo", "patch", "cm/changed", "-p", `{"data": {"colour": "red"}}`)
	as("cy", "patch", "cm/emptied", "-p", `{"data": {"colour": null}}`)
	as("rehearser", "delete", "cm/deleted", "--dry-run=server")
	as("di", "delete", "cm/deleted")
	as("ed", "create", "configmap", "extra", "--from-literal=colour=blue")

	users := func(r *report.Report) map[string]string {
		named := map[string]string{}
		for _, o := range r.Objects {
			if o.Kind == "ConfigMap" {
				named[o.Name] = o.User
				for _, f := range o.Fields {
					named[o.Name] = f.User
				}
			}
		}
		return named
	}
	want := map[string]string{"earlier": "ada", "changed": "bo", "emptied": "cy", "deleted": "di", "extra": "ed"}
	harness.EventuallyEqual(t, "the daemon's users", want, func() map[string]string { return users(d.Report()) })
	e.Driftd(e.Reader, "history", d.StatusAddress, "--user=di").Exits(0).Says("deleted by admin as di")

	want["emptied"] = "" // afterwards, nothing shows which write removed a field
	checked := e.Driftd(e.Reader, append([]string{"check", "-o", "json"}, sources...)...).Exits(1).Report()
	harness.EventuallyEqual(t, "check's users", want, func() map[string]string { return users(checked) })
}

func testAdoptedEdit(t *testing.T, e *harness.Env, log string) {
	e.Release(harness.Helm, configMap("flags", "blue"))
	d := e.Daemon(e.Reader, "--helm-releases="+e.Namespace+"/*", "--audit-log="+log)
	e.Kubectl("--as=ada", "--as-group=system:masters", "patch", "cm/flags", "-p", `{"data": {"colour": "red"}}`)
	story := func(args ...string) string {
		return e.Driftd(e.Reader, append([]string{"history", d.StatusAddress}, args...)...).Exits(0).Stdout()
	}
	harness.EventuallyEqual(t, "ada's edit", true, func() bool { return strings.Contains(story("--user=ada"), "edited by") })
	e.Release(harness.Helm, configMap("flags", "red"))
	harness.EventuallyEqual(t, "the edit's end", true, func() bool { return strings.Contains(story(), "released after") })
	d.WaitState("ConfigMap/flags", report.InSync)
	if got := story("--user=ada"); strings.Contains(got, "in a release") {
		t.Errorf("the release is put down to ada:\n%s", got)
	}
}

// testManyWriters has several users write at once, with the same few tools. Each value begins with its writer's name.
func testManyWriters(t *testing.T, e *harness.Env, log string) {
	const seed, objects, writes = 25, 24, 25
	var documents []string
	for i := range objects {
		documents = append(documents, configMap(fmt.Sprint("c", i), "blue"))
	}
	e.Deploy("app.yaml", append(documents, configMap("last", "blue"))...)
	d := e.Daemon(e.Reader, "manifests", "--audit-log="+log)

	var running sync.WaitGroup
	for i, user := range []string{"ada", "bo", "cy", "di"} {
		client, random := configMapsOf(t, e, user), rand.New(rand.NewPCG(seed, uint64(i)))
		running.Go(func() {
			for n := range writes {
				options := metav1.PatchOptions{FieldManager: []string{"kubectl-patch", "k9s"}[random.IntN(2)]}
				patch := fmt.Sprintf(`{"data": {%q: "%s-%d"}}`, []string{"colour", "shape"}[random.IntN(2)], user, n)
				switch random.IntN(8) {
				case 0:
					options.DryRun = []string{metav1.DryRunAll}
				case 1:
					patch = `{}` // it succeeds, and changes nothing
				case 2:
					patch = `{"data": {"not a key": ""}}` // it is refused
				}
				_, _ = client.Patch(t.Context(), fmt.Sprint("c", random.IntN(objects)), types.MergePatchType, []byte(patch), options)
				time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond) // spreads the writes over several of the server's seconds
			}
		})
	}
	running.Wait()
	e.Patch("ConfigMap/last", "k9s", `{"data": {"colour": "admin-0"}}`)
	harness.EventuallyEqual(t, "the last write's user", "admin", func() string { return d.WaitState("ConfigMap/last", report.Drifted).Fields[0].User })

	named := map[string]int{}
	verify := func(output, name, path, user string, value []byte) {
		if user == "" {
			return
		}
		named[output]++
		if !strings.HasPrefix(string(value), `"`+user+"-") {
			t.Errorf("seed %d: %s names %s for the value %s of %s in %s", seed, output, user, value, path, name)
		}
	}
	var page history.Page
	must(t, json.Unmarshal([]byte(d.Page("/api/v1/history")), &page))
	for _, event := range page.Events {
		for _, f := range event.Fields {
			verify("history", event.Name, f.Path, f.User, f.After)
		}
	}
	for output, r := range map[string]*report.Report{"run": d.Report(), "check": e.Check("--audit-log=" + log)} {
		for _, o := range r.Objects {
			for _, f := range o.Fields {
				verify(output, o.Name, f.Path, f.User, f.Live)
			}
		}
	}
	d.Stop()
	if named["run"] < 5 || named["check"] < 5 || strings.Contains(d.Output(), "no longer attributed") {
		t.Errorf("too few were named, or a name was taken back: %v", named)
	}
	t.Log("fields that were named:", named)
}

func configMapsOf(t *testing.T, e *harness.Env, user string) corev1client.ConfigMapInterface {
	config := e.Admin.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	client, err := kubernetes.NewForConfig(config)
	must(t, err)
	return client.CoreV1().ConfigMaps(e.Namespace)
}
