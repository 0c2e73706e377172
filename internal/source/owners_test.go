package source

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

func TestOwners(t *testing.T) {
	const name, listedAt = "flux:flux-system/apps", 100
	web, old := object.ID{Kind: "Service", Name: "web"}, object.ID{Kind: "Service", Name: "old"}
	listing := Policy{Inventory: sets.New(web), InventoryTime: time.Unix(listedAt, 0)}
	applied := func(unix int64) object.Manager {
		return object.Manager{Name: "kustomize-controller", Operation: "Apply", Unix: unix}
	}
	for about, c := range map[string]struct {
		policy    Policy
		uncovered string
		id        object.ID
		manager   object.Manager
		owner     string
		orphaned  bool
	}{
		"listed":                      {policy: listing, id: web, owner: name},
		"no longer listed":            {policy: listing, id: old, manager: applied(listedAt - 1), owner: name, orphaned: true},
		"of a release under way":      {policy: listing, id: old, manager: applied(listedAt + 1), owner: name},
		"with labels that are copied": {policy: listing, id: old, manager: object.Manager{Name: "cert-manager", Operation: "Apply"}},
		"not built, and no inventory": {id: old, manager: applied(1), owner: name, orphaned: true},
		"nothing is known":            {uncovered: "another repository", id: old, manager: applied(1), owner: name},
	} {
		a := &Application{Name: name, Manifests: &manifest.Snapshot{}, Policy: &c.policy, Uncovered: c.uncovered}
		live := &object.Live{Managers: []object.Manager{c.manager}, Body: []byte(`{"metadata": {"labels": {
			"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}}}`)}
		owner, orphaned := NewOwners(&Snapshot{Applications: []*Application{a}}).Of(c.id, MarkOf(live))
		if owner != c.owner || orphaned != c.orphaned {
			t.Errorf("%s: got %q, %t; want %q, %t", about, owner, orphaned, c.owner, c.orphaned)
		}
	}
}
