package install

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// example returns the first block of code in a language after a heading of a page in docs/.
func example(t *testing.T, page, heading, language string) string {
	t.Helper()
	pattern := regexp.MustCompile("(?s)## " + regexp.QuoteMeta(heading) + "\n.*?```" + language + "\n(.*?)```")
	match := pattern.FindStringSubmatch(read(t, filepath.Join(harness.Root(t), "docs", page)))
	if match == nil {
		t.Fatalf("%s has no %s under %q", page, language, heading)
	}
	return match[1]
}

// follow runs a recipe as a pipeline would.
func follow(t *testing.T, e *harness.Env, heading string) *harness.Process {
	t.Helper()
	const prelude = `driftd() { "$DRIFTD" "$@"; }` + "\n"
	cmd := e.Command(e.Admin, "sh", "-ec", prelude+example(t, "guides/recipes.md", heading, "sh"))
	cmd.Env = append(cmd.Env, "DRIFTD="+harness.Binary(t), "NAMESPACE="+e.Namespace, "LAST_DEPLOYED_COMMIT=HEAD~")
	return e.Spawn(cmd)
}

func TestPipelineRecipes(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	git := func(args ...string) {
		args = append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)
		e.Spawn(e.Command(harness.Identity{}, harness.Program(t, "git"), args...)).Exits(0)
	}
	git("init")
	e.Deploy("web.yaml", deployment)
	git("add", "manifests")
	git("commit", "--message=Deployed")
	e.Declare("web.yaml", strings.Replace(deployment, "web:1", "web:2", 1))
	git("commit", "--all", "--message=About to be deployed")

	const gate, confirm = "Stop a pipeline from deploying over a hand edit", "Confirm a deploy"
	follow(t, e, gate).Exits(0)
	e.Kubectl("set", "env", "deployment/web", "DEBUG=1")
	follow(t, e, gate).Exits(0).Says("survive")
	e.Kubectl("set", "image", "deployment/web", "web=web:hotfix")
	follow(t, e, gate).Exits(1).Says("kubectl-set", "wipe out")
	follow(t, e, confirm).Exits(1).Says("DEBUG")
	e.Kubectl("set", "env", "deployment/web", "DEBUG-")
	follow(t, e, confirm).Exits(0)
}

func TestHelmRecipes(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	const chart = `{{ $password := randAlphaNum 20 }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {user: shop, password: "{{ $password }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {checksum/secret: "{{ sha256sum $password }}"}
    spec:
      containers: [{name: web, image: "web:1"}]`
	e.Release(harness.Helm, chart)
	follow(t, e, "Watch a rendered chart").Exits(0)
	e.Driftd(e.Reader, "check", "manifests").Exits(1).Says(".data.password", "checksum/secret")

	d := e.Daemon(e.Reader, "manifests", "--config", e.Write("driftd.yaml", example(t, "guides/recipes.md", "Ignore a chart's random values", "yaml")))
	waitAllInSync(t, d, 2)
	e.Release(harness.Helm, chart, service)
	follow(t, e, "Watch a rendered chart").Exits(0)
	waitAllInSync(t, d, 3)

	e.Patch("Secret/shop", "kubectl-edit", `stringData: {user: root}`)
	if diff := cmp.Diff([]string{"modified .data.user kubectl-edit"}, harness.Fields(d.WaitState("Secret/shop", report.Drifted))); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func TestOverlayExample(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("overlay/config.yaml", "ignore: [{kind: Job}]")
	rendered := e.Kubectl("kustomize", overlay(t, e, example(t, "guides/install.md", "With kustomize", "yaml")))
	for _, want := range []string{"ignore: [{kind: Job}]", "- --metric-labels=team"} {
		if !strings.Contains(rendered, want) {
			t.Errorf("the overlay lacks %q:\n%s", want, rendered)
		}
	}
}
