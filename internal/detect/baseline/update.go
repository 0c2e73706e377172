package baseline

import (
	"cmp"
	"fmt"
	"time"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// View says what a report could have held. An entry for anything else is not stale.
type View struct {
	// Whole is set if the report is neither narrowed by a selection nor still being made.
	Whole bool
	// Orphans is set if orphans were looked for.
	Orphans bool
}

// Summarize counts the findings that the baseline accepted in a report, and names its stale entries.
// It returns nil if no baseline is in use.
func (b *Baseline) Summarize(r *report.Report, view View) *report.Baseline {
	if b.unused {
		return nil
	}
	summary, used, now := &report.Baseline{Location: b.path}, map[key]bool{}, time.Now()
	for _, o := range r.Objects {
		for _, t := range o.Tolerated {
			if t.Accepted {
				summary.Accepted++
				used[key{o.ID(), t.Path}] = true
			}
		}
	}
	covered := b.covered(r, view)
	for _, e := range b.sorted() {
		switch {
		case used[e.key] || !covered(e):
		case e.expired(now):
			expiry := phrase.Time(e.until)
			summary.Stale = append(summary.Stale, fmt.Sprintf("%s: %s: expired at %s", b.place(e), e.key, expiry))
		default:
			summary.Stale = append(summary.Stale, fmt.Sprintf("%s: %s: no longer matches", b.place(e), e.key))
		}
	}
	return summary
}

// covered returns a test of whether the report would show an entry's finding, if that still existed.
func (b *Baseline) covered(r *report.Report, view View) func(*entry) bool {
	states := map[object.ID]report.State{}
	for _, o := range r.Objects {
		if id := o.ID(); b.objects[id] {
			states[id] = o.State
		}
	}
	return func(e *entry) bool {
		if state, listed := states[e.id]; listed {
			return state != report.Unknown
		}
		if !view.Whole || len(r.Errors) > 0 {
			return false
		}
		switch state := report.State(e.change); {
		case state.FromScan():
			return r.Coverage != nil && len(r.Coverage.Unlisted) == 0
		case state == report.Orphaned:
			return view.Orphans
		}
		return true
	}
}

// Update says how to bring a baseline up to date with a report that was made without one.
type Update struct {
	Report *report.Report
	View   View
	// Findings are all of the report's.
	Findings []Finding
	// Reason and Until are for new entries. With Renew, those that are set also replace a matching entry's.
	Reason string
	Until  time.Time
	// By is who accepts.
	By    string
	Renew bool
	// DropOnly adds no entry. Only then are the entries dropped of objects that the report
	// lacks: they may belong to another command that shares the file.
	DropOnly bool
}

// Changes names the entries that an update wrote or dropped, in the file's order.
type Changes struct {
	Accepted, Dropped []string
	// Masked has the entries that accept what they did before, and now hold a salted digest in place of a credential.
	Masked []string
}

// Any reports whether the update changed anything.
func (c Changes) Any() bool { return len(c.Accepted)+len(c.Dropped)+len(c.Masked) > 0 }

// Update returns a baseline that accepts the findings, less the entries that no longer match.
func (b *Baseline) Update(u Update) (*Baseline, Changes) {
	next, now := &Baseline{path: b.path, notes: b.notes}, time.Now()
	masked := map[key]bool{}
	for _, f := range u.Findings {
		old := b.entries[f.key]
		if old != nil && !old.matches(f) {
			old = nil
		}
		stands := old != nil && !old.expired(now)
		keep := stands && (u.DropOnly || !u.Renew)
		switch {
		case keep && old.isOutdated(f):
			masked[f.key] = true
			next.add(newEntry(f, old.acceptance))
		case keep:
			next.add(old)
		case !u.DropOnly:
			t := acceptance{by: u.By, at: now.Truncate(time.Second), reason: u.Reason, until: u.Until}
			if old != nil {
				t.reason, t.notes = cmp.Or(t.reason, old.reason), old.notes
			}
			if stands {
				t.until = cmp.Or(t.until, old.until)
			}
			next.add(newEntry(f, t))
		}
	}
	var changes Changes
	u.View.Whole = u.View.Whole && u.DropOnly
	covered := b.covered(u.Report, u.View)
	for _, e := range b.sorted() {
		switch {
		case next.entries[e.key] != nil:
		case covered(e):
			changes.Dropped = append(changes.Dropped, e.String())
		default:
			next.add(e)
		}
	}
	for _, e := range next.sorted() {
		if masked[e.key] {
			changes.Masked = append(changes.Masked, e.String())
		} else if b.entries[e.key] != e {
			changes.Accepted = append(changes.Accepted, e.String()+"  "+e.change)
		}
	}
	return next, changes
}
