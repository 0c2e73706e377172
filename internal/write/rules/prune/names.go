package prune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/pkg/object"
)

// checkNames refuses a name in Options.Also that fits more than one object that could go.
func (g *Graph) checkNames() error {
	reach := g.simulate(g.Orphans).gone
	for _, name := range g.options.Also {
		var fits []string
		for n := range reach {
			if n.needsName && matchesName(name, n.ID) {
				fits = append(fits, qualifiedName(n.ID))
			}
		}
		if len(fits) > 1 {
			slices.Sort(fits)
			return fmt.Errorf("--prune-also %s fits %d objects; name one of %s",
				name, len(fits), strings.Join(fits, ", "))
		}
	}
	return nil
}

func (g *Graph) isNamed(n *Node) bool {
	return slices.ContainsFunc(g.options.Also, func(name string) bool { return matchesName(name, n.ID) })
}

// matchesName reads [NAMESPACE/]KIND[.GROUP]/NAME, in either case.
func matchesName(name string, id object.ID) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	if len(parts) == 3 && parts[0] == id.Namespace {
		parts = parts[1:]
	}
	return len(parts) == 2 && strings.EqualFold(parts[1], id.Name) &&
		(strings.EqualFold(parts[0], id.Kind) || strings.EqualFold(parts[0], kindOf(id)))
}

func qualifiedName(id object.ID) string {
	return strings.TrimPrefix(id.Namespace+"/"+id.Kind+"/"+id.Name, "/")
}

// suggestedName leaves the namespace out if it is the set's own, and no other orphan has the same kind and name.
func (g *Graph) suggestedName(n *Node) string {
	namesake := func(other *Node) bool { return other != n && other.ID.Kind == n.ID.Kind && other.ID.Name == n.ID.Name }
	if n.ID.Namespace != g.set.Namespace || slices.ContainsFunc(g.Orphans, namesake) {
		return qualifiedName(n.ID)
	}
	return n.ID.Kind + "/" + n.ID.Name
}
