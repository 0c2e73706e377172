package prune

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/pkg/informer"
)

// Survey adds to the graph all that deleting the candidates could affect. An
// owner's dependents may be of any kind, and a cluster-scoped owner's in any namespace.
// List fills in the listings that it is given. The warning names the kinds that Options.Unlisted lets pass.
func (g *Graph) Survey(served *Served, list func([]*Listing)) (warning string, err error) {
	candidates, namespaces := g.candidates(), sets.New[string]()
	for _, n := range candidates {
		namespaces.Insert(namespaceOf(n.ID))
	}
	everywhere := slices.ContainsFunc(candidates, func(n *Node) bool { return n.ID.Namespace == "" })
	scopes := sets.List(namespaces)
	if everywhere {
		scopes = []string{""}
	}
	var listings, narrower []*Listing
	for _, kind := range served.all {
		if kind.Kind != "Event" && (everywhere || kind.Namespaced || kind.GroupKind().String() == volumeKind) {
			listings = append(listings, listingsOf(kind, scopes)...)
		}
	}
	list(listings)

	// An identity that may not list a kind everywhere may do so in the set's own namespaces.
	for id := range g.declared {
		namespaces.Insert(id.Namespace)
	}
	namespaces.Delete("")
	for _, l := range listings {
		if everywhere && l.Kind.Namespaced && l.Forbidden {
			narrower = append(narrower, listingsOf(l.Kind, sets.List(namespaces))...)
		}
	}
	list(narrower)
	return g.addListings(served, append(listings, narrower...), namespaces)
}

// addListings adds what was listed to the graph, and accounts for what could not be.
func (g *Graph) addListings(
	served *Served, listings []*Listing, namespaces sets.Set[string],
) (warning string, err error) {
	declaredKinds, unlisted := sets.New[schema.GroupKind](), served.down.Clone()
	for id := range g.declared {
		declaredKinds.Insert(id.GroupKind())
	}
	keep := func(container *Node, reason string) {
		g.mustStay[container.ID] = cmp.Or(g.mustStay[container.ID], reason)
	}

	needsName := func(n *Node) bool { return n.needsName }
	listed := map[string]sets.Set[schema.GroupKind]{} // by namespace, or "" for all
	for _, l := range listings {
		switch {
		case l.Err == nil:
			listed[l.Namespace] = listed[l.Namespace].Union(sets.New(l.Kind.GroupKind()))
			for _, n := range l.Nodes {
				g.add(n)
			}
		case !l.Forbidden && (declaredKinds.Has(l.Kind.GroupKind()) || consumers[l.Kind.GroupKind().String()] != nil):
			return "", l.failure()
		case l.Kind.GroupKind().String() != volumeKind || slices.ContainsFunc(g.candidates(), needsName):
			unlisted.Insert(l.Kind.GroupResource().String())
		}
	}
	isListed := func(namespace string, kind schema.GroupKind) bool {
		return listed[""].Has(kind) || listed[namespace].Has(kind)
	}
	for namespace := range namespaces {
		g.podsUnreadable[namespace] = !isListed(namespace, schema.GroupKind{Kind: "Pod"})
	}

	// A Namespace or a CRD goes only if all that it holds was seen.
	for _, n := range g.byUID {
		if !n.needsName || !g.isNamed(n) {
			continue
		}
		switch kindOf(n.ID) {
		case namespaceKind:
			if i := slices.IndexFunc(served.all, func(k informer.Resource) bool {
				return k.Namespaced && k.Kind != "Event" && !isListed(n.ID.Name, k.GroupKind())
			}); i >= 0 {
				keep(n, fmt.Sprintf("what it holds is not known, since its %s cannot be listed",
					served.all[i].GroupResource()))
			} else if served.down.Len() > 0 {
				keep(n, fmt.Sprintf("what it holds is not known, since the API %s is down", sets.List(served.down)[0]))
			}
		case crdKind:
			isDefined := func(k informer.Resource) bool { return crdID(k.GroupResource()) == n.ID }
			i := slices.IndexFunc(served.all, isDefined)
			if i < 0 || !isListed("", served.all[i].GroupKind()) {
				keep(n, "its objects cannot be listed in all namespaces")
			} else if declaredKinds.Has(served.all[i].GroupKind()) {
				keep(n, "the manifests still declare objects of its kind")
			}
		}
	}
	switch kinds := phrase.List(sets.List(unlisted)); {
	case unlisted.Len() > 0 && !g.options.Unlisted:
		return "", fmt.Errorf("%s cannot be listed, and may depend on what would be deleted; "+
			"grant what `driftd rbac --prune` prints, or add --prune-unlisted", kinds)
	case unlisted.Len() > 0:
		return "dependents and users of what is pruned were not looked for among " + kinds +
			", which cannot be listed", nil
	}
	return "", nil
}
