// Package source defines where desired objects come from. A source supplies
// applications, and Merge joins several sources into one. The folder of
// manifests is in this package; every other source has a package beneath it.
package source

import (
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Source supplies desired objects.
type Source interface {
	// Run publishes all that the source supplies, and again after each change,
	// until ctx ends. It never calls publish twice at once. A source that fails
	// publishes its error with its last good objects, and keeps trying.
	Run(ctx context.Context, publish func(*Snapshot))
}

// Follower is a source whose input is what other sources declare.
type Follower interface {
	Source
	// Follow receives the merged snapshot of the sources before this one, once
	// that is complete and after each change. It must not block. Until its first
	// call, whatever the Follower publishes is Pending.
	Follow(*Snapshot)
}

// Snapshot is what a source supplies at one moment. Nothing in it is ever
// modified, so a part that has not changed should keep its pointer.
type Snapshot struct {
	Applications []*Application
	// Pending is set until the source has read everything once, or failed to.
	Pending bool
	// Errors are those that belong to no one application.
	Errors []*manifest.Error
	// Notes are remarks on coverage, for the report.
	Notes []string
	// HelmReleases are the releases that these applications have a controller install.
	HelmReleases []HelmRelease
	// Reads has what else the source must be let read. An ID with no name or no namespace stands for all.
	Reads []object.ID
}

// Application is a group of objects that are deployed together.
type Application struct {
	// Name reads "helm:NAMESPACE/NAME", or "flux:" or "argocd:" likewise. It is
	// unique in a snapshot, and empty for the paths on the command line.
	Name string
	// Manifests and Policy are never nil.
	Manifests *manifest.Snapshot
	Policy    *Policy
	// Whole is set if Narrow took objects out of Manifests, and still has them. A Secret among them stays hidden.
	Whole *manifest.Snapshot
	// Uncovered says why the application cannot be followed, or some part of it.
	Uncovered string
	// Flag is the one that would then cover it, such as "--repo", if any would.
	Flag string
	// Behind is the deployer's own reason why a newer revision is waiting, was refused or was rolled back.
	Behind string
	// ReadingSince is set by a Publisher while the source is slow to read the application again.
	// Manifests may then be out of date.
	ReadingSince time.Time
}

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

// HelmRelease asks for a Helm release to be followed, with the settings of the controller that installs it.
type HelmRelease struct {
	// Namespace is the one that holds the release's records, and Name is the release's.
	Namespace, Name string
	// Origin names the controller's object, as in "HelmRelease apps/web".
	Origin string
	// Ignore has the differences that the controller tolerates.
	Ignore []FluxIgnore
	// Values says where the release's values come from. It is nil if that is not known.
	Values *HelmValues
	// Secrets are the values from Secrets that reach the release's values. They are masked wherever they land.
	Secrets []string
	// ReadOnly and HealedBy go into the release's Policy, and Behind into its Application.
	ReadOnly, HealedBy, Behind string
}

// HelmValues is what a Flux HelmRelease says of the sources of its values.
type HelmValues struct {
	// Inline has the scalars in spec.values, by their dotted paths.
	Inline map[string]string
	// SecretTargets are the targetPaths that Secrets fill.
	SecretTargets []string
	// SecretFile is set if a Secret supplies a whole file of values, and ConfigMap if a ConfigMap supplies any.
	SecretFile, ConfigMap bool
}

// FluxIgnore is an entry of a Kustomization's ignore, or of a HelmRelease's driftDetection.ignore.
type FluxIgnore struct {
	// Paths are JSON pointers. The empty one stands for the whole object.
	Paths []string `json:"paths"`
	// Target selects objects. Nil selects all.
	Target *types.Selector `json:"target"`
}
