package rules

import (
	"strings"
	"testing"
	"unique"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

func TestRemovedTracking(t *testing.T) {
	const flux = "metadata: {labels: {" + knowntools.FluxName + ": apps, " + knowntools.FluxNamespace + ": shop}}"
	for _, c := range []struct {
		name, declared, live string
		change               func(*Subject)
		removed              int
		reason               string
	}{
		{name: "present", declared: "{}", live: flux},
		{name: "removed", declared: "{}", live: "{}", removed: 2},
		{name: "declared, and so a finding", declared: flux, live: "{}"},
		{name: "another application's", declared: "{}", live: strings.Replace(flux, "apps", "other", 1)},
		{name: "only created by its deployer", declared: "{}", live: "{}", change: func(s *Subject) { s.Result.NoWrite = "a hook" }},
		{name: "ignored whole", declared: `metadata: {annotations: {driftd.io/ignore: "true"}}`, live: "{}"},
		{name: "one ignored", declared: "metadata: {annotations: {driftd.io/ignore-paths: .metadata.labels." + knowntools.FluxName + "}}", live: "{}", removed: 1},
		{name: "moved to another tool", declared: "{}", live: "{}", change: func(s *Subject) {
			s.Input.Live.Managers = []object.Manager{{Name: "kubectl", Operation: "Apply", Fields: unique.Make("{}")}}
		}},
		{name: "from a checkout", declared: "{}", live: "{}", change: func(s *Subject) { s.Policy.Deployed = false }},
		{name: "while the deployer is held", declared: "{}", live: "{}", change: func(s *Subject) { s.Policy.ReadOnly = "held" }, removed: 2, reason: "held"},
		{name: "suspended", declared: "{}", live: "metadata: {labels: {kustomize.toolkit.fluxcd.io/reconcile: disabled}}", removed: 2, reason: "suspended"},
	} {
		s := subject(t, "ConfigMap", c.declared, c.live)
		s.Object.Application, s.Policy.Deployed = "flux:shop/apps", true
		if c.change != nil {
			c.change(&s)
		}
		removed, reason := s.RemovedTracking()
		if len(removed) != c.removed || (reason == "") != (c.reason == "") || !strings.Contains(reason, c.reason) {
			t.Errorf("%s: got %v and %q", c.name, removed, reason)
		}
	}
}
