package attribution

import (
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// WithUpcoming marks as a release whatever agrees with a revision that is being
// deployed, or has failed. Upcoming is the live object's comparison with that
// revision, or nil if the revision drops the object.
func (h *History) WithUpcoming(upcoming *compare.Result) *History {
	var differing *fieldpath.Set
	if upcoming != nil {
		differing = compare.PathsOf(upcoming.Findings)
	}
	return h.edited(func(i int, e Entry) Entry {
		var released bool
		if i == absencePosition {
			released = upcoming == nil
		} else {
			released = upcoming != nil && !fields.Overlaps(differing, h.Findings[i].Path)
		}
		if released {
			e.Cause = report.Release
			if e.Author != ByManifest && e.Author != ByDeployer {
				e.Author, e.Adopted = ByDeployer, true
			}
		}
		return e
	})
}
