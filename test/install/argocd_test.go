package install

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func TestBothInstallsAskArgoCD(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	const values = "gitops.argocd.server=https://argocd-server.argocd.svc,gitops.argocd.caInSecret=true,networkPolicy.enabled=true"
	for install, rendered := range map[string]string{
		"kustomize": e.Kubectl("kustomize", overlay(t, e, "", "whole-cluster", "argocd", "network-policy")),
		"chart":     e.Helm("template", chart(t), "--set", values),
	} {
		for _, want := range []string{
			"- --argocd-server=https://argocd-server.argocd.svc", "- --argocd-token-file=/etc/driftd-argocd/token",
			"- --argocd-ca-file=/etc/driftd-argocd/ca.crt", "mountPath: /etc/driftd-argocd", "secretName: driftd-argocd",
			"app.kubernetes.io/name: argocd-server",
		} {
			if !strings.Contains(strings.ReplaceAll(rendered, `"`, ""), want) {
				t.Errorf("the %s lacks %q", install, want)
			}
		}
	}

	spoke := e.Helm("template", chart(t), "--set", "networkPolicy.enabled=true",
		"--set", "gitops.argocd.server=https://hub.example:8443/argo,gitops.argocd.destinations={prod}")
	if !strings.Contains(spoke, "- --argocd-destination=prod") || !strings.Contains(spoke, "port: 8443") || strings.Contains(spoke, "ca-file") {
		t.Errorf("a spoke's chart:\n%s", spoke)
	}
}
