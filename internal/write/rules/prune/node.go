package prune

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Node is what a prune needs to know of one live object.
type Node struct {
	ID       object.ID
	Resource schema.GroupVersionResource
	// Live is the version that was listed. It is kept only for a member of the set.
	Live *object.Live
	// An orphan has Err once it is known to stay, or else Deleted once it has gone.
	Err     error
	Deleted bool

	uid string
	// owners are uids. The cluster deletes an object once all its owners are gone.
	owners []string
	// uses lists what its pods need.
	uses     []object.ID
	keepMark string
	// successor is the manager of another deployer that has written a member since driftd last did.
	successor string

	declared, member, inOtherSet bool
	controlled, terminating      bool
	// needsName is set if it may be deleted only when Options.Also names it.
	needsName bool
	// ephemeral is set for a volume that is meant to last only as long as its owner.
	ephemeral bool
	// mayHaveOldPods is set for a workload whose pods may be of an earlier template.
	mayHaveOldPods bool
}

// NeedsContent reports whether NewNode reads more of a kind than its metadata.
func NeedsContent(kind string) bool { return consumers[kind] != nil || kind == volumeKind }

// NewNode reads what the rules need of a live object. It is safe for concurrent use.
func (g *Graph) NewNode(kind informer.Resource, live *object.Live) *Node {
	set, id, meta := g.set, kind.ID(live.Namespace, live.Name), live.Metadata()
	controller := metav1.GetControllerOfNoCopy(&meta)
	n := &Node{
		ID: id, uid: live.UID, Resource: kind.GroupVersionResource,
		keepMark:   g.options.Tools.KeepMark(knowntools.MetadataOf(meta)),
		member:     meta.Labels[membership.MemberLabel] != "" && set.Contains(live),
		controlled: controller != nil, terminating: live.Terminating,
		needsName: holdsData(id) || uninstalls(id, meta.Finalizers),
		ephemeral: kindOf(id) == claimKind && controller != nil && controller.Kind == "Pod",
	}
	if n.member {
		n.Live = live
		n.successor = successor(g.options.Tools, live)
	}
	for _, label := range []string{membership.MemberLabel, membership.IDLabel} {
		if other := meta.Labels[label]; other != "" && other != set.ID() && !n.controlled && !isGenerated(id) {
			n.inOtherSet = true
		}
	}
	for _, owner := range meta.OwnerReferences {
		n.owners = append(n.owners, string(owner.UID))
	}
	if account := meta.Annotations[corev1.ServiceAccountUIDKey]; account != "" && kindOf(id) == "Secret" {
		n.owners = append(n.owners, account) // the token controller deletes it with its account
	}
	if NeedsContent(kindOf(id)) && !live.Terminating {
		n.readContent(live)
	}
	return n
}

func (n *Node) readContent(live *object.Live) {
	content, _ := live.Unstructured() // it was parsed once already
	switch kind := kindOf(n.ID); {
	case kind == volumeKind:
		claim := fields.At[string](content, "spec.claimRef.uid")
		if claim != "" && fields.At[string](content, "spec.persistentVolumeReclaimPolicy") == "Delete" {
			n.owners, n.ephemeral = append(n.owners, claim), true
		}
	case consumers[kind](content):
		n.uses = slices.DeleteFunc(references.In(n.ID.Namespace, content),
			func(id object.ID) bool { return DeletionPhase(id) != 1 })
		if n.ID.Group == "apps" && !n.controlled {
			progress := rollout.Of(n.Resource.GroupVersion().WithKind(n.ID.Kind), live)
			n.mayHaveOldPods = progress != rollout.Progress{Stage: rollout.Done}
		}
	}
}

// successor returns the manager of a deployer that has written the object since driftd last did, or "".
// A team that moves an object to Helm, Flux or kubectl drops its manifest too, and does not mean to delete it.
func successor(known *knowntools.Table, live *object.Live) string {
	var last int64
	for _, m := range live.Managers {
		if m.Name == knowntools.ApplyManager {
			last = max(last, m.Unix)
		}
	}
	for _, m := range live.Managers {
		writer := known.Manager(m.Name, m.IsApply())
		isDeployer := writer.Class == knowntools.Deployer && m.Name != knowntools.RepairManager
		if isDeployer && m.Unix > last && m.Subresource == "" {
			return m.Name
		}
	}
	return ""
}
