package prune

import (
	"testing"

	"github.com/driftd/driftd/pkg/object"
)

func TestAnotherEnvironmentIsRefused(t *testing.T) {
	const role = " ClusterRole.rbac.authorization.k8s.io "
	for _, c := range []struct {
		name    string
		members []string
		// adds is declared, and not yet a member.
		adds    object.ID
		refused bool
	}{
		{"another namespace", []string{"orphan Secret a/s"}, object.ID{Namespace: "b"}, true},
		{"the same namespace", []string{"orphan Secret a/s"}, object.ID{Namespace: "a"}, false},
		{"one namespace of two", []string{"orphan Secret a/s", "declared Secret b/s"}, object.ID{Namespace: "b"}, false},
		{"a shared ClusterRole", []string{"orphan Secret a/s", "declared" + role + "r"}, object.ID{Namespace: "b"}, true},
		{"only the ClusterRole is left", []string{"orphan Secret a/s", "declared" + role + "r"}, object.ID{}, false},
		{"only a new ClusterRole", []string{"orphan Secret a/s", "orphan" + role + "r"}, object.ID{}, true},
		{"a renamed ClusterRole", []string{"orphan" + role + "r"}, object.ID{}, false},
		{"nothing would go", []string{"orphan PersistentVolumeClaim a/data"}, object.ID{Namespace: "b"}, false},
	} {
		g := testGraph(t, "", c.members)
		g.declared[c.adds] = true
		if err := g.CheckOrphans(false); (err != nil) != c.refused {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
