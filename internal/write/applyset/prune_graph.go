package applyset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/object"
)

// node is what a prune needs to know of one live object.
type node struct {
	id       object.ID
	uid      string
	resource schema.GroupVersionResource
	// live is the version that was listed. It is kept only for a member of the set.
	live *object.Live
	// owners are uids. The cluster deletes an object once all its owners are gone.
	owners []string
	// uses lists what its pods need.
	uses     []object.ID
	keepMark string
	// successor is the manager of another deployer that has written a member since driftd last did.
	successor string

	declared, member, inOtherSet bool
	controlled, terminating      bool
	// needsName is set if it may be deleted only when PruneOptions.Also names it.
	needsName bool
	// ephemeral is set for a volume that is meant to last only as long as its owner.
	ephemeral bool
	// mayHaveOldPods is set for a workload whose pods may be of an earlier template.
	mayHaveOldPods bool

	// An orphan has err once it is known to stay, or else deleted once it has gone.
	err     error
	deleted bool
}

// needsContent reports whether newNode reads more of a kind than its metadata.
func needsContent(kind string) bool { return consumers[kind] != nil || kind == volumeKind }

func (p *Pruner) newNode(resource schema.GroupVersionResource, id object.ID, live *object.Live) *node {
	set, meta := p.set.set, live.Metadata()
	controller := metav1.GetControllerOfNoCopy(&meta)
	n := &node{
		id: id, uid: live.UID, resource: resource, keepMark: keepMark(p.options.Tools, meta),
		member:     meta.Labels[membership.MemberLabel] != "" && set.Contains(live),
		controlled: controller != nil, terminating: live.Terminating,
		needsName: holdsData(id) || uninstalls(id, meta.Finalizers),
		ephemeral: kindOf(id) == claimKind && controller != nil && controller.Kind == "Pod",
	}
	if n.member {
		n.live = live
		n.successor = successor(p.options.Tools, live)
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
	if needsContent(kindOf(id)) && !live.Terminating {
		n.readContent(live)
	}
	return n
}

func (n *node) readContent(live *object.Live) {
	content, _ := live.Unstructured() // it was parsed once already
	switch kind := kindOf(n.id); {
	case kind == volumeKind:
		claim := fields.At[string](content, "spec.claimRef.uid")
		if claim != "" && fields.At[string](content, "spec.persistentVolumeReclaimPolicy") == "Delete" {
			n.owners, n.ephemeral = append(n.owners, claim), true
		}
	case consumers[kind](content):
		n.uses = slices.DeleteFunc(references.In(n.id.Namespace, content),
			func(id object.ID) bool { return deletionPhase(id) != 1 })
		if n.id.Group == "apps" && !n.controlled {
			progress := rollout.Of(n.resource.GroupVersion().WithKind(n.id.Kind), live)
			n.mayHaveOldPods = progress != rollout.Progress{Stage: rollout.Done}
		}
	}
}

// graph holds the live objects that a prune could affect. It decides what may go, and does no I/O.
type graph struct {
	set      membership.Set
	declared map[object.ID]bool
	also     []string
	orphans  []*node
	// accepted are among the declared only in order to be kept. They say nothing of the environment.
	accepted []object.ID

	byUID map[string]*node
	// dependents is by the owner's uid, and contents by the ID of a Namespace or a CRD.
	dependents map[string][]*node
	contents   map[object.ID][]*node
	users      map[object.ID][]*node
	// mustStay has the reason why a Namespace or a CRD may not go, whatever was found in it.
	mustStay map[object.ID]string
	// podsUnreadable has the namespaces in which pods could not be listed.
	podsUnreadable map[string]bool
}

func newGraph(set membership.Set, declared []object.ID, also []string) *graph {
	g := &graph{
		set: set, declared: map[object.ID]bool{}, also: also,
		byUID: map[string]*node{}, dependents: map[string][]*node{}, contents: map[object.ID][]*node{}, users: map[object.ID][]*node{},
		mustStay: map[object.ID]string{}, podsUnreadable: map[string]bool{},
	}
	for _, id := range declared {
		g.declared[id] = true
	}
	for _, id := range append([]object.ID{{Namespace: set.Namespace}}, declared...) {
		g.mustStay[namespaceID(id.Namespace)] = "the set still has objects in it"
	}
	return g
}

func crdID(resource schema.GroupResource) object.ID {
	kind := schema.ParseGroupKind(crdKind)
	return object.ID{Group: kind.Group, Kind: kind.Kind, Name: resource.String()}
}

// add returns the node that stands for n's object. That is an older one if the
// object was listed before, or is also served in another API group.
func (g *graph) add(n *node) *node {
	known, ok := g.byUID[n.uid]
	if !ok {
		known, g.byUID[n.uid] = n, n
		for _, container := range []object.ID{namespaceID(n.id.Namespace), crdID(n.resource.GroupResource())} {
			g.contents[container] = append(g.contents[container], n)
		}
	}
	known.declared = known.declared || g.declared[n.id]
	if known.id != n.id {
		return known
	}
	known.keepMark, known.owners, known.mayHaveOldPods = n.keepMark, n.owners, n.mayHaveOldPods
	known.needsName, known.ephemeral = n.needsName, n.ephemeral
	for _, owner := range n.owners {
		g.dependents[owner] = append(g.dependents[owner], known)
	}
	for _, used := range n.uses {
		g.users[used] = append(g.users[used], known)
	}
	return known
}

// addOrphan takes a node that was added as a member that is no longer declared.
func (g *graph) addOrphan(n *node) {
	if g.byUID[n.uid] == n {
		g.orphans = append(g.orphans, n)
	}
}

// deletion is what goes if some objects are deleted.
type deletion struct {
	roots []*node
	// gone has the roots and all that they take with them.
	gone map[*node]bool
	// cascades has what each root takes with it, sorted, without the other roots.
	cascades map[*node][]*node
}

// simulate plays the garbage collector, and the controllers that empty a Namespace and a CRD.
func (g *graph) simulate(roots []*node) deletion {
	d := deletion{roots: roots, gone: map[*node]bool{}, cascades: map[*node][]*node{}}
	for _, root := range roots {
		d.gone[root] = true
	}
	// An owner that was not found may be gone already, so it saves nothing.
	survives := func(uid string) bool {
		return g.byUID[uid] != nil && !d.gone[g.byUID[uid]] && !g.byUID[uid].terminating
	}
	for _, root := range roots {
		for queue := []*node{root}; len(queue) > 0; queue = queue[1:] {
			taken := slices.DeleteFunc(slices.Clone(g.dependents[queue[0].uid]),
				func(n *node) bool { return slices.ContainsFunc(n.owners, survives) })
			for _, n := range append(taken, g.contents[queue[0].id]...) {
				if !d.gone[n] && !n.terminating {
					d.gone[n], d.cascades[root], queue = true, append(d.cascades[root], n), append(queue, n)
				}
			}
		}
		slices.SortFunc(d.cascades[root], func(a, b *node) int { return a.id.Compare(b.id) })
	}
	return d
}

// countCascaded leaves out what a controller made, such as a Deployment's pods.
func (d deletion) countCascaded() (count int) {
	for _, cascade := range d.cascades {
		for _, n := range cascade {
			if !n.controlled && !n.ephemeral && !isGenerated(n.id) {
				count++
			}
		}
	}
	return count
}
