package attribution

import (
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// WithUpcoming marks as a release whatever agrees with a revision that is being
// deployed, or has failed. Upcoming is the live object's comparison with that
// revision, or nil if the revision drops the object.
func (h *History) WithUpcoming(upcoming *compare.Result) *History {
	var differing pathIndex
	if upcoming != nil {
		differing = newPathIndex(upcoming.Findings)
	}
	return h.edited(func(i int, e Entry) Entry {
		released := upcoming == nil && i < 0
		if upcoming != nil && i >= 0 {
			released = true
			for range differing.overlapping(h.Findings[i].Path) {
				released = false
			}
		}
		if released {
			e.Cause = report.Release
			if e.Author != ByManifest {
				e.Author = ByDeployer
			}
		}
		return e
	})
}
