package prune

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/object"
)

// Graph holds the live objects that a prune could affect. It decides what may go, and does no I/O.
type Graph struct {
	set      membership.Set
	declared map[object.ID]bool
	options  Options
	// Members are the set's, and Orphans are those of them that are no longer declared.
	Members, Orphans []*Node

	byUID map[string]*Node
	// dependents is by the owner's uid, and contents by the ID of a Namespace or a CRD.
	dependents map[string][]*Node
	contents   map[object.ID][]*Node
	users      map[object.ID][]*Node
	// mustStay has the reason why a Namespace or a CRD may not go, whatever was found in it.
	mustStay map[object.ID]string
	// podsUnreadable has the namespaces in which pods could not be listed.
	podsUnreadable map[string]bool
}

// NewGraph returns a Graph that has no objects yet.
func NewGraph(set membership.Set, served *Served, options Options) *Graph {
	declared := served.Scoped(slices.Concat(options.Declared, options.Skipped, options.Accepted))
	g := &Graph{
		set: set, declared: map[object.ID]bool{}, options: options,
		byUID: map[string]*Node{}, dependents: map[string][]*Node{},
		contents: map[object.ID][]*Node{}, users: map[object.ID][]*Node{},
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
func (g *Graph) add(n *Node) *Node {
	known, ok := g.byUID[n.uid]
	if !ok {
		known, g.byUID[n.uid] = n, n
		for _, container := range []object.ID{namespaceID(n.ID.Namespace), crdID(n.Resource.GroupResource())} {
			g.contents[container] = append(g.contents[container], n)
		}
	}
	known.declared = known.declared || g.declared[n.ID]
	if known.ID != n.ID {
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

// AddMembers takes in the set's members. Those that are no longer declared become its orphans.
func (g *Graph) AddMembers(members []*Node) {
	g.Members = members
	for _, n := range members {
		known := g.add(n)
		if known == n && !n.declared && (g.options.Only == nil || g.options.Only(n.ID)) {
			g.Orphans = append(g.Orphans, n)
		}
	}
}

// Deletion is what goes if some objects are deleted.
type Deletion struct {
	Roots []*Node
	// gone has the roots and all that they take with them.
	gone map[*Node]bool
	// Cascades has what each root takes with it, sorted, without the other roots.
	Cascades map[*Node][]*Node
}

// simulate plays the garbage collector, and the controllers that empty a Namespace and a CRD.
func (g *Graph) simulate(roots []*Node) Deletion {
	d := Deletion{Roots: roots, gone: map[*Node]bool{}, Cascades: map[*Node][]*Node{}}
	for _, root := range roots {
		d.gone[root] = true
	}
	// An owner that was not found may be gone already, so it saves nothing.
	survives := func(uid string) bool {
		return g.byUID[uid] != nil && !d.gone[g.byUID[uid]] && !g.byUID[uid].terminating
	}
	for _, root := range roots {
		for queue := []*Node{root}; len(queue) > 0; queue = queue[1:] {
			taken := slices.DeleteFunc(slices.Clone(g.dependents[queue[0].uid]),
				func(n *Node) bool { return slices.ContainsFunc(n.owners, survives) })
			for _, n := range append(taken, g.contents[queue[0].ID]...) {
				if !d.gone[n] && !n.terminating {
					d.gone[n], d.Cascades[root], queue = true, append(d.Cascades[root], n), append(queue, n)
				}
			}
		}
		slices.SortFunc(d.Cascades[root], func(a, b *Node) int { return a.ID.Compare(b.ID) })
	}
	return d
}

func namespaceID(name string) object.ID { return object.ID{Kind: namespaceKind, Name: name} }
