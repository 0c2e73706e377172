package living

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/helmrecord"
)

const undoIt, keepIt, liveWithIt = "undo it", "keep it", "live with it"

// deployers ship ConfigMaps in each way, and return the arguments that find them.
var deployers = map[string]func(e *harness.Env, documents []string) []string{
	"files": func(e *harness.Env, documents []string) []string {
		e.Write("my files/app.yaml", strings.Join(documents, "---\n"))
		e.Kubectl("apply", "--filename=my files")
		return []string{"-f", "my files", "--scan=" + e.Namespace}
	},
	"a release": func(e *harness.Env, documents []string) []string {
		e.Release(harness.Helm, documents...)
		return []string{"-n", e.Namespace}
	},
	"another tool": func(e *harness.Env, documents []string) []string {
		for _, document := range documents {
			e.Apply("Terraform", document)
		}
		return []string{"-n", e.Namespace}
	},
}

var handEdits = map[string]func(e *harness.Env, name string){
	"changed": func(e *harness.Env, name string) { paint(e, name, "red") },
	"added":   func(e *harness.Env, name string) { e.Patch("ConfigMap/"+name, "kubectl-edit", "data: {more: x}") },
	"removed": func(e *harness.Env, name string) { e.Patch("ConfigMap/"+name, "kubectl-edit", "data: {shape: null}") },
	"deleted": func(e *harness.Env, name string) { e.Delete("ConfigMap/" + name) },
	"made":    func(e *harness.Env, name string) { e.Create("kubectl-create", configMap(name)) },
}

// Each command is pasted with no KUBECONFIG, while the current context is another cluster's and a release is damaged.
func TestEveryPrintedCommandWorks(t *testing.T) {
	t.Parallel()
	all, accept := []string{undoIt, keepIt, liveWithIt}, []string{liveWithIt}
	undo := []string{undoIt, liveWithIt}
	for deployer, offers := range map[string]map[string][]string{
		"files":        {"changed": all, "added": all, "removed": all, "deleted": undo, "made": {keepIt, liveWithIt}},
		"a release":    {"changed": undo, "added": undo, "removed": undo, "deleted": undo, "made": accept},
		"another tool": {"changed": accept},
	} {
		for _, output := range []string{"text", "markdown", "page"} {
			t.Run(deployer+" "+output, func(t *testing.T) {
				t.Parallel()
				pasteEach(t, deployer, output, offers)
			})
		}
	}
}

func pasteEach(t *testing.T, deployer, output string, offers map[string][]string) {
	e := harness.New(t)
	nameOf := func(edit, verb string) string { return edit + "-" + strings.Fields(verb)[0] }
	var documents []string
	for edit, verbs := range offers {
		for _, verb := range verbs {
			if edit != "made" {
				documents = append(documents, configMap(nameOf(edit, verb)))
			}
		}
	}
	args := append(deployers[deployer](e, documents), "--context=here", "--kubeconfig",
		writeContexts(t, e, "elsewhere", map[string]harness.Identity{"here": e.Admin, "elsewhere": e.Admin.Via("https://"+e.Address(), nil)}))
	damaged := helmrecord.Release{Name: "damaged", Namespace: e.Namespace, Version: 1, Info: helmrecord.Info{Status: "deployed"}}.Secret()
	damaged.Data["release"] = []byte("no record")
	e.Create("helm", toJSON(t, damaged))
	check := func(name string, flags ...string) *harness.Process {
		return e.Driftd(harness.Identity{}, slices.Concat([]string{"check", "cm/" + name}, args, flags)...)
	}

	var d *harness.Daemon
	if output == "page" {
		d = e.Daemon(harness.Identity{}, args...)
	}
	for edit, verbs := range offers {
		for _, verb := range verbs {
			name := nameOf(edit, verb)
			handEdits[edit](e, name)
			var commands map[string]string
			if d == nil {
				commands = printedCommands(check(name, "--output", output).Exits(1).Stdout())
			} else {
				commands = pageCommands(t, e, d, name)
			}
			for _, offered := range []string{undoIt, keepIt, liveWithIt} {
				if (commands[offered] != "") != slices.Contains(verbs, offered) {
					t.Fatalf("for %s, want %q, and got %q", name, verbs, commands)
				}
			}
			paste := e.Command(harness.Identity{}, "sh", "-c", `"$0" `+commands[verb], harness.Binary(t))
			if d != nil {
				paste.Dir = t.TempDir()
			}
			e.Spawn(paste).Exits(0)
			if o := harness.Find(check(name, "-o=json").Report(), "ConfigMap/"+name); o == nil || o.State != report.InSync {
				t.Errorf("after driftd %s, the verdict is %+v", commands[verb], o)
			}
		}
	}
}

func printedCommands(output string) map[string]string {
	commands := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^  (\w[\w ]+ it) +driftd (.*)$`).FindAllStringSubmatch(output, -1) {
		commands[match[1]] = match[2]
	}
	return commands
}

func pageCommands(t *testing.T, e *harness.Env, d *harness.Daemon, name string) map[string]string {
	harness.Eventually(t, func() error {
		if o := harness.Find(d.Report(), "ConfigMap/"+name); o == nil || o.State == report.InSync {
			return fmt.Errorf("the verdict is %+v", o)
		}
		return nil
	})
	page := d.Page("/?object=" + url.QueryEscape("ConfigMap/"+e.Namespace+"/"+name))
	commands := map[string]string{}
	for _, match := range regexp.MustCompile(`<p>([\w ]+ it)</p><div class="copyable"><pre>driftd (.*?)</pre>`).FindAllStringSubmatch(page, -1) {
		commands[match[1]] = html.UnescapeString(match[2])
	}
	return commands
}
