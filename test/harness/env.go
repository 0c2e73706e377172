package harness

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/process"
)

// Identity is a way to reach an API server as someone.
type Identity = controlplane.Identity

// Env is one test's share of a control plane: a namespace and a folder.
type Env struct {
	Cluster   *controlplane.ControlPlane
	Namespace string
	// Dir is where commands run. Manifests is its folder "manifests".
	Dir, Manifests string
	// Admin may do anything, and Reader may get, list and watch anything.
	// Both have Namespace as their default.
	Admin, Reader Identity
	// Client and Dynamic act as Admin.
	Client  kubernetes.Interface
	Dynamic dynamic.Interface

	t       testing.TB
	scratch string // holds Dir, and beside it what the commands should not find there
}

// New returns an Env on the package's control plane.
func New(t testing.TB) *Env {
	t.Helper()
	cluster, err := shared(t).cluster()
	mustStart(t, err)
	return On(t, cluster)
}

// NewIsolated returns an Env on a control plane of its own, for a test that
// kills the API server or needs other flags.
func NewIsolated(t testing.TB, options controlplane.Options) *Env {
	t.Helper()
	cluster, err := controlplane.Start(t.Context(), options)
	mustStart(t, err)
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	return On(t, cluster)
}

func mustStart(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, controlplane.ErrNoControllerManager) {
		Unavailable(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// On returns an Env on a control plane that is already running.
func On(t testing.TB, cluster *controlplane.ControlPlane) *Env {
	t.Helper()
	e := &Env{t: t, Cluster: cluster, Admin: cluster.Admin, Reader: cluster.Reader}
	var err error
	e.Client, err = kubernetes.NewForConfig(e.Admin.Config())
	e.must(err)
	e.Dynamic, err = dynamic.NewForConfig(e.Admin.Config())
	e.must(err)

	e.Namespace = e.NewNamespace()
	e.Admin.Namespace, e.Reader.Namespace = e.Namespace, e.Namespace
	e.scratch = filepath.Join(shared(t).group.Dir, e.Namespace)
	e.Dir = filepath.Join(e.scratch, "work")
	e.Manifests = filepath.Join(e.Dir, "manifests")
	e.must(os.MkdirAll(e.Manifests, 0o755))
	return e
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// NewNamespace creates one more namespace, named after the test.
func (e *Env) NewNamespace() string {
	e.t.Helper()
	name := notInName.ReplaceAllString(strings.ToLower(e.t.Name()), "-")
	name = strings.TrimRight(name[:min(len(name), 30)], "-") + "-" + suffix()
	_, err := e.Client.CoreV1().Namespaces().Create(e.t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	e.must(err)
	return name
}

// Write puts a file under Dir in one step, so that a watcher never sees it
// half written, and returns its full path.
func (e *Env) Write(name, content string) string {
	e.t.Helper()
	path, draft := filepath.Join(e.Dir, name), filepath.Join(e.scratch, "draft-"+suffix())
	e.must(os.MkdirAll(filepath.Dir(path), 0o755))
	e.must(os.WriteFile(draft, []byte(content), 0o644))
	e.must(os.Rename(draft, path))
	return path
}

// Declare writes YAML documents to a file in Manifests, and returns its full path.
func (e *Env) Declare(file string, documents ...string) string {
	e.t.Helper()
	return e.Write(filepath.Join("manifests", file), strings.Join(documents, "\n---\n"))
}

// Undeclare removes a file from Manifests.
func (e *Env) Undeclare(file string) {
	e.t.Helper()
	e.must(os.Remove(filepath.Join(e.Manifests, file)))
}

// Deploy ships documents with client-side `kubectl apply`, and declares them.
func (e *Env) Deploy(file string, documents ...string) {
	e.t.Helper()
	e.Release(ClientSide, documents...)
	e.Declare(file, documents...)
}

// Address reserves a loopback address for the rest of the test.
func (e *Env) Address() string {
	e.t.Helper()
	port, err := process.ReservePort()
	e.must(err)
	e.t.Cleanup(port.Release)
	return port.Address()
}

func (e *Env) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func suffix() string { return strings.ToLower(rand.Text()[:6]) }
