package rules

import (
	"fmt"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/object"
)

// CheckSet returns an error if the object is a member of a set other than this one.
func CheckSet(live *object.Live, set membership.Set) error {
	if set.Name == "" {
		return nil
	}
	if other := live.Metadata().Labels[membership.MemberLabel]; other != "" && other != set.ID() {
		return fmt.Errorf("it belongs to another set (%s): remove its label %s to move it",
			other, membership.MemberLabel)
	}
	return nil
}
