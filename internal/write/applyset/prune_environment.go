package applyset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// mixedAnnotation is on the parent of a set that holds two environments, which driftd once allowed.
// Only it tells them apart from one environment, so it stays until the other has been pruned.
const mixedAnnotation = "driftd.io/mixed-environments"

const environmentAdvice = "If they are for another environment, give each its own --set or --namespace; " +
	"to delete the old members, use --prune --prune-all"

// CheckEnvironment refuses manifests that look like another environment's than the set's members.
// Once both were members, a prune would take each for the other's orphans.
func (w *Writer) CheckEnvironment(members, declared []object.ID) error {
	if len(members) == 0 || !isOtherEnvironment(members, declared) {
		return nil
	}
	return fmt.Errorf("these manifests use none of the namespaces of the members of the set %s. %s", w.set.Name,
		environmentAdvice)
}

// CheckEnvironment is [Writer.CheckEnvironment] for the members that BeginPrune found.
func (p *Pruner) CheckEnvironment() error {
	return p.set.CheckEnvironment(idsOf(p.members), p.graph.inManifests())
}

func (w *Writer) clearMixed(ctx context.Context) error {
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{mixedAnnotation: nil}}}
	return remediate.Explain(w.parent().patch(ctx, types.MergePatchType, lockManager, patch))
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

func idsOf(nodes []*node) (ids []object.ID) {
	for _, n := range nodes {
		ids = append(ids, n.id)
	}
	return ids
}

func (g *graph) inManifests() []object.ID {
	return sets.KeySet(g.declared).Delete(g.accepted...).UnsortedList()
}

// checkEnvironment refuses to prune by the manifests of another environment. Mixed is set if the parent has mixedAnnotation.
func (g *graph) checkEnvironment(members []*node, mixed bool) error {
	declared, candidates := g.inManifests(), idsOf(g.candidates())
	abandoned := slices.DeleteFunc(sets.List(namespacesOf(candidates).Difference(namespacesOf(declared))),
		func(name string) bool { return name == "" })
	where := "outside any namespace"
	if len(abandoned) > 0 {
		where = "in " + strings.Join(abandoned, ", ")
	}
	switch {
	case len(candidates) > 0 && isOtherEnvironment(idsOf(members), declared):
		return fmt.Errorf("the members of the set %s are %s, and these manifests declare nothing there. %s", g.set.Name,
			where, environmentAdvice)
	case mixed && len(abandoned) > 0:
		return fmt.Errorf("the set %s has members %s from another apply, and these manifests declare nothing there. %s",
			g.set.Name, where, environmentAdvice)
	}
	return nil
}
