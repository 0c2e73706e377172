package source

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Scope says how much is asked of a source that finds its applications in the cluster.
type Scope struct {
	// Implied is set if no flag named the source. What the cluster lacks is then left out in
	// silence, and what the identity may not read is a note and no error.
	Implied bool
	// Namespace, if set, asks only for the applications that deploy there. Narrow drops the others
	// once their objects are known, so a source must leave out only those that it cannot read.
	Namespace string
}

// HasAnyIn reports whether an inventory has an object in a namespace.
func HasAnyIn(inventory sets.Set[object.ID], namespace string) bool {
	return slices.ContainsFunc(inventory.UnsortedList(), func(id object.ID) bool { return id.Namespace == namespace })
}

// Narrow returns a source with only the objects in a namespace, and the applications that have any.
// An object that names no namespace counts as being in its application's, even if it is cluster-scoped.
// An application that is not wholly known stays, and one whose name is exempt stays whole.
func Narrow(s Source, namespace string, exempt func(application string) bool) Source {
	return narrowed{s, namespace, exempt}
}

type narrowed struct {
	source    Source
	namespace string
	exempt    func(application string) bool
}

func (n narrowed) Run(ctx context.Context, publish func(*Snapshot)) {
	// An application that has not changed keeps its pointer.
	var previous map[*Application]*Application
	n.source.Run(ctx, func(whole *Snapshot) {
		part, current := *whole, make(map[*Application]*Application, len(whole.Applications))
		part.Applications = nil
		for _, a := range whole.Applications {
			kept, known := previous[a]
			if !known {
				kept = n.narrow(a)
			}
			current[a] = kept
			if kept != nil {
				part.Applications = append(part.Applications, kept)
			}
		}
		previous = current
		publish(&part)
	})
}

// narrow returns nil for an application that deploys nothing to the namespace.
func (n narrowed) narrow(a *Application) *Application {
	if n.exempt(a.Name) {
		return a
	}
	elsewhere := func(o *manifest.Object) bool { return cmp.Or(o.Namespace, a.Policy.Namespace) != n.namespace }
	part, manifests := *a, *a.Manifests
	manifests.Objects = slices.DeleteFunc(slices.Clone(manifests.Objects), elsewhere)
	part.Manifests = &manifests
	if len(manifests.Objects) < len(a.Manifests.Objects) {
		part.Whole = a.Manifests
	}
	whollyKnown := a.Uncovered == "" && len(manifests.Errors) == 0
	if whollyKnown && len(manifests.Objects) == 0 && a.Policy.Namespace != n.namespace {
		return nil
	}
	return &part
}
