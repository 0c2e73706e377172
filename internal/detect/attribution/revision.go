package attribution

import "github.com/driftd/driftd/internal/report"

// WithOtherRevision is for a manifest that is not the deployed revision's. It gives each unclear difference the
// cause release. A missing object stays unclear if it is listed, that is, still in the deployer's inventory.
func (h *History) WithOtherRevision(listed bool) *History {
	return h.edited(func(i int, e Entry) Entry {
		if e.Cause == report.Unclear && (i >= 0 || !listed) {
			e.Cause = report.Release
		}
		return e
	})
}
