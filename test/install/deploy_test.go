package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/harness"
)

// The tests that install deploy/ cluster-wide share the names of its ClusterRoles, so they are not parallel.

// overlay writes a kustomization of deploy/base, as a user would, and returns its folder.
func overlay(t *testing.T, e *harness.Env, rest string, components ...string) string {
	t.Helper()
	copyDeploy(t, e)
	for i, name := range components {
		components[i] = "../deploy/components/" + name
	}
	return filepath.Dir(e.Write("overlay/kustomization.yaml",
		fmt.Sprintf("resources: [../deploy/base]\ncomponents: [%s]\n%s", strings.Join(components, ", "), rest)))
}

func copyDeploy(t *testing.T, e *harness.Env) {
	t.Helper()
	for _, dir := range []string{"deploy", "dashboards"} {
		must(t, os.CopyFS(filepath.Join(e.Dir, dir), os.DirFS(filepath.Join(harness.Root(t), dir))))
	}
}

// admittedPods waits for the pods that the controllers make of driftd's Deployment.
func admittedPods(t *testing.T, e *harness.Env, namespace string, want int) []corev1.Pod {
	t.Helper()
	var pods *corev1.PodList
	harness.EventuallyEqual(t, "driftd's pods in "+namespace, want, func() int {
		var err error
		pods, err = e.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=driftd"})
		must(t, err)
		return len(pods.Items)
	})
	for _, pod := range pods.Items {
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if group := c.SecurityContext.RunAsGroup; group == nil || *group == 0 {
				t.Errorf("the container %s may run in the group root", c.Name)
			}
		}
		// OpenShift's restricted-v2 policy refuses these if it did not assign them. It has no rule for runAsGroup.
		if spec, err := json.Marshal(pod.Spec); err != nil || regexp.MustCompile(`"(runAsUser|fsGroup)"`).Match(spec) {
			t.Errorf("the pod has a fixed user or group (%v): %s", err, spec)
		}
	}
	return pods.Items
}

// requireKnownFlags relies on flags being parsed before --help is heeded.
func requireKnownFlags(e *harness.Env, args []string) {
	e.Driftd(harness.Identity{}, append(args, "--help")...).Exits(0)
}

func installOperatorCRDs(e *harness.Env) {
	for kind, group := range map[string]string{
		"ServiceMonitor": "monitoring.coreos.com", "PrometheusRule": "monitoring.coreos.com", "Certificate": "cert-manager.io", "Issuer": "cert-manager.io",
	} {
		e.Apply("test", definition(group, kind))
		e.Exists(kind + "/any") // waits until it is served
	}
}

func definition(group, kind string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
		group, kind, strings.ToLower(kind)+"s")
}

func TestBaseIsRestrictedAndCannotWrite(t *testing.T) {
	e := harness.New(t)
	base := filepath.Join(harness.Root(t), "deploy", "base")
	e.Kubectl("apply", "--warnings-as-errors", "--kustomize", base)
	admittedPods(t, e, "driftd", 1)
	e.Spawn(e.Command(e.Admin, e.Cluster.Binaries.Kubectl, "run", "careless", "--image=any", "--namespace=driftd")).
		Exits(1).Says(`violates PodSecurity "restricted`)

	id := e.ServiceAccount("driftd", "driftd")
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Verb: "watch", Group: "apps", Resource: "deployments"}, true)
	for _, verb := range []string{"create", "update", "patch", "delete", "deletecollection"} {
		for _, namespace := range []string{"driftd", e.Namespace} {
			e.WaitAllowed(id, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: "apps", Resource: "deployments"}, false)
		}
	}
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Verb: "get", Resource: "pods", Subresource: "exec"}, false)
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Verb: "get", Resource: "nodes", Subresource: "proxy"}, false)

	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Verb: "get", Resource: "secrets"}, false)
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Namespace: "driftd", Verb: "update", Resource: "configmaps", Name: "driftd-state"}, false)

	// driftd can watch its own installation.
	e.Driftd(id, "check", base).Exits(0)

	installOperatorCRDs(e)
	e.Kubectl("apply", "--server-side", "--force-conflicts", "--dry-run=server", "--warnings-as-errors",
		"--kustomize", filepath.Join(harness.Root(t), "deploy", "examples", "production"))
}

