package prune

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/object"
)

const environmentAdvice = "If they are for another environment, give each its own --set or --namespace; " +
	"to delete the old members, use --prune --prune-all"

// CheckEnvironment refuses manifests that look like another environment's than the set's members.
// Once both were members, a prune would take each for the other's orphans.
func CheckEnvironment(set membership.Set, members, declared []object.ID) error {
	if len(members) == 0 || !isOtherEnvironment(members, declared) {
		return nil
	}
	return fmt.Errorf("these manifests use none of the namespaces of the members of the set %s. %s", set.Name,
		environmentAdvice)
}

// CheckEnvironment is the function of that name, for the Graph's members.
func (g *Graph) CheckEnvironment() error {
	return CheckEnvironment(g.set, idsOf(g.Members), g.inManifests())
}

// IsOneEnvironment reports whether all members are in namespaces that the manifests use.
func IsOneEnvironment(members, declared []object.ID) bool {
	return namespacesOf(declared).IsSuperset(namespacesOf(members))
}

// isOtherEnvironment reports whether the declared objects use none of the members'
// namespaces, and either use others or include no member at all.
func isOtherEnvironment(members, declared []object.ID) bool {
	had, used := namespacesOf(members), namespacesOf(declared)
	// Environments share cluster-scoped objects, so those count only in a set that has no others.
	if had.Len() > 1 {
		had.Delete("")
	}
	if had.Intersection(used).Len() > 0 {
		return false
	}
	return !used.Equal(sets.New("")) || !sets.New(declared...).HasAny(members...)
}

// namespacesOf counts a Namespace as being in itself.
func namespacesOf(ids []object.ID) sets.Set[string] {
	namespaces := sets.New[string]()
	for _, id := range ids {
		namespaces.Insert(namespaceOf(id))
	}
	return namespaces
}

func namespaceOf(id object.ID) string {
	if kindOf(id) == namespaceKind {
		return id.Name
	}
	return id.Namespace
}

func idsOf(nodes []*Node) (ids []object.ID) {
	for _, n := range nodes {
		ids = append(ids, n.ID)
	}
	return ids
}

func (g *Graph) inManifests() []object.ID {
	return sets.KeySet(g.declared).Delete(g.options.Accepted...).UnsortedList()
}

// CheckOrphans refuses to prune by the manifests of another environment.
// Mixed is set if the set is recorded as holding two environments.
func (g *Graph) CheckOrphans(mixed bool) error {
	if g.options.All {
		return nil
	}
	declared, candidates := g.inManifests(), idsOf(g.candidates())
	abandoned := slices.DeleteFunc(sets.List(namespacesOf(candidates).Difference(namespacesOf(declared))),
		func(name string) bool { return name == "" })
	where := "outside any namespace"
	if len(abandoned) > 0 {
		where = "in " + strings.Join(abandoned, ", ")
	}
	switch {
	case len(candidates) > 0 && isOtherEnvironment(idsOf(g.Members), declared):
		return fmt.Errorf("the members of the set %s are %s, and these manifests declare nothing there. %s", g.set.Name,
			where, environmentAdvice)
	case mixed && len(abandoned) > 0:
		return fmt.Errorf("the set %s has members %s from another apply, and these manifests declare nothing there. %s",
			g.set.Name, where, environmentAdvice)
	}
	return nil
}
