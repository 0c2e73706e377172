// Package daemon_test holds `check` and `run` to their word, in good times and through faults.
package daemon_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/proxy"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

type states = map[string]report.State

const service = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
`

func configMap(name, data string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {%s}\n", name, data)
}

func configMapIn(namespace, name string) string {
	return configMap(name+", namespace: "+namespace, "colour: blue")
}

func deployment(image string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "` + image + `"}]}
`
}

func paint(e *harness.Env, name, colour string) {
	e.Patch("ConfigMap/"+name, "kubectl-patch", "data: {colour: "+colour+"}")
}

// widgetCRD is in a group of the test's own. Each version is "NAME SERVED SPEC-PROPERTIES"; the first is stored.
func widgetCRD(e *harness.Env, versions ...string) string {
	crd := fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s.example}
spec:
  group: %[1]s.example
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
`, e.Namespace)
	for i, version := range versions {
		parts := strings.SplitN(version, " ", 3)
		crd += fmt.Sprintf("  - {name: %s, served: %s, storage: %t, schema: {openAPIV3Schema: "+
			"{type: object, properties: {spec: {type: object, properties: {%s}}}}}}\n", parts[0], parts[1], i == 0, parts[2])
	}
	return crd
}

func widget(e *harness.Env, spec string) string {
	return fmt.Sprintf("apiVersion: %s.example/v1\nkind: Widget\nmetadata: {name: gear}\nspec: {%s}\n", e.Namespace, spec)
}

// applyWhenServed waits out the moment in which a new kind is not yet served.
func applyWhenServed(t *testing.T, e *harness.Env, document string) {
	t.Helper()
	file := e.Write("custom.yaml", document)
	harness.Eventually(t, func() error {
		if p := e.Spawn(e.Command(e.Admin, "kubectl", "apply", "--server-side", "--force-conflicts", "-f", file)); p.Wait() != 0 {
			return fmt.Errorf("kubectl apply: %s", p.Output())
		}
		return nil
	})
}

// proxied starts a daemon that is quick to notice faults, behind a proxy that can cause them.
func proxied(t *testing.T, e *harness.Env, as harness.Identity, flags ...string) (*proxy.Proxy, *harness.Daemon) {
	t.Helper()
	p := proxy.Start(t, e.Admin.Config())
	return p, e.Daemon(p.Identity(as), append([]string{"manifests", "--watch-renewal=2s", "--watch-grace=2s"}, flags...)...)
}

// only applies a fault to the requests for one resource.
func only(resource string, fault proxy.Hook) proxy.Hook {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, "/"+resource) {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func count(requests []proxy.Request, match func(proxy.Request) bool) (n int) {
	for _, r := range requests {
		if match(r) {
			n++
		}
	}
	return n
}

func listsOf(resource string) func(proxy.Request) bool {
	return func(r proxy.Request) bool { return strings.HasSuffix(r.Path, "/"+resource) && !r.IsWatch() }
}

func watchesOf(resource string) func(proxy.Request) bool {
	return func(r proxy.Request) bool { return strings.HasSuffix(r.Path, "/"+resource) && r.IsWatch() }
}

func reasons(r *report.Report) []string {
	var all []string
	for _, err := range r.Errors {
		all = append(all, err.Reason)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func waitReasons(t *testing.T, d *harness.Daemon, want ...string) {
	t.Helper()
	harness.EventuallyEqual(t, "the reasons of the errors", want, func() []string { return reasons(d.Report()) })
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if d := cmp.Diff(want, got); d != "" {
		t.Fatalf("%s (-want +got):\n%s", what, d)
	}
}
