package repair_test

import (
	"crypto/sha1"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/test/harness"
)

var installKinds sync.Once

// checkout makes the Env's folder a checkout of a repository, whose folder apps a Kustomization or an Application deploys.
func checkout(t *testing.T, e *harness.Env) {
	installKinds.Do(func() {
		defineKind(t, e, "kustomize.toolkit.fluxcd.io", "v1", "Kustomization")
		defineKind(t, e, "argoproj.io", "v1alpha1", "Application")
	})
	e.Write(".git/HEAD", "ref: refs/heads/main\n")
	e.Write(".git/config", "[remote \"origin\"]\n\turl = https://git.example/fleet\n")
}

func defineKind(t *testing.T, e *harness.Env, group, version, kind string) {
	plural := strings.ToLower(kind) + "s"
	e.Apply("test", fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s},
  spec: {group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]s}, versions: [{name: %[4]s, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		plural, group, kind, version))
	harness.EventuallyEqual(t, kind+" in discovery", true, func() bool {
		list, err := e.Client.Discovery().ServerResourcesForGroupVersion(group + "/" + version)
		return err == nil && strings.Contains(list.String(), plural)
	})
}

// commit puts documents in the folder apps, and returns the checkout's new commit.
func commit(e *harness.Env, documents ...string) string {
	content := strings.Join(documents, "\n---\n")
	id := fmt.Sprintf("%x", sha1.Sum([]byte(content)))
	e.Write("apps/app.yaml", "# The application.\n"+content)
	e.Write(".git/refs/heads/main", id+"\n")
	return id
}

// gitOpsTool plays a controller that deploys the folder apps.
type gitOpsTool struct {
	manager, ref string
	// document declares the application, and status is what it says once a commit is deployed.
	document, status string
}

var (
	flux = gitOpsTool{"kustomize-controller", "Kustomization/apps",
		`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
  spec: {path: ./apps, targetNamespace: %s, sourceRef: {kind: GitRepository, name: flux-system}}}`,
		`status: {lastAppliedRevision: "main@sha1:%s", conditions: [{type: Ready, status: "True"}]}`}
	argoCD = gitOpsTool{"argocd-controller", "Application/apps",
		`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: apps}, spec: {project: default,
  source: {repoURL: "https://git.example/fleet", targetRevision: main, path: apps}, destination: {name: in-cluster, namespace: %s}}}`,
		`status: {sync: {status: Synced, revision: "%[1]s"}, history: [{id: 0, revision: "%[1]s"}]}`}
)

func (tool gitOpsTool) install(t *testing.T, e *harness.Env) {
	checkout(t, e)
	document := fmt.Sprintf(tool.document, e.Namespace)
	e.Declare("apps.yaml", document)
	e.Apply(tool.manager, document)
}

func (tool gitOpsTool) deployed(e *harness.Env, commit string) {
	e.Patch(tool.ref, tool.manager, fmt.Sprintf(tool.status, commit), "status")
}

// release commits documents and deploys them, never by force.
func (tool gitOpsTool) release(e *harness.Env, documents ...string) {
	id := commit(e, documents...)
	built := "apps"
	if tool == flux {
		built = e.Write("labelled.yaml", withFluxLabels(e, built))
	}
	e.Kubectl("apply", "--server-side", "--field-manager", tool.manager, "--filename", built)
	tool.deployed(e, id)
}

// withFluxLabels returns the manifests at a path as Flux applies them.
func withFluxLabels(e *harness.Env, path string) string {
	return e.Kubectl("label", "--local", "--filename", path, "--output=json",
		knowntools.FluxName+"=apps", knowntools.FluxNamespace+"="+e.Namespace)
}

func helmRelease(e *harness.Env, serverSide bool, documents ...string) {
	e.Write("chart/templates/release.yaml", strings.Join(documents, "\n---\n"))
	e.Write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	e.Helm("upgrade", "--install", "shop", "chart", fmt.Sprint("--server-side=", serverSide))
}

func helmSource(e *harness.Env) string { return "--helm-releases=" + e.Namespace + "/*" }
