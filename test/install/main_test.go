// Package install tests what stands between a checkout and a running driftd:
// the make targets, deploy/, RBAC, leader election and the recipes in docs/.
package install

import (
	"os"
	"os/exec"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) {
	os.Exit(harness.Main(m, controlplane.Options{Controllers: true}))
}

const (
	service = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80, targetPort: 8080}]`

	deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: "web:1"}]`

	wrongPort = `spec: {ports: [{port: 80, targetPort: 8081}]}`
)

// makeCommand prepares make in the checkout, with what it builds kept in out.
func makeCommand(t *testing.T, out string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(harness.Program(t, "make"), append([]string{"BIN=" + out + "/bin", "DIST=" + out + "/dist", "VERSION=v1.2.3"}, args...)...)
	cmd.Dir, cmd.Env = harness.Root(t), append(os.Environ(), "MAKEFLAGS=")
	return cmd
}

// run has no deadline, since a first build takes minutes.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func waitRepaired(t *testing.T, e *harness.Env) {
	t.Helper()
	harness.EventuallyEqual(t, "targetPort", 8080, func() int {
		live, err := e.Client.CoreV1().Services(e.Namespace).Get(t.Context(), "web", metav1.GetOptions{})
		must(t, err)
		return live.Spec.Ports[0].TargetPort.IntValue()
	})
}
