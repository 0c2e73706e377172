// Package gitops_test tests --gitops from outside. A server-side apply under its manager's name plays each controller.
package gitops_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

var installKinds sync.Once

// newEnv returns an Env whose folder is a checkout of https://git.example/fleet, on a cluster with Flux's and Argo CD's kinds.
func newEnv(t *testing.T) *harness.Env {
	t.Parallel()
	e := harness.New(t)
	installKinds.Do(func() {
		define(t, e, "kustomize.toolkit.fluxcd.io", "v1", "Kustomization")
		define(t, e, "source.toolkit.fluxcd.io", "v1", "GitRepository")
		define(t, e, "helm.toolkit.fluxcd.io", "v2", "HelmRelease")
		define(t, e, "argoproj.io", "v1alpha1", "Application")
		define(t, e, "argoproj.io", "v1alpha1", "ApplicationSet")
	})
	e.Write(".git/HEAD", "ref: refs/heads/main\n")
	e.Write(".git/config", "[remote \"origin\"]\n\turl = https://git.example/fleet\n")
	return e
}

func define(t *testing.T, e *harness.Env, group, version, kind string) {
	plural := strings.Replace(strings.ToLower(kind)+"s", "ys", "ies", 1)
	e.Apply("test", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - {name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
		plural, group, kind, version))
	harness.EventuallyEqual(t, kind+" in discovery", true, func() bool {
		list, err := e.Client.Discovery().ServerResourcesForGroupVersion(group + "/" + version)
		return err == nil && strings.Contains(list.String(), plural)
	})
}

func configMap(name, data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {" + data + "}}"
}

func waitApplication(t *testing.T, d *harness.Daemon, name string, want report.ApplicationState) {
	t.Helper()
	harness.EventuallyEqual(t, name, want, func() report.ApplicationState {
		for _, a := range d.Report().Applications {
			if a.Name == name {
				return a.State
			}
		}
		return ""
	})
}

func waitReportSays(t *testing.T, d *harness.Daemon, text string) {
	t.Helper()
	harness.EventuallyEqual(t, "the report says "+text, true, func() bool { return strings.Contains(d.Page("/api/v1/report"), text) })
}
