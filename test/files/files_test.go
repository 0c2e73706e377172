// Package files tests, from outside, the forms in which driftd takes manifests.
package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

func configMap(name, colour string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  colour: " + colour + "\n"
}

func expectStates(t *testing.T, r *report.Report, want map[string]report.State) {
	t.Helper()
	if d := cmp.Diff(want, harness.States(r)); d != "" {
		t.Fatalf("states (-want +got):\n%s", d)
	}
}

func TestHelmTemplateOnStandardInput(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
	e.Write("chart/values.yaml", "colour: blue\n")
	e.Write("chart/templates/settings.yaml", configMap("settings", "{{ .Values.colour }}"))
	e.Write("chart/templates/hook.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}\n")
	e.Helm("install", "shop", "./chart")

	check := func(rendered string) *harness.Process {
		cmd := e.Command(e.Reader, harness.Binary(t), "check", "-")
		cmd.Stdin = strings.NewReader(rendered)
		return e.Spawn(cmd)
	}
	check(e.Helm("template", "shop", "./chart")).Exits(0).Says("Helm hook")
	check(e.Helm("template", "shop", "./chart", "--set", "colour=red")).Exits(1).Says("stdin:", ".data.colour")
	check("").Exits(2).Says("no Kubernetes objects")
	e.Driftd(e.Reader, "check", "chart").Exits(2).Says("helm template RELEASE chart")
}

func TestKustomize(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Write("repo/base/kustomization.yaml", "resources: [settings.yaml]\nsecretGenerator: [{name: db, literals: [password=one]}]\n")
	e.Write("repo/base/settings.yaml", configMap("settings", "blue"))
	e.Write("repo/dev/kustomization.yaml", "resources: [../base]\nnamePrefix: dev-\n")
	e.Write("repo/prod/kustomization.yaml", "bases: [../base]\nnamePrefix: prod-\ncommonLabels: {env: prod}\n"+
		"patchesStrategicMerge: ['{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {size: large}}']\n")
	e.Kubectl("apply", "-k", "repo/prod")

	if stderr := e.Driftd(e.Reader, "check", "repo/prod").Exits(0).Stderr(); stderr != "" {
		t.Errorf("standard error: %s", stderr)
	}
	e.Driftd(e.Reader, "check", "repo").Exits(2).Says("pick the one", "repo/dev", "repo/prod")

	d := e.Daemon(e.Reader, "repo/prod")
	d.WaitState("ConfigMap/prod-settings", report.InSync)
	e.Write("repo/base/settings.yaml", configMap("settings", "green"))
	if got := d.WaitState("ConfigMap/prod-settings", report.Drifted).Source; got != "../base/settings.yaml:1" {
		t.Errorf("source %q", got)
	}
}

func TestDeclaredTwice(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("a.yaml", configMap("settings", "blue"))
	e.Declare("b.json", `{"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "settings"}, "data": {"colour": "blue"}}`)
	expectStates(t, e.Driftd(e.Reader, "check", "manifests", "--output", "json").Exits(0).Report(),
		map[string]report.State{"ConfigMap/settings": report.InSync})

	e.Undeclare("b.json")
	e.Declare("c.yaml", configMap("settings", "red"))
	e.Driftd(e.Reader, "check", "manifests").Exits(2).Says("a.yaml:1", "c.yaml:1")
	e.Driftd(e.Reader, "check", "manifests", "--exclude", "c.yaml").Exits(0)
}

func TestUnservedVersion(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("settings.yaml", configMap("settings", "blue"))
	e.Declare("old.yaml", "apiVersion: autoscaling/v2beta1\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n")
	r := e.Driftd(e.Reader, "check", "manifests", "--output", "json").Exits(2).Report()
	expectStates(t, r, map[string]report.State{"ConfigMap/settings": report.InSync, "HorizontalPodAutoscaler/web": report.Unknown})
	message := harness.Find(r, "HorizontalPodAutoscaler/web").Message
	if served := strings.ReplaceAll(message, "v2beta1", ""); served == message || !strings.Contains(served, "v1") || !strings.Contains(served, "v2") {
		t.Errorf("want the declared version and the served ones in %q", message)
	}
}

func TestRevision(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Release(harness.ClientSide, configMap("settings", "blue"))
	sync := func(commit, colour string) {
		e.Write("git/.worktrees/"+commit+"/deploy/settings.yaml", configMap("settings", colour))
		next := filepath.Join(e.Dir, "git/next")
		if err := os.Symlink(".worktrees/"+commit, next); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(next, filepath.Join(e.Dir, "git/current")); err != nil {
			t.Fatal(err)
		}
	}
	first, second := strings.Repeat("a1", 20), strings.Repeat("b2", 20)
	sync(first, "blue")
	d := e.Daemon(e.Reader, "git/current/deploy")
	d.WaitMetric(1, "driftd_manifest_revision_info", "revision="+first)

	sync(second, "green")
	d.WaitState("ConfigMap/settings", report.Drifted)
	harness.EventuallyEqual(t, "the report's revision", second, func() string { return d.Report().Revision })
	d.WaitMetric(1, "driftd_manifest_revision_info", "revision="+second)
	d.WaitMetric(1, "driftd_manifest_revision_info")
}
