package report

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/object"
)

// Change says that an object was judged again, or that its status moved.
type Change struct {
	// Before is nil for a first verdict, and After for an object that is no
	// longer declared. They are the same pointer if the verdict still stands.
	Before, After *Object
	// Live is the version that After is about, or nil. For an orphan or the scan's finding it may have only metadata.
	Live *object.Live
	// New holds the fields of After that are fresh drift: at a path that had no
	// finding, or with another live value. A spell of Unknown does not renew them.
	New []Field
	// Gone is set when the object has just been found missing.
	Gone bool
	// Redeclared is set if the object's manifest has just changed, and Revision is its application's.
	Redeclared bool
	Revision   string
	// Write is set for a write that no finding stands for.
	// Before and After are then both nil if the object has no verdict.
	Write *Write
	// Latency runs from the watch event's arrival to this verdict. It is zero
	// if no event led to a comparison.
	Latency time.Duration
}

// Action is what a write did to an object.
type Action string

// The actions.
const (
	Created Action = "created"
	Updated Action = "updated"
	Deleted Action = "deleted"
	// Removed is for an object that its application no longer declares, and that was not seen to be deleted.
	Removed Action = "removed"
)

// Write is a deployer's release of one object, a person's write to an object that was made by hand,
// or the deletion of an object that only the scan sees.
type Write struct {
	// Object has the identity, the application, the cause, and the author if known.
	// In its Fields, Desired is the value before the write and Live the one after, both masked.
	Object *Object
	Action Action
	// Revision is set if the write belongs to a newer revision than the Change's.
	Revision string
	// ResourceVersion may be empty. A second Write with the same one only corrects the user of the first.
	ResourceVersion string
}

// Repair is one attempt by the daemon to put an object back.
type Repair struct {
	// Object is the verdict that led to the attempt.
	Object *Object
	// Result is repaired, no_effect, refused or failed.
	Result string
	// Paths lists the fields that it set out to restore.
	Paths   []string
	Message string
}

// Users names those whose writes the repair undoes, as far as they are known, or returns "".
func (r Repair) Users() string {
	paths, users := sets.New(r.Paths...), sets.New(r.Object.User)
	for _, f := range r.Object.Fields {
		if paths.Has(f.Path) {
			users.Insert(f.User)
		}
	}
	return strings.Join(sets.List(users.Delete("")), ", ")
}
