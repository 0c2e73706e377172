package living

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func TestFormatsAndFailOn(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("manifests/web.yaml", web)
	e.Declare("app.yaml", configMap("a"), secret)
	e.Kubectl("apply", "--filename=manifests")
	e.Declare("app.yaml", strings.Replace(configMap("a"), "blue", "green", 1), secret, configMap("new"))
	driftd(e, "check").Exits(1)
	driftd(e, "check", "--fail-on=edit").Exits(0)
	driftd(e, "check", "--fail-on=edit,missing").Exits(1)
	driftd(e, "check", "--fail-on=").Exits(2).Says("--fail-on is empty")

	e.Kubectl("set", "image", "deployment/web", "web=web:2")
	e.Patch("Secret/db", "kubectl-edit", "stringData: {password: second-word}")
	for _, format := range []string{"markdown", "junit", "sarif"} {
		p := e.Driftd(e.Reader, "check", e.Manifests, "--fail-on=edit", "--output", format).Exits(1).Says("manifests/web.yaml", "web:2")
		expectNoSecret(t, format, p.Output())
		if withoutCommands := regexp.MustCompile(` it +driftd .*`).ReplaceAllString(p.Stdout(), ""); strings.Contains(withoutCommands, e.Dir) {
			t.Errorf("%s has an absolute path:\n%s", format, p.Stdout())
		}
	}
}

func TestKubectlFlags(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("a"))
	e.Driftd(e.Admin, "check", "-R", "-f", "manifests", "--as=nobody").Exits(2).Says("forbidden")
	e.Driftd(e.Admin, "check", "manifests", "--as=nobody", "--as-group=system:masters", "--request-timeout=1m").Exits(0)
	e.Driftd(e.Admin, "check", "manifests", "--user=nobody").Exits(2).Says("nobody")
	e.Driftd(e.Admin, "check", "manifests", "--cluster=nowhere").Exits(2).Says("nowhere")
	e.Driftd(e.Admin, "check", "-k", "manifests").Exits(2).Says("no kustomization.yaml")

	paint(e, "a", "red")
	token := strings.TrimSpace(e.Kubectl("config", "view", "--raw", "--output=jsonpath={.users[0].user.token}", "--kubeconfig", e.Kubeconfig(e.Reader)))
	server := e.Kubectl("config", "view", "--output=jsonpath={.clusters[0].cluster.server}")
	p := e.Driftd(harness.Identity{}, "check", "manifests", "-n", e.Namespace, "--server", server, "--token", token, "--insecure-skip-tls-verify").Exits(1)
	if strings.Contains(p.Output(), token) {
		t.Errorf("the output has the token:\n%s", p.Output())
	}

	plugin := filepath.Join(e.Dir, "kubectl-drift")
	if err := os.Symlink(harness.Binary(t), plugin); err != nil {
		t.Fatal(err)
	}
	e.Spawn(e.Command(e.Reader, plugin, "check", "--help")).Exits(0).Says("kubectl drift check [PATH...]", "kubectl drift check ./manifests")
	e.Spawn(e.Command(e.Reader, plugin, "check", "manifests")).Exits(1).Says("kubectl drift adopt manifests")
}

func TestTimeouts(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("app.yaml", configMap("a"))
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	check := func(flags ...string) *harness.Process {
		return e.Driftd(harness.Identity{}, append([]string{"check", "manifests", "--server", silent.URL}, flags...)...)
	}
	expect(t, "the reason", "Timeout", check("--timeout=200ms", "-o=json").Exits(2).Report().Errors[0].Reason)
	check("--request-timeout=100ms", "--only=cm/a").Exits(2).Says("--request-timeout 100ms")
}

// These recipes are workflows, so their one line that runs driftd is run here.
func TestPipelineRecipes(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("a"))
	e.Write("deployed/manifests/app.yaml", configMap("a"))
	paint(e, "a", "red")
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "guides", "recipes.md"))
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile(`(?m)^ +(?:- run: |- helm .* \| )driftd (.*--output (\w+).*)$`).FindAllStringSubmatch(string(page), -1)
	expect(t, "commands in the recipes", 3, len(commands))
	for _, command := range commands {
		line := strings.Replace(command[1], "- --application helm:shop/web", "- --deployed manifests <manifests/app.yaml", 1)
		cmd := e.Command(e.Reader, "sh", "-c", `"$0" `+line, harness.Binary(t))
		cmd.Env = append(cmd.Env, "GITHUB_STEP_SUMMARY=drift.md")
		e.Spawn(cmd).Exits(1)
		file := map[string]string{"markdown": "drift.md", "junit": "plan.xml", "sarif": "drift.sarif"}[command[2]]
		if text := read(t, e, file); !strings.Contains(text, ".data.colour") {
			t.Errorf("%s lacks the edit:\n%s", file, text)
		}
	}
}
