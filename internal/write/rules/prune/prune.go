// Package prune holds the rules against deleting: which of a set's members stay although no manifest declares
// them, and when nothing may be pruned at all. It sends no request: the package applyset lists and deletes.
//
// To add a rule, add a case in keep.go: to ownReason if it concerns an orphan itself, or to protection if it
// concerns what would go with one. A rule that stops the whole prune belongs in [Graph.Check].
package prune

import (
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Options says what a prune may delete.
type Options struct {
	// Declared are the objects that are applied as members of the set. A cluster-scoped object's namespace is ignored.
	Declared []object.ID
	// Skipped are in the manifests too, but are not applied. They are kept as declared objects are.
	Skipped []object.ID
	// Accepted are in no manifest, and are kept all the same.
	Accepted []object.ID
	// Only, if set, limits the prune to the members for which it holds.
	Only func(object.ID) bool
	// Also names the objects that may go although they hold data or other objects, as [NAMESPACE/]KIND/NAME.
	Also []string
	// All allows a prune by manifests that use none of the members' namespaces.
	All bool
	// Unlisted allows a prune although some kinds cannot be listed, and so may hold dependents that are not seen.
	Unlisted bool
	// Limit is the most objects that may go, those in cascades included.
	Limit int
	// Tools knows the deployers, and their marks against pruning.
	Tools *knowntools.Table
}

// Check says why nothing may be pruned, or returns nil. Call it after Survey.
func (g *Graph) Check() error {
	if err := g.checkNames(); err != nil {
		return err
	}
	return checkLimit(g.Decide(), g.options.Limit, g.set.Name)
}
