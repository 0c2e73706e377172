package install

import (
	"strings"

	"github.com/driftd/driftd/test/harness"
)

// requireDocumentedLeftovers uninstalls the release. Each object that stays must be one that the install guide deletes.
func (r *release) requireDocumentedLeftovers() {
	r.t.Helper()
	r.e.Helm("uninstall", r.name, "--namespace", r.namespace)
	commands := example(r.t, "guides/install.md", "Uninstalling", "sh")
	_, cleanup, _ := strings.Cut(commands, "\n")
	// Other tests have pauses of their own.
	cleanup = strings.NewReplacer("-n driftd", "-n "+r.namespace, "--all-namespaces", "-n "+r.namespace).Replace(cleanup)
	for command := range strings.Lines(cleanup) {
		r.e.Kubectl(strings.Fields(command)[1:]...)
	}

	const namespaced = "configmaps,secrets,leases,services,deployments,roles,rolebindings,poddisruptionbudgets"
	harness.EventuallyEqual(r.t, "what stays in the namespace", "configmap/kube-root-ca.crt", func() string {
		return strings.TrimSpace(r.e.Kubectl("get", namespaced, "--namespace", r.namespace, "--output=name"))
	})
	left := r.e.Kubectl("get", "clusterroles,clusterrolebindings,validatingwebhookconfigurations", "--output=name")
	if strings.Contains(left, "."+r.namespace) {
		r.t.Errorf("objects of the release stay among\n%s", left)
	}
}
