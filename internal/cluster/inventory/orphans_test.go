package inventory

import (
	"errors"
	"fmt"
	"testing"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

func TestFindOrphans(t *testing.T) {
	set := membership.Set{Namespace: "shop", Name: "shop"}
	id := object.ID{Kind: "ConfigMap", Namespace: "shop", Name: "old"}
	clusterScoped := object.ID{Kind: "ConfigMap", Name: "old"}
	for name, c := range map[string]struct {
		id       object.ID
		manager  string
		metadata string
		declared bool
		unjudged Unjudged
		want     string
	}{
		"a member that is not declared":      {id: id, manager: "driftd", want: "orphan"},
		"a declared member":                  {id: id, manager: "driftd", declared: true},
		"a copy of a member":                 {id: id, manager: "kubectl-create"},
		"a member that is being deleted":     {id: id, manager: "driftd", metadata: `"deletionTimestamp":"2026-01-05T09:30:00Z",`},
		"a member whose manifest is skipped": {id: id, manager: "driftd", unjudged: Unjudged{Objects: []object.ID{id}}},
		"the same, in a cluster-scoped kind": {id: clusterScoped, manager: "driftd", unjudged: Unjudged{Objects: []object.ID{id}}},
		"a file cannot be read":              {id: id, manager: "driftd", unjudged: Unjudged{Unread: true}, want: "uncertain"},
	} {
		live, err := object.ParseLive(fmt.Appendf(nil, `{"metadata":{%s"name":%q,"namespace":%q,"labels":{%q:%q},`+
			`"managedFields":[{"manager":%q,"operation":"Apply","fieldsV1":{"f:metadata":{"f:labels":{"f:%[4]s":{}}}}}]}}`,
			c.metadata, c.id.Name, c.id.Namespace, membership.MemberLabel, set.ID(), c.manager))
		if err != nil {
			t.Fatal(err)
		}
		found, resource := map[object.ID]Orphan{}, informer.Resource{Kind: "ConfigMap", Namespaced: c.id.Namespace != ""}
		findOrphans(found, set, resource, []*object.Live{live}, func(object.ID) bool { return c.declared }, c.unjudged)
		got := ""
		if orphan, ok := found[c.id]; ok && orphan.Uncertain {
			got = "uncertain"
		} else if ok {
			got = "orphan"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOrphansOutlastAFailedList(t *testing.T) {
	resource, failure := informer.Resource{Kind: "ConfigMap", Namespaced: true}, errors.New("down")
	old, revived := object.ID{Namespace: "shop", Name: "old"}, object.ID{Namespace: "shop", Name: "revived"}
	earlier := map[object.ID]Orphan{old: {Resource: resource}, revived: {Resource: resource}, {Namespace: "bank"}: {Resource: resource}}
	found := map[object.ID]Orphan{}
	carryOver(found, earlier, resource, "shop", func(id object.ID) bool { return id == revived }, failure)
	if len(found) != 1 || !errors.Is(found[old].Err, failure) {
		t.Errorf("got %v", found)
	}
}
