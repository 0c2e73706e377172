package harness_test

import (
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}`

func TestWritesCarryTheirManager(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Apply("first", settings)
	e.Patch("ConfigMap/settings", "second", `data: {extra: "1"}`)
	var managers []string
	for _, entry := range e.Get(e.Namespace + "/ConfigMap/settings").GetManagedFields() {
		managers = append(managers, entry.Manager)
	}
	if got := strings.Join(managers, " "); got != "first second" {
		t.Errorf("managers: %s", got)
	}
	e.Delete("ConfigMap/settings")
	if e.Exists("ConfigMap/settings") {
		t.Error("the ConfigMap outlived Delete")
	}
}

func TestGrantIsConfinedAndRevocable(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	id := e.Identity()
	list := func(namespace string) error {
		_, err := kubernetes.NewForConfigOrDie(id.Config()).CoreV1().ConfigMaps(namespace).List(t.Context(), metav1.ListOptions{})
		return err
	}
	revoke := e.Grant(id, e.Namespace, harness.Read("", "configmaps"))
	if err := list(e.Namespace); err != nil {
		t.Errorf("in the granted namespace: %v", err)
	}
	if err := list("default"); !apierrors.IsForbidden(err) {
		t.Errorf("in another namespace: %v, want Forbidden", err)
	}
	revoke()
	if err := list(e.Namespace); !apierrors.IsForbidden(err) {
		t.Errorf("once revoked: %v, want Forbidden", err)
	}
}

func TestChildrenDoNotInheritTheEnvironment(t *testing.T) {
	e := harness.New(t)
	t.Setenv("KUBECONFIG", "/the/users/own")
	if got := e.Spawn(e.Command(harness.Identity{}, "env")).Exits(0).Stdout(); strings.Contains(got, "KUBECONFIG") {
		t.Errorf("the child saw:\n%s", got)
	}
}
