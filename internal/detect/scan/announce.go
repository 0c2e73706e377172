package scan

import (
	"cmp"
	"slices"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// announce tells the listener of a write that no finding stands for: a deployer's
// release, or a person's write to an object that was made by hand.
func (w *watch) announce(a *arrival) {
	action, cause, changes := report.Updated, report.Release, []change(nil)
	switch {
	case a.how == informer.Created && a.verdict.origin == deployed && !w.scanner.mayBeDeclaredSoon(a.live):
		action = report.Created
	case a.write == nil:
		return
	case a.verdict.origin == byHand:
		cause, changes = report.Edit, append(a.write.by(byPerson), a.write.by(byPersonOrDeployer)...)
	default:
		changes = a.write.by(byDeployer)
	}
	if action == report.Updated && len(changes) == 0 {
		return
	}

	s, id, live := w.scanner, a.id, a.live
	described := w.identify(id)
	described.Cause = cause
	for _, c := range changes {
		field := s.fieldOf(id, &c)
		field.Change, field.Cause = string(c.kind()), cause
		described.Fields = append(described.Fields, field)
	}
	notify := func(by Writer) {
		o := *described
		o.User, o.Impersonator, o.Fields = by.Name, by.Impersonator, slices.Clone(o.Fields)
		for i := range o.Fields {
			o.Fields[i].User, o.Fields[i].Impersonator = by.Name, by.Impersonator
		}
		write := &report.Write{Object: &o, Action: action, ResourceVersion: live.ResourceVersion}
		told := report.Change{Live: live, Write: write}
		if f := w.findings[id]; f != nil {
			told.Before, told.After = f.published, f.published
		}
		s.options.Notify(told)
	}
	notify(w.writerOf(a, notify))
}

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
		write := &report.Write{Object: o, Action: report.Deleted, ResourceVersion: resourceVersion}
		s.options.Notify(report.Change{Write: write})
	}
	notify(w.writerOf(a, notify))
}

// mayBeDeclaredSoon reports whether a source may be about to declare a new object.
// The engine then tells of its release.
func (s *Scanner) mayBeDeclaredSoon(live *object.Live) bool {
	c, meta := s.classifier(), live.Metadata()
	return s.options.HasSources && c.bearsToolsMark(meta) ||
		slices.Contains(s.options.Followed, c.comparator.Tools().DeployedBy(knowntools.MetadataOf(meta)))
}

func (c *change) kind() compare.Change {
	switch {
	case c.before == nil:
		return compare.Added
	case c.after == nil:
		return compare.Removed
	}
	return compare.Modified
}
