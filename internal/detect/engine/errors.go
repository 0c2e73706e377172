package engine

import (
	"errors"
	"fmt"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// The engine's own reasons for an error. The others come from the packages that it reads.
const (
	reasonDuplicate       = "DuplicateObject" // two sources declare one object differently
	reasonIncomparable    = "Incomparable"    // the manifest and the live object could not be compared
	reasonUnreadManifests = "ManifestsUnread" // a set's member may be an orphan, or in a file that does not load
	reasonOverdue         = "VerdictOverdue"  // the object or its source has changed, and its verdict is held up
)

// manifestError is an error that the manifests are to blame for.
type manifestError struct {
	reason  string
	source  manifest.Source
	message string
}

func (e *manifestError) Error() string { return e.message }

func incomparable(id object.ID, m *manifest.Object, err error) error {
	if problem, ok := errors.AsType[*compare.Error](err); ok {
		return &manifestError{problem.Reason, m.Locate(problem.Steps), fmt.Sprintf("%s: %s", id, problem.Message)}
	}
	return &manifestError{reasonIncomparable, m.Source, fmt.Sprintf("compare %s: %v", id, err)}
}
