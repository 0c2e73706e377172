package membership

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/object"
)

// Clusters hold these strings, so they can never change.
func TestStoredFormat(t *testing.T) {
	if got, want := (Set{"shop", "web"}).ID(), "applyset-PpfCGlgHK9ELRM1d3ovP81MRJxgPYhjNbU6RTDwNsic-v1"; got != want {
		t.Errorf("ID = %s, want %s", got, want)
	}
	annotations := map[string]string{
		"applyset.kubernetes.io/tooling":               "driftd/v1",
		"applyset.kubernetes.io/contains-group-kinds":  "Deployment.apps,Ingress.networking.k8s.io,Service",
		"applyset.kubernetes.io/additional-namespaces": "a,b",
	}
	record := Record{
		Kinds:      []schema.GroupKind{{Group: "apps", Kind: "Deployment"}, {Group: "networking.k8s.io", Kind: "Ingress"}, {Kind: "Service"}},
		Namespaces: []string{"a", "b"},
	}
	if d := cmp.Diff(record, Parse(annotations)); d != "" {
		t.Errorf("Parse (-want +got):\n%s", d)
	}
	record.Namespaces = []string{"b", "a", "b"}
	if d := cmp.Diff(annotations, record.Annotations()); d != "" {
		t.Errorf("Annotations (-want +got):\n%s", d)
	}
}

func TestContains(t *testing.T) {
	set := Set{"shop", "web"}
	for name, c := range map[string]struct {
		id, manager, owners string
		want                bool
	}{
		"applied by driftd":      {set.ID(), "driftd", ``, true},
		"of another set":         {Set{"shop", "db"}.ID(), "driftd", ``, false},
		"label inherited":        {set.ID(), "kube-controller-manager", ``, false},
		"copied by hand":         {set.ID(), "kubectl-create", ``, false},
		"taken by a controller":  {set.ID(), "driftd", `{"controller":true}`, false},
		"owned, but not managed": {set.ID(), "driftd", `{"name":"x"}`, true},
	} {
		live, err := object.ParseLive(fmt.Appendf(nil, `{"metadata":{"labels":{%[1]q:%[2]q},"ownerReferences":[%[3]s],`+
			`"managedFields":[{"manager":%[4]q,"fieldsV1":{"f:metadata":{"f:labels":{"f:%[1]s":{}}}}}]}}`, MemberLabel, c.id, c.owners, c.manager))
		if err != nil {
			t.Fatal(err)
		}
		if got := set.Contains(live); got != c.want {
			t.Errorf("%s: Contains = %v", name, got)
		}
	}
}
