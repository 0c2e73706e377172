package webhooks

import (
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		group, resource, kind string
		want                  bool
	}{
		{"", "pods", "Pod", true},
		{"", "pods", "ConfigMap", false},
		{"", "*", "Deployment.apps", false},
		{"apps", "deployments/scale", "Deployment.apps", false},
		{"*", "*/*", "Deployment.apps", true},
		{"example.com", "octopodes", "Octopus.example.com", true},
	} {
		rule := admissionv1.RuleWithOperations{Rule: admissionv1.Rule{APIGroups: []string{c.group}, Resources: []string{c.resource}}}
		if got := covers(rule, schema.ParseGroupKind(c.kind)); got != c.want {
			t.Errorf("a rule for %s in %q covers %s: %t", c.resource, c.group, c.kind, got)
		}
	}
}
