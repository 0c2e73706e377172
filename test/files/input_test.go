package files

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func TestEveryFilePassesTheLimits(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("a.yaml", configMap("a", "blue"))
	e.Write("dense", "["+strings.Repeat("a,", 2_000_000)+"]")
	for _, flag := range []string{"--kubeconfig", "--config", "--baseline"} {
		e.Driftd(e.Reader, "check", "manifests", flag+"=dense").Exits(2).Says("too many keys")
	}
	if err := os.Truncate(e.Write("large", ""), 100<<20); err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{"--kubeconfig", "--certificate-authority", "--client-key"} {
		e.Driftd(e.Reader, "check", "manifests", flag+"=large").Exits(2).Says("larger than")
	}
	e.Driftd(harness.Identity{}, "render", "manifests", "--kubeconfig="+os.DevNull).Exits(0)
}

func TestAFileThatBecomesAPipe(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("a.yaml", configMap("a", "blue"))
	config := e.Write("config.yaml", "ignore: []")
	d := e.Daemon(e.Reader, "manifests", "--config="+config)
	if err := syscall.Mkfifo(config+".new", 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(config+".new", config); err != nil {
		t.Fatal(err)
	}
	d.Says("not a regular file")
	e.Write("config.yaml", "ignore: []")
	d.Says("msg=reloaded").Stop()
}

func TestNoOutputHasRawControls(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	const controls = `\u009b\u202e`
	e.Declare("a.yaml", `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a`+controls+`"}}`)
	outputs := map[string]string{"render": e.Driftd(e.Reader, "render", "manifests").Exits(0).Stdout()}
	for _, format := range []string{"text", "json", "markdown", "junit", "sarif"} {
		outputs[format] = e.Driftd(e.Admin, "check", "manifests", "--output="+format).Exits(1).Stdout()
	}
	outputs["the log"] = e.Daemon(e.Admin, "manifests", "--log-format=json").Says("missing").Output()
	for name, output := range outputs {
		if strings.ContainsAny(output, "\u009b\u202e") || !strings.Contains(output, "u202e") {
			t.Errorf("%s: %q", name, output)
		}
	}
}

func TestALineBreakInANameStartsNoLine(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("a\nb.yaml", "[")
	for _, command := range []string{"check", "render", "rbac", "apply"} {
		e.Driftd(e.Reader, command, "manifests").Exits(2).Says(`a\nb.yaml`)
	}
}

func TestApplyAndRunOutliveTheirReader(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Declare("a.yaml", configMap("a", "blue"), "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None}}")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_ = reader.Close()
	defer func() { _ = writer.Close() }()
	cmd := e.Command(e.Admin, harness.Binary(t), "apply", "manifests")
	cmd.Stdout = writer
	e.Spawn(cmd).Exits(2).Says("broken pipe")
	expectStates(t, e.Check(), map[string]report.State{"ConfigMap/a": report.InSync, "Service/a": report.InSync})

	cmd = e.Command(e.Reader, harness.Binary(t), "run", "manifests")
	cmd.Stderr = writer
	d := e.SpawnDaemon(cmd)
	d.WaitReady()
	d.Stop()
}
