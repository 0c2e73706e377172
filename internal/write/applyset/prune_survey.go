package applyset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// survey adds to the graph all that deleting the candidates could affect. An
// owner's dependents may be of any kind, and a cluster-scoped owner's in any namespace.
func (p *Pruner) survey(ctx context.Context) error {
	if err := p.discover(ctx); err != nil { // kinds may have come since BeginPrune
		return err
	}
	candidates, namespaces := p.graph.candidates(), sets.New[string]()
	for _, n := range candidates {
		namespaces.Insert(namespaceOf(n.id))
	}
	everywhere := slices.ContainsFunc(candidates, func(n *node) bool { return n.id.Namespace == "" })
	scopes := sets.List(namespaces)
	if everywhere {
		scopes = []string{""}
	}
	var listings, narrower []*listing
	for _, kind := range p.served.all {
		if kind.Kind != "Event" && (everywhere || kind.namespaced || kind.String() == volumeKind) {
			listings = append(listings, listingsOf(kind, scopes)...)
		}
	}
	p.listAll(ctx, listings, "")

	// An identity that may not list a kind everywhere may do so in the set's own namespaces.
	for id := range p.graph.declared {
		namespaces.Insert(id.Namespace)
	}
	namespaces.Delete("")
	for _, l := range listings {
		if everywhere && l.kind.namespaced && l.forbidden() {
			narrower = append(narrower, listingsOf(l.kind, sets.List(namespaces))...)
		}
	}
	p.listAll(ctx, narrower, "")
	return p.absorb(append(listings, narrower...), namespaces)
}

// absorb adds what was listed to the graph, and accounts for what could not be.
func (p *Pruner) absorb(listings []*listing, namespaces sets.Set[string]) error {
	g := p.graph
	declaredKinds, unlisted := sets.New[schema.GroupKind](), p.served.down.Clone()
	for id := range g.declared {
		declaredKinds.Insert(id.GroupKind())
	}
	keep := func(container *node, reason string) {
		g.mustStay[container.id] = cmp.Or(g.mustStay[container.id], reason)
	}

	listed := map[string]sets.Set[schema.GroupKind]{} // by namespace, or "" for all
	for _, l := range listings {
		switch {
		case l.err == nil:
			listed[l.namespace] = listed[l.namespace].Union(sets.New(l.kind.GroupKind))
			for _, n := range l.nodes {
				g.add(n)
			}
		case !l.forbidden() && (declaredKinds.Has(l.kind.GroupKind) || consumers[l.kind.String()] != nil):
			return l.failure()
		case l.kind.String() != volumeKind || slices.ContainsFunc(g.candidates(), func(n *node) bool { return n.needsName }):
			unlisted.Insert(l.kind.resource.GroupResource().String())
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
		switch kindOf(n.id) {
		case namespaceKind:
			if i := slices.IndexFunc(p.served.all, func(k servedKind) bool {
				return k.namespaced && k.Kind != "Event" && !isListed(n.id.Name, k.GroupKind)
			}); i >= 0 {
				keep(n, fmt.Sprintf("what it holds is not known, since its %s cannot be listed",
					p.served.all[i].resource.GroupResource()))
			} else if p.served.down.Len() > 0 {
				keep(n, fmt.Sprintf("what it holds is not known, since the API %s is down", sets.List(p.served.down)[0]))
			}
		case crdKind:
			i := slices.IndexFunc(p.served.all, func(k servedKind) bool { return crdID(k.resource.GroupResource()) == n.id })
			if i < 0 || !isListed("", p.served.all[i].GroupKind) {
				keep(n, "its objects cannot be listed in all namespaces")
			} else if declaredKinds.Has(p.served.all[i].GroupKind) {
				keep(n, "the manifests still declare objects of its kind")
			}
		}
	}
	switch kinds := abbreviate(sets.List(unlisted)); {
	case unlisted.Len() > 0 && !p.options.Unlisted:
		return fmt.Errorf("%s cannot be listed, and may depend on what would be deleted; "+
			"grant what `driftd rbac --prune` prints, or add --prune-unlisted", kinds)
	case unlisted.Len() > 0:
		p.options.Warn("dependents and users of what is pruned were not looked for among " + kinds + ", which cannot be listed")
	}
	return nil
}

func abbreviate(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more kinds", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
