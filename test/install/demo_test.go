package install

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/process"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	out, temp := t.TempDir(), t.TempDir()
	// Any program that used this kubeconfig would fail.
	const notYAML = "[the user's own"
	kubeconfig := filepath.Join(out, "kubeconfig")
	must(t, os.WriteFile(kubeconfig, []byte(notYAML), 0o600))
	demo := func(args ...string) *exec.Cmd {
		cmd := makeCommand(t, out, append([]string{"demo"}, args...)...)
		cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig, "TMPDIR="+temp)
		return cmd
	}
	requireNoTrace := func() {
		t.Helper()
		if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v %v", left, err)
		}
		if read(t, kubeconfig) != notYAML {
			t.Error("the user's kubeconfig was changed")
		}
	}

	output := run(t, demo("KEEP="))
	for _, want := range []string{
		"5 objects: 5 in sync",
		`.spec.ports[port=80,protocol="TCP"].targetPort  modified by rancher`,
		`.env[name="LOG_LEVEL"]  added by kubectl-set`,
		".data.DATABASE_PASSWORD  modified by kubectl-patch",
		"NetworkPolicy shop/web-only  missing",
		"Deployment shop/cache of helm:shop/cache is in sync",
		"modified by on-call@example.com with kubectl-set",
		"RoleBinding shop/shortcut  undeclared",
		"compared field by field",
		"$ driftd undo shop deploy/web",
		"Deployment shop/web  put back after",
		`driftd_field_drift{application="",change="modified",group="",kind="Service",manager="rancher"`,
	} {
		if !strings.Contains(output, want) {
			t.Errorf("the demo does not say %s:\n%s", want, output)
		}
	}
	requireNoTrace()

	terminal, err := process.NewGroup("terminal")
	must(t, err)
	t.Cleanup(func() { must(t, terminal.Close()) })
	screen, err := os.Create(filepath.Join(out, "screen"))
	must(t, err)
	cmd := demo("KEEP=1")
	cmd.Stdout, cmd.Stderr = screen, screen
	kept, err := terminal.Start(cmd)
	must(t, err)
	must(t, screen.Close())

	var page []string
	harness.Eventually(t, func() error {
		output = read(t, screen.Name())
		if page = regexp.MustCompile(`Status page +(http://(\S+)/)`).FindStringSubmatch(output); page == nil {
			return fmt.Errorf("no address in:\n%s", output)
		}
		return nil
	})
	response, err := http.Get(page[1])
	must(t, err)
	must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Errorf("GET %s: %s", page[1], response.Status)
	}

	must(t, terminal.Interrupt())
	harness.EventuallyEqual(t, "make has ended", true, func() bool { return kept.State() != nil })
	requireNoTrace()
	if connection, err := net.Dial("tcp", page[2]); err == nil {
		t.Error("driftd outlived Ctrl-C", connection.Close())
	}
}
