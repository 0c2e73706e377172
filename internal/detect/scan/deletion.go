package scan

import (
	"cmp"

	"github.com/driftd/driftd/internal/report"
)

// announceDeletion tells the listener that an object which a deployer or a person made is gone. It is called with
// the lock held. One that was made by hand has a finding that ends, so only who deleted it is news.
func (w *watch) announceDeletion(a *arrival, origin origin) {
	s := w.scanner
	if origin != byHand && (origin != deployed || s.mayBeDeclaredSoon(a.live)) {
		return
	}
	id, resourceVersion, isTold := a.id, a.live.ResourceVersion, false
	notify := func(by Writer) {
		if origin == byHand && by.Name == "" && !isTold {
			return
		}
		isTold = true
		o := w.identify(id)
		// A deletion names no tool, and a person may well run the deployer that prunes its own object.
		o.User, o.Impersonator, o.Cause = by.Name, by.Impersonator, cmp.Or(by.Cause, report.Unclear)
		if origin == byHand {
			o.Cause = cmp.Or(by.Cause, report.Edit)
		}
		s.options.Notify(report.Change{Write: &report.Write{Object: o, Action: report.Deleted, ResourceVersion: resourceVersion}})
	}
	notify(w.writerOf(a, notify))
}