func TestEveryComponentInAnotherNamespace(t *testing.T) {
	e := harness.New(t)
	installOperatorCRDs(e)
	entries, err := os.ReadDir(filepath.Join(harness.Root(t), "deploy", "components"))
	must(t, err)
	var all []string
	for _, entry := range entries {
		// These take away the sidecar that git-ssh patches, and have tests of their own.
		if entry.Name() != "configmap" && entry.Name() != "flux" && entry.Name() != "whole-cluster" {
			all = append(all, entry.Name())
		}
	}
	// No driftd runs, so the webhook selects nothing. The second patch is written as users write theirs, with no namespace.
	dir := overlay(t, e, "namespace: "+e.Namespace+`
patches:
  - patch: |-
      {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: driftd},
       webhooks: [{name: observe.driftd.io, objectSelector: {matchLabels: {observed: never}}}]}
  - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: driftd}, spec: {minReadySeconds: 1}}"`, all...)
	e.Write("overlay/token.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: driftd-webhook-token, namespace: "+e.Namespace+"}, stringData: {token: 0123456789abcdef}}")
	e.Write("overlay/kustomization.yaml", strings.Replace(read(t, dir+"/kustomization.yaml"), "base]", "base, token.yaml]", 1))
	rendered := e.Kubectl("kustomize", dir)
	if strings.Contains(rendered, "namespace: driftd\n") {
		t.Errorf("something stayed in the namespace driftd:\n%s", rendered)
	}
	for _, want := range []string{"path: /observe/0123456789abcdef", "driftd-webhook." + e.Namespace + ".svc", "inject-ca-from: " + e.Namespace + "/driftd-webhook"} {
		if !strings.Contains(rendered, want) {
			t.Errorf("the webhook lacks %q", want)
		}
	}
	e.Kubectl("apply", "--warnings-as-errors", "--kustomize", dir)
	defer e.Delete("ValidatingWebhookConfiguration/driftd")
	pod := admittedPods(t, e, e.Namespace, 2)[0]
	requireKnownFlags(e, expand(t, e, pod, pod.Spec.Containers[0]))

	id := e.ServiceAccount(e.Namespace, "driftd")
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Verb: "patch", Resource: "services"}, true)
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"}, false)
	for name, want := range map[string]bool{"driftd-state": true, "driftd-config": false} {
		e.WaitAllowed(id, authorizationv1.ResourceAttributes{Namespace: e.Namespace, Verb: "update", Resource: "configmaps", Name: name}, want)
	}
}

func TestBothDefaultsCoverTheWholeCluster(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	sources := regexp.MustCompile(`(?m)^ +- (--(?:gitops|helm-releases|scan|namespace|all-namespaces)\S*|/\S+)$`)
	sourcesOf := func(rendered string) string {
		var words []string
		for _, match := range sources.FindAllStringSubmatch(rendered, -1) {
			words = append(words, match[1])
		}
		return strings.Join(words, " ")
	}
	if got := sourcesOf(e.Kubectl("kustomize", filepath.Join(harness.Root(t), "deploy"))); got != "" {
		t.Errorf("the kustomize tree gives %s", got)
	}
	for values, want := range map[string]string{
		"":                                           "",
		"scan: {enabled: true}":                      "",
		"extraArgs: [--strict]":                      "",
		"scan: {enabled: false}":                     "--gitops --helm-releases",
		"helmReleases: {only: [a/b]}":                "--helm-releases=a/b",
		"extraArgs: [--scan=a]":                      "--helm-releases --scan=a",
		"git: {repositories: [{url: a}]}":            "/manifests/current/. --namespace=default --helm-releases",
		"git: {repositories: [{url: a, paths: []}]}": "--namespace=default --all-namespaces",
	} {
		if got := sourcesOf(e.Helm("template", chart(t), "--values", e.Write("values.yaml", values))); got != want {
			t.Errorf("the chart with %q gives %q, want %q", values, got, want)
		}
	}
}

func TestWebhookUnderAnotherName(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	dir := overlay(t, e, "namePrefix: my-\ntransformers: [../deploy/webhook-names]", "webhook")
	e.Write("overlay/token.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: driftd-webhook-token, namespace: driftd}, stringData: {token: 0123456789abcdef}}")
	e.Write("overlay/kustomization.yaml", strings.Replace(read(t, dir+"/kustomization.yaml"), "base]", "base, token.yaml]", 1))
	for line := range strings.Lines(e.Kubectl("kustomize", dir)) {
		// cert-manager makes the Secret under the name that the Certificate gives, and nothing checks a common name.
		isOldName := regexp.MustCompile(`( |driftd/)driftd-(webhook|peers)`).MatchString(line)
		if isOldName && !strings.Contains(line, "driftd-webhook-cert") && !strings.Contains(line, "commonName") {
			t.Errorf("an old name is left: %s", line)
		}
	}
}

func TestOwnNamespaceExampleNeedsNoClusterAdmin(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	copyDeploy(t, e)
	const example = "deploy/examples/own-namespace"
	e.Write(example+"/kustomization.yaml", strings.ReplaceAll(read(t, filepath.Join(e.Dir, example, "kustomization.yaml")), "shop", e.Namespace))
	e.Patch("Namespace/"+e.Namespace, "test", `metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}`)
	team := e.Identity()
	e.Kubectl("create", "rolebinding", "team", "--clusterrole=admin", "--user="+team.User)
	e.WaitAllowed(team, authorizationv1.ResourceAttributes{Namespace: e.Namespace, Verb: "create", Group: rbacv1.GroupName, Resource: "rolebindings"}, true)

	e.Spawn(e.Command(team, e.Cluster.Binaries.Kubectl, "apply", "--kustomize", example)).Exits(0)
	admittedPods(t, e, e.Namespace, 1)

	id := e.ServiceAccount(e.Namespace, "driftd")
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Namespace: e.Namespace, Verb: "list", Resource: "services"}, true)
	e.WaitAllowed(id, authorizationv1.ResourceAttributes{Namespace: e.Namespace, Verb: "list", Resource: "secrets"}, false)
	e.Deploy("web.yaml", service, deployment)
	e.Patch("Service/web", "rancher", wrongPort)
	e.Driftd(id, "check", "manifests").Exits(1).Says("rancher")
}
