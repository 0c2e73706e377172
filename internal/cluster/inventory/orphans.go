package inventory

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Orphan is a member of the set that no source declares.
type Orphan struct {
	Resource informer.Resource
	// Live has only the object's metadata.
	Live *object.Live
	// Uncertain is set while something that might declare it cannot be read.
	Uncertain bool
	// Err is set if it was an orphan when last seen, and cannot be seen now.
	Err error
}

// Unjudged is what the sources hold, or may hold, beside the objects that they declare.
type Unjudged struct {
	// Objects are those that are skipped, or of a version that is not served. Each has a
	// namespace, which counts only if its kind turns out to be namespaced. The group does not count.
	Objects []object.ID
	// Unread is set if there may be more, which cannot be named.
	Unread bool
}

// carryOver adds to found the earlier orphans of a resource in a namespace that cannot be listed now.
func carryOver(
	found, earlier map[object.ID]Orphan, resource informer.Resource,
	namespace string, declared func(object.ID) bool, err error,
) {
	for id, orphan := range earlier {
		if orphan.Resource == resource && id.Namespace == namespace && !declared(id) {
			orphan.Err = err
			found[id] = orphan
		}
	}
}

// findOrphans adds the orphans among these objects to found.
func findOrphans(found map[object.ID]Orphan, set membership.Set, resource informer.Resource, objects []*object.Live,
	declared func(object.ID) bool, unjudged Unjudged,
) {
	held := sets.New[object.ID]()
	for _, id := range unjudged.Objects {
		if id.Kind == resource.Kind {
			id.Group = resource.Group
			if !resource.Namespaced {
				id.Namespace = ""
			}
			held.Insert(id)
		}
	}
	for _, live := range objects {
		id := resource.ID(live.Namespace, live.Name)
		if !declared(id) && !live.Terminating && set.Contains(live) && !held.Has(id) {
			found[id] = Orphan{Resource: resource, Live: live, Uncertain: unjudged.Unread}
		}
	}
}
