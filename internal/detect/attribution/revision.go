package attribution

import "github.com/driftd/driftd/internal/report"

// WithOtherRevision marks as a release each difference whose cause is unclear, for a manifest that
// is not the one that was deployed. The object's absence stays unclear if the deployer still lists it.
func (h *History) WithOtherRevision(listed bool) *History {
	return h.edited(func(i int, e Entry) Entry {
		if e.Cause == report.Unclear && (i >= 0 || !listed) {
			e.Cause = report.Release
		}
		return e
	})
}
