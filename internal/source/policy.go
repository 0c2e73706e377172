package source

import (
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Rank decides which declaration counts when applications declare the same
// object: the higher. Different declarations of the same rank are an error.
type Rank int

// The ranks.
const (
	// RankRecord is for what a deployer recorded in the cluster.
	RankRecord Rank = iota - 1
	// RankPath is for files as they are written.
	RankPath
	// RankBuild is for files as their controller builds them.
	RankBuild
)

// Policy says how an application's objects are compared and written. A new
// pointer has them all compared again.
type Policy struct {
	// Namespace is for namespaced objects that name none.
	Namespace string
	Rank      Rank
	// Rules are the deployer's own ignore rules.
	Rules []compare.Rule
	// Sensitive leads to the values in each object that came from a Secret, as compare.Input.Sensitive does.
	Sensitive map[*manifest.Object][][]string
	// Secrets are values, by their names, that went into the objects from a Secret or as credentials.
	// They are masked wherever they turn up.
	Secrets map[string]string
	// Opaque leads to the values in each object that driftd cannot know, as compare.Input.Opaque does.
	Opaque map[*manifest.Object][][]string

	// Deployed is set if the manifests are the revision that the deployer says it deployed. It is
	// not set for plain files, nor for a checkout that is at another commit or at an unknown one.
	Deployed bool
	// Operation, if the deployer's record says so, is Apply for a server-side apply and otherwise Update.
	Operation string
	// OtherRevision is set if the manifests are known not to be what was deployed, as a checkout at
	// another commit is not. A difference that shows no sign of an edit then has the cause release.
	OtherRevision bool
	// Deploying is set while the deployer may delete any object: to prune or replace it, or with the application.
	Deploying bool
	// DeployingRevision names the revision that it applies then, if it is known and Upcoming does not.
	DeployingRevision string
	// Inventory, if not nil, has the objects that the deployer says it deployed. A cluster-scoped one has no namespace.
	Inventory sets.Set[object.ID]
	// InventoryTime, if known, is when the deployer last finished a release.
	// Inventory has all that it had deployed by then.
	InventoryTime time.Time
	// Unpruned has the objects that the deployer itself says are left over from an earlier revision.
	Unpruned []object.ID
	// Secondary has the objects whose declaration gives way to any other, such as a Namespace that is only labelled.
	Secondary sets.Set[*manifest.Object]
	// Unmanaged has the objects that the deployer creates and then does not manage, such as a Helm hook,
	// each with why it is never written. They too give way to any other declaration.
	Unmanaged map[*manifest.Object]string
	// Upcoming, if set, has the objects of the newer revisions that are being deployed or
	// have failed, oldest first. A value from any of them is no edit.
	Upcoming *manifest.Snapshot
	// Current is set by a source that changes before the objects do, as a Helm
	// record does. It asks the server whether this Policy is still the latest. If
	// so, a write that was seen before the call was no part of a newer release.
	Current func(context.Context) (bool, error)

	// ReadOnly, if set, says why none of the objects may be written now: the deployer is at work
	// or held, or what it deployed cannot be read.
	ReadOnly string
	// Hold, if set, asks for a reason not to write that no watch would tell of, such as a sync window.
	// It returns "" if there is none.
	Hold func(context.Context) (string, error)
	// HealedBy, if set, names what puts declared values back by itself, as in "Argo CD's self-heal".
	// It never removes a field that was added, so that is left to driftd.
	HealedBy string
	// ConfinedTo, if set, is the only namespace in which objects may be written.
	ConfinedTo string
}

// Equal leaves out the functions Current and Hold, which cannot be compared.
func (p *Policy) Equal(other *Policy) bool {
	a, b := *p, *other
	a.Current, a.Hold, b.Current, b.Hold = nil, nil, nil, nil
	return reflect.DeepEqual(a, b)
}

// WriteRefusal says why driftd may not write an object of this application, or returns "".
func (p *Policy) WriteRefusal(id object.ID) string {
	if p.ReadOnly == "" && p.ConfinedTo != "" && id.Namespace != p.ConfinedTo {
		return "a record in the namespace " + p.ConfinedTo + " declares it, " +
			"and may cause writes only there unless --helm-trust names that namespace"
	}
	return p.ReadOnly
}
