package applyset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/object"
)

// candidates returns the orphans that nothing about themselves protects.
func (g *graph) candidates() []*node {
	return slices.DeleteFunc(slices.Clone(g.orphans), func(n *node) bool { return g.ownReason(n) != "" })
}

// decide gives each orphan that must stay its reason, and returns the deletion
// of the others. One that stays may need another, so it repeats until none is added.
func (g *graph) decide() deletion {
	undecided := func(n *node) bool { return n.err == nil && !n.deleted }
	for _, n := range g.orphans {
		if reason := g.ownReason(n); reason != "" && undecided(n) {
			n.err = &KeptError{Reason: reason}
		}
	}
	for {
		d, changed := g.simulate(slices.DeleteFunc(slices.Clone(g.orphans), func(n *node) bool { return n.err != nil })), false
		for _, n := range d.roots {
			if kept := g.harm(n, d); kept != nil && undecided(n) {
				n.err, changed = kept, true
			}
		}
		if !changed {
			return d
		}
	}
}

// ownReason says why an orphan stays whatever else is deleted, or returns "".
func (g *graph) ownReason(n *node) string {
	switch {
	case n.declared:
		return "it is declared under another API group"
	case n.keepMark != "":
		return "it is marked " + n.keepMark
	case n.successor != "":
		return n.successor + " has deployed it since driftd did; to take it out of the set, remove its label " + membership.MemberLabel
	case g.mustStay[n.id] != "":
		return g.mustStay[n.id]
	case n.needsName && !g.isNamed(n):
		return "to delete it and all that it holds, add --prune-also " + g.suggestedName(n)
	}
	return ""
}

// harm says what deleting one root of d would break, or returns nil.
func (g *graph) harm(root *node, d deletion) *KeptError {
	if use := g.use(root, d); use != "" {
		return &KeptError{Reason: "it " + use, InUse: true}
	}
	for _, n := range d.cascades[root] {
		if protection := g.protection(n, d); protection != "" {
			return &KeptError{Reason: fmt.Sprintf("deleting it would also delete %s, which %s", n.id, protection)}
		}
	}
	return nil
}

// protection says why an object may not go in a cascade, as a verb phrase, or returns "".
func (g *graph) protection(n *node, d deletion) string {
	switch {
	case n.declared:
		return "is declared"
	case n.keepMark != "":
		return "is marked " + n.keepMark
	case n.inOtherSet:
		return "belongs to another set"
	case n.member:
		return "is kept"
	case g.mustStay[n.id] != "":
		return "must stay: " + g.mustStay[n.id]
	case n.needsName && !n.ephemeral && !g.isNamed(n):
		return "needs --prune-also " + qualifiedName(n.id)
	}
	return g.use(n, d)
}

// use names something that outlives d and needs the object, as a verb phrase, or returns "".
func (g *graph) use(n *node, d deletion) string {
	if users := slices.DeleteFunc(slices.Clone(g.users[n.id]), func(user *node) bool { return d.gone[user] }); len(users) > 0 {
		return "is still used by " + slices.MinFunc(users, func(a, b *node) int { return a.id.Compare(b.id) }).id.String()
	}
	if deletionPhase(n.id) == 1 && g.podsUnreadable[n.id.Namespace] {
		for _, workload := range g.contents[namespaceID(n.id.Namespace)] {
			if workload.mayHaveOldPods && !d.gone[workload] {
				return fmt.Sprintf("may be used by old pods of %s, and pods cannot be listed", workload.id)
			}
		}
	}
	return ""
}

// checkNames refuses a name in PruneOptions.Also that fits more than one object that could go.
func (g *graph) checkNames() error {
	reach := g.simulate(g.orphans).gone
	for _, name := range g.also {
		var fits []string
		for n := range reach {
			if n.needsName && matchesName(name, n.id) {
				fits = append(fits, qualifiedName(n.id))
			}
		}
		if len(fits) > 1 {
			slices.Sort(fits)
			return fmt.Errorf("--prune-also %s fits %d objects; name one of %s", name, len(fits), strings.Join(fits, ", "))
		}
	}
	return nil
}

func (g *graph) isNamed(n *node) bool {
	return slices.ContainsFunc(g.also, func(name string) bool { return matchesName(name, n.id) })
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
func (g *graph) suggestedName(n *node) string {
	namesake := func(other *node) bool { return other != n && other.id.Kind == n.id.Kind && other.id.Name == n.id.Name }
	if n.id.Namespace != g.set.Namespace || slices.ContainsFunc(g.orphans, namesake) {
		return qualifiedName(n.id)
	}
	return n.id.Kind + "/" + n.id.Name
}
