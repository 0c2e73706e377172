package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/report"
)

func TestTheScanLeadsWithWhatMatters(t *testing.T) {
	made := func(apiVersion, kind, name string, age time.Duration) *report.Object {
		return &report.Object{APIVersion: apiVersion, Kind: kind, Name: name, State: report.Undeclared, Manager: "kubectl-create", User: "ada", Since: noon.Add(-age)}
	}
	got := render(t, &report.Report{
		Objects: []*report.Object{
			made("v1", "ConfigMap", "newest", time.Second),
			made("apps/v1", "Deployment", "older", time.Hour),
			made("v1", "Pod", "newer", time.Minute),
			made("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "hook", time.Hour),
			made("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "oldest", 9*time.Hour),
		},
		Cluster:  "prod",
		Coverage: &report.Coverage{ByHand: 5, Other: 2, Unlisted: []string{"Secret"}},
	}, Options{})
	var names []string
	for _, match := range regexp.MustCompile(`(\w+)  undeclared`).FindAllStringSubmatch(got, -1) {
		names = append(names, match[1])
	}
	if !slices.Equal(names, []string{"oldest", "hook", "newer", "older", "newest"}) ||
		!strings.Contains(got, "made by ada with kubectl-create; last written 2026-01-05 11:59:00 UTC (60s ago)") ||
		!strings.HasSuffix(got, "scanned 7 objects in prod: 0 compared field by field, 7 by ownership alone "+
			"(0 deployed by a tool, 5 made by hand, 2 other); could not list Secret\n") {
		t.Errorf("got\n%s", got)
	}
}
