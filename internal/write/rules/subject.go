package rules

import (
	"time"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Subject is a declared object that driftd may be about to write, with all that the rules know of it.
type Subject struct {
	// The verdict's Input.Live is the version that was judged, or nil for an absent object.
	engine.Verdict
	Comparator *compare.Comparator
	// Former, if known, is the object as it was when last in sync. It names the
	// deployer once a deletion or an edit has wiped that from the cluster.
	Former *object.Live
	// Previous, if known, is the last version whose replica count had not drifted.
	// An undeclared count goes back to its count. Without it, such a count stays.
	Previous *object.Live
	// MinReplicas is the minimum of an autoscaler that the manifests declare for
	// the object, or 0. Live autoscalers are in Input.
	MinReplicas int64
	// LastChange is set by a writer that deploys the manifest. It is [manifest.Object.LastChange].
	LastChange func() time.Time
	// SharesFiles is set if that change may have been to another object.
	SharesFiles bool
	// Overwrite lets the manifest replace or delete a Secret's values, and write a ${VARIABLE}, whatever is live.
	Overwrite bool
}

// basis says how far a manifest can be taken for what was deployed.
type basis int

const (
	// fromFiles is for plain manifests. They stand for what was deployed, unless the object shows otherwise.
	fromFiles basis = iota
	// fromCheckout is for a deployer's source at a revision that it may not have deployed.
	// Only a value that was seen live counts.
	fromCheckout
	// fromRecord is for what the deployer says it deployed.
	fromRecord
)

func (s Subject) basis() basis {
	switch {
	case s.Policy.Deployed:
		return fromRecord
	case s.Object.Application != "":
		return fromCheckout
	}
	return fromFiles
}

// is reports whether the object is of a kind, written as "Secret" or "StatefulSet.apps".
func (s Subject) is(kind string) bool { return s.Input.ID.GroupKind().String() == kind }
