package prune

import (
	"fmt"
	"slices"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// KeptError says that an object was not pruned, since that would do harm.
type KeptError struct {
	Reason string
	// InUse is set if something still uses the object, which a rollout may end.
	InUse bool
}

func (e *KeptError) Error() string { return e.Reason }

// candidates returns the orphans that nothing about themselves protects.
func (g *Graph) candidates() []*Node {
	return slices.DeleteFunc(slices.Clone(g.Orphans), func(n *Node) bool { return g.ownReason(n) != "" })
}

// MayDelete reports whether the prune might delete anything.
func (g *Graph) MayDelete() bool { return len(g.candidates()) > 0 }

// Decide gives each orphan that must stay its reason, and returns the deletion
// of the others. One that stays may need another, so it repeats until none is added.
func (g *Graph) Decide() Deletion {
	undecided := func(n *Node) bool { return n.Err == nil && !n.Deleted }
	for _, n := range g.Orphans {
		if reason := g.ownReason(n); reason != "" && undecided(n) {
			n.Err = &KeptError{Reason: reason}
		}
	}
	for {
		roots := slices.DeleteFunc(slices.Clone(g.Orphans), func(n *Node) bool { return n.Err != nil })
		d, changed := g.simulate(roots), false
		for _, n := range d.Roots {
			if kept := g.harm(n, d); kept != nil && undecided(n) {
				n.Err, changed = kept, true
			}
		}
		if !changed {
			return d
		}
	}
}

// ownReason says why an orphan stays whatever else is deleted, or returns "".
func (g *Graph) ownReason(n *Node) string {
	switch {
	case n.declared:
		return "it is declared under another API group"
	case n.keepMark != "":
		return "it is marked " + n.keepMark
	case n.successor != "":
		return n.successor + " has deployed it since driftd did; " +
			"to take it out of the set, remove its label " + membership.MemberLabel
	case g.mustStay[n.ID] != "":
		return g.mustStay[n.ID]
	case n.needsName && !g.isNamed(n):
		return "to delete it and all that it holds, add --prune-also " + g.suggestedName(n)
	}
	return ""
}

// harm says what deleting one root of d would break, or returns nil.
func (g *Graph) harm(root *Node, d Deletion) *KeptError {
	if use := g.use(root, d); use != "" {
		return &KeptError{Reason: "it " + use, InUse: true}
	}
	for _, n := range d.Cascades[root] {
		if protection := g.protection(n, d); protection != "" {
			return &KeptError{Reason: fmt.Sprintf("deleting it would also delete %s, which %s", n.ID, protection)}
		}
	}
	return nil
}

// protection says why an object may not go in a cascade, as a verb phrase, or returns "".
func (g *Graph) protection(n *Node, d Deletion) string {
	switch {
	case n.declared:
		return "is declared"
	case n.keepMark != "":
		return "is marked " + n.keepMark
	case n.inOtherSet:
		return "belongs to another set"
	case n.member:
		return "is kept"
	case g.mustStay[n.ID] != "":
		return "must stay: " + g.mustStay[n.ID]
	case n.needsName && !n.ephemeral && !g.isNamed(n):
		return "needs --prune-also " + qualifiedName(n.ID)
	}
	return g.use(n, d)
}

// use names something that outlives d and needs the object, as a verb phrase, or returns "".
func (g *Graph) use(n *Node, d Deletion) string {
	users := slices.DeleteFunc(slices.Clone(g.users[n.ID]), func(user *Node) bool { return d.gone[user] })
	if len(users) > 0 {
		return "is still used by " + slices.MinFunc(idsOf(users), object.ID.Compare).String()
	}
	if DeletionPhase(n.ID) == 1 && g.podsUnreadable[n.ID.Namespace] {
		for _, workload := range g.contents[namespaceID(n.ID.Namespace)] {
			if workload.mayHaveOldPods && !d.gone[workload] {
				return fmt.Sprintf("may be used by old pods of %s, and pods cannot be listed", workload.ID)
			}
		}
	}
	return ""
}

// Recheck returns a *KeptError if a newer version of an orphan may no longer be deleted.
func (g *Graph) Recheck(n *Node, live *object.Live) error {
	if live.UID != n.uid || !g.set.Contains(live) {
		return &KeptError{Reason: "it is no longer the member of the set that was found"}
	}
	if mark := g.options.Tools.KeepMark(knowntools.MetadataOf(live.Metadata())); mark != "" {
		return &KeptError{Reason: "it is marked " + mark}
	}
	return nil
}
