package attribution

import (
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// History is how an object came to be out of sync. It is nil for an object that is in sync, and is never modified.
type History struct {
	// Since is when the object went out of sync.
	Since time.Time
	// Findings are the comparison's, and Entries has one element for each.
	Findings []compare.Finding
	Entries  []Entry
	// Absence is set if the object is missing.
	Absence *Entry
}

// Entry is what is known of how one difference arrived.
type Entry struct {
	Author    Author
	Cause     report.Cause
	FirstSeen time.Time
	// Changed is the manager's time when this value was first seen. The time of
	// its managedFields entry moves on with every later write to any of its fields.
	Changed time.Time
	// ResourceVersion is that of the write, if it was seen on its own. For a
	// deletion, it is that of the last version before it.
	ResourceVersion string
	// User is who made the write, if that is known, and Impersonator who acted as that user.
	User, Impersonator string
	// Adopted is set if a release has taken over a value that someone else wrote.
	Adopted bool
}

// Step is what led to a comparison. It is the attribution of any difference that is new.
type Step struct {
	Author          Author
	ResourceVersion string
	User            User
	// First is set if the object has never been compared.
	First bool
	// Deploying is set while the deployer applies a revision, or deletes the application.
	Deploying bool
	Time      time.Time
}

// Next returns the history after one more comparison.
func (h *History) Next(result compare.Result, step Step) *History {
	if !result.Missing && !result.Undecided && len(result.Findings) == 0 {
		return nil
	}
	if h == nil {
		h = &History{Since: step.Time}
	}
	next := &History{Since: h.Since, Findings: result.Findings, Entries: make([]Entry, 0, len(result.Findings))}
	if result.Missing {
		next.Absence = h.absence(step)
	}
	for _, finding := range result.Findings {
		next.Entries = append(next.Entries, h.inherit(finding, step))
	}
	return next
}

// absence returns the entry of a missing object. A deletion during a release is
// taken for a part of it, unless the object is still missing when the release is over.
func (h *History) absence(step Step) *Entry {
	if h.Absence != nil {
		e := *h.Absence
		if e.Author == duringRelease && e.Cause == report.Release && !step.Deploying {
			e.Author, e.Cause = Unseen, report.Unclear
		}
		return &e
	}
	e := Entry{Author: step.Author, Cause: report.Unclear, FirstSeen: step.Time, ResourceVersion: step.ResourceVersion}
	if step.Author == ByManifest {
		e.Cause = report.Release
	} else if step.Deploying {
		e.Author, e.Cause = duringRelease, report.Release
	}
	return new(e.by(step.User))
}

// inherit returns a finding's entry, as far as it follows from the findings before it.
func (h *History) inherit(f compare.Finding, step Step) Entry {
	e := Entry{
		Author: step.Author, Cause: causeOf(f, step.Author), FirstSeen: step.Time, Changed: f.Time,
		ResourceVersion: step.ResourceVersion,
	}
	if step.Author == ByManifest && !step.First {
		e.Cause = report.Release // whoever wrote the live value, it was right until the manifest moved
	}
	for i, old := range compare.Overlapping(h.Findings, f.Path) {
		was := h.Entries[i]
		if len(old.Path) == len(f.Path) {
			e.FirstSeen = was.FirstSeen
			if old.SameLive(f) {
				if old.DesiredSum != f.DesiredSum || old.Change != f.Change {
					was.Author = ByManifest
				}
				if old.Manager != f.Manager && !IsBeingRemoved(f) {
					was.Changed, was.Cause = f.Time, causeOf(f, was.Author)
				}
				return was
			}
		}
		// An edit on top of a release must not make the release look like an edit, fit to be undone.
		switch {
		case e.Author == ByManifest:
		case was.Author == ByManifest,
			was.Author == ByDeployer && f.Class == compare.Nobody,
			was.Author != ByHand && old.Change == compare.Removed && f.Change == compare.Removed:
			e.Author = was.Author
		}
	}
	return e.by(step.User)
}

// Cause is the object's: one edit outweighs any release.
func (h *History) Cause() report.Cause {
	if h.Absence != nil {
		return h.Absence.Cause
	}
	for _, cause := range []report.Cause{report.Edit, report.Release} {
		if slices.ContainsFunc(h.Entries, func(e Entry) bool { return e.Cause == cause }) {
			return cause
		}
	}
	return report.Unclear
}

// NewSince returns the positions of the findings that an earlier history lacks
// or has with another live value, and whether the object has gone missing since.
func (h *History) NewSince(earlier *History) (findings []int, gone bool) {
	if h == nil {
		return nil, false
	}
	if earlier == nil {
		earlier = &History{}
	}
	for i, f := range h.Findings {
		if !earlier.has(f) {
			findings = append(findings, i)
		}
	}
	return findings, h.Absence != nil && earlier.Absence == nil
}

// has reports whether the same live value was found at the same path.
func (h *History) has(f compare.Finding) bool {
	for _, other := range compare.Overlapping(h.Findings, f.Path) {
		if f.SameLive(other) {
			return true
		}
	}
	return false
}

// absencePosition stands for a History's Absence among the positions of its Entries.
const absencePosition = -1

// edited returns a copy of the history with a change made to every entry.
func (h *History) edited(change func(position int, e Entry) Entry) *History {
	if h == nil {
		return nil
	}
	next := *h
	next.Entries = make([]Entry, len(h.Entries))
	for i, e := range h.Entries {
		next.Entries[i] = change(i, e)
	}
	if h.Absence != nil {
		next.Absence = new(change(absencePosition, *h.Absence))
	}
	return &next
}
