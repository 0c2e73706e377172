package verdicts

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/test/cases"
	"github.com/driftd/driftd/test/harness"
)

func TestIgnoreRules(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", deployment("app:1"))
	e.Kubectl("set", "env", "deployment/web", "DEBUG=1")
	e.Patch("Deployment/web", "portal", `{metadata: {labels: {frozen: "yes"}}}`)
	const variable = `.spec.template.spec.containers[name="app"].env[name="DEBUG"]`
	requireLines(t, "with no rules", cases.Findings(e.Check()), "Deployment/web added "+variable+" kubectl-set")

	e.Write("driftd.yaml", `managers:
  person: [portal]
ignore:
  - kind: Deployment
    reason: debugging is allowed here
    paths:
      - `+variable+`
  - kind: Service
`)
	requireLines(t, "with a configuration", cases.Findings(e.Check("--config=driftd.yaml")), "Deployment/web added .metadata.labels.frozen portal")
	e.Driftd(e.Reader, "check", "manifests", "--config=driftd.yaml", "--verbose").Exits(1).
		Says("debugging is allowed here", "driftd.yaml:4", "driftd.yaml:8")

	e.Declare("web.yaml", strings.Replace(deployment("app:1"), "{name: web}",
		`{name: web, annotations: {driftd.io/ignore-paths: ".spec.template.spec.containers[*].env\n.spec.paused"}}`, 1))
	e.Driftd(e.Reader, "check", "manifests", "--verbose").Exits(0).
		Says("driftd.io/ignore-paths: .spec.template.spec.containers[*].env", "driftd.io/ignore-paths: .spec.paused")

	e.Write("driftd.yaml", "ignore:\n  - kind: Deployment\n    path: .spec\n")
	e.Driftd(e.Reader, "check", "manifests", "--config=driftd.yaml").Exits(2).Says(`driftd.yaml:3: unknown key "path"`)
}

func TestUnknownField(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("web.yaml", deployment("app:1"))
	e.Declare("web.yaml", strings.TrimSpace(deployment("app:1"))+"\n  replcas: 3\n")

	r := e.Driftd(e.Reader, "check", "manifests", "--output=json").Exits(2).Report()
	requireLines(t, "fields", harness.Fields(harness.Find(r, "Deployment/web")))
	if len(r.Errors) != 1 || r.Errors[0].Reason != "UnknownField" || r.Errors[0].Source != "web.yaml:10" ||
		!strings.Contains(r.Errors[0].Message, `.spec.replcas; did you mean "replicas"?`) {
		t.Errorf("errors are %+v", r.Errors)
	}
}
