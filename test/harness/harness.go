// Package harness tests driftd as a user runs it: the real binary, against a
// real control plane that the tests of one package share.
//
//	func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }
//
//	func TestEdit(t *testing.T) {
//		t.Parallel()
//		e := harness.New(t)
//		e.Deploy("web.yaml", service)
//		d := e.Daemon(e.Reader, "manifests")
//		e.Patch("Service/web", "rancher", `{"spec":{"ports":[{"port":80,"targetPort":8081}]}}`)
//		d.WaitState("Service/web", report.Drifted)
//	}
//
// An object is named KIND/NAME or KIND.GROUP/NAME, in the test's namespace if
// it has one; NAMESPACE/KIND/NAME reaches another. Any error fails the test.
package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/process"
)

// suite is what the tests of a package share. Each part is made on first use.
type suite struct {
	group   *process.Group
	cluster func() (*controlplane.ControlPlane, error)
	binary  func() (string, error)
	builtIn sync.Map // REST mappings; those of custom kinds can change
}

var current *suite

// Main runs a package's tests and returns their exit status. Call it from TestMain.
func Main(m *testing.M, options controlplane.Options) int {
	group, err := process.NewGroup("test")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	var cluster *controlplane.ControlPlane
	current = &suite{
		group: group,
		cluster: sync.OnceValues(func() (_ *controlplane.ControlPlane, err error) {
			cluster, err = controlplane.Start(context.Background(), options)
			return cluster, err
		}),
		binary: sync.OnceValues(func() (string, error) { return build(group.Dir) }),
	}
	status := m.Run()
	err = group.Close()
	if cluster != nil {
		err = errors.Join(err, cluster.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return status
}

func shared(t testing.TB) *suite {
	t.Helper()
	if current == nil {
		t.Fatal("the package's TestMain must call harness.Main")
	}
	return current
}

// Binary returns the path of driftd: $DRIFTD_BINARY, or else a build of this
// checkout, which has the race detector if the tests do.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := shared(t).binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build(dir string) (string, error) {
	if path := os.Getenv("DRIFTD_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	path := filepath.Join(dir, "driftd")
	args := []string{"build", "-o", path, "-ldflags=-w"} // links faster, and stack traces need no DWARF
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "github.com/driftd/driftd/cmd/driftd")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build driftd: %w\n%s", err, output)
	}
	return path, nil
}

// Root returns the top folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// Program returns the path of the first of these programs that is on the PATH.
// If there is none, it calls Unavailable.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Unavailable(t, names[0]+" is not installed")
	return ""
}

// Unavailable skips a test that this machine cannot run, or fails it if $CI is set.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}
