package attribution

import (
	"maps"
	"slices"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/compare"
)

// Selection says which of an object's findings to undo, and why each of the others is left. It is never modified.
type Selection struct {
	of *Edits
	// reasons has one element for each finding, which is "" for one to undo.
	reasons []string
	// notByHand, if it is not nil, marks the findings that `driftd undo` is not asked to take back.
	notByHand []bool
	// wholeWrites is set if a write is undone whole or not at all.
	wholeWrites bool
}

func (e *Edits) newSelection(wholeWrites bool) Selection {
	return Selection{of: e, reasons: make([]string, len(e.edits)), wholeWrites: wholeWrites}
}

// Revertible selects what the mode edits undoes: people's edits of a value that is known to have been deployed.
func (e *Edits) Revertible() Selection {
	return e.newSelection(true).leave(func(i int) string {
		if reason := e.edits[i].protection.reason; reason != "" {
			return reason
		}
		return e.unseenSecretEdit(i)
	})
}

// Everything selects what the mode all undoes: every finding, but for a rollback and a release that is ahead of the files.
func (e *Edits) Everything() Selection {
	return e.newSelection(false).leave(func(i int) string {
		ed := e.edits[i]
		wasSeen := !ed.unseen || e.stored.Reason(e.result.Findings[i].Path) == byRelease
		if ed.protection.kind == byRelease && wasSeen {
			return "it came with a release that the manifest does not have yet"
		}
		if ed.protection.kind == byRollback {
			return ed.protection.reason
		}
		return e.unseenSecretEdit(i)
	})
}

func (e *Edits) unseenSecretEdit(i int) string {
	f := e.result.Findings[i]
	isValue := secret.Is(e.id) && f.Path[0].String() == ".data"
	if !isValue || f.Change != compare.Modified || !e.edits[i].unseen || f.Class == compare.Deployer {
		return ""
	}
	return "driftd did not see this value arrive, and it may be the only copy of a password that is in use"
}

// Leave also leaves each finding for which reason returns one.
func (s Selection) Leave(reason func(compare.Finding) string) Selection {
	return s.leave(func(i int) string { return reason(s.of.result.Findings[i]) })
}

// LeaveAll leaves every finding. Those that are left already keep their reasons.
func (s Selection) LeaveAll(reason string) Selection {
	return s.leave(func(int) string { return reason })
}

func (s Selection) leave(reason func(i int) string) Selection {
	if len(s.reasons) == 0 {
		return s
	}
	s.reasons = slices.Clone(s.reasons)
	left := map[int]int{} // a finding that is left, by its write
	for i, ed := range s.of.edits {
		if s.reasons[i] != "" {
			continue
		}
		s.reasons[i] = reason(i)
		if s.reasons[i] != "" {
			left[ed.write] = i
		}
	}
	for i, ed := range s.of.edits {
		if other, ok := left[ed.write]; ok && s.wholeWrites && s.reasons[i] == "" {
			together := "it came in one write with "
			if ed.unseen {
				together = "it may be one change with "
			}
			s.reasons[i] = together + s.of.result.Findings[other].Path.String() + ", which is left"
		}
	}
	return s
}

// LeaveToHealer leaves the declared values to a deployer that puts those back by itself. The additions
// stay selected, and with them what the same write removed: the deployer may fail to restore it beside them.
func (s Selection) LeaveToHealer(healer string) Selection {
	adds := map[int]bool{}
	for i, f := range s.of.result.Findings {
		if f.Change == compare.Added && s.reasons[i] == "" {
			adds[s.of.edits[i].write] = true
		}
	}
	s.reasons = slices.Clone(s.reasons)
	for i, f := range s.of.result.Findings {
		isHealed := f.Change == compare.Modified || f.Change == compare.Removed && !adds[s.of.edits[i].write]
		if isHealed && s.reasons[i] == "" {
			s.reasons[i] = healer + " puts it back"
		}
	}
	return s
}

// Findings returns those to undo.
func (s Selection) Findings() (findings []compare.Finding) {
	for i, reason := range s.reasons {
		if reason == "" {
			findings = append(findings, s.of.result.Findings[i])
		}
	}
	return findings
}

// Writes returns the findings to undo, write by write. It returns nil if writes need not be undone whole.
func (s Selection) Writes() (writes [][]compare.Finding) {
	positions := map[int]int{}
	for i, reason := range s.reasons {
		if reason != "" || !s.wholeWrites {
			continue
		}
		write := s.of.edits[i].write
		if _, ok := positions[write]; !ok {
			positions[write] = len(writes)
			writes = append(writes, nil)
		}
		writes[positions[write]] = append(writes[positions[write]], s.of.result.Findings[i])
	}
	return writes
}

// AddTracking returns tracking with the deployers' labels and annotations that the writes to undo removed.
func (s Selection) AddTracking(tracking knowntools.Metadata) knowntools.Metadata {
	for i, reason := range s.reasons {
		if reason == "" {
			tracking = merged(tracking, s.of.edits[i].lostTracking)
		}
	}
	return tracking
}

func merged(a, b knowntools.Metadata) knowntools.Metadata {
	union := func(a, b map[string]string) map[string]string {
		if len(b) == 0 {
			return a
		}
		both := maps.Clone(b)
		maps.Copy(both, a)
		return both
	}
	return knowntools.Metadata{Labels: union(a.Labels, b.Labels), Annotations: union(a.Annotations, b.Annotations)}
}

// Left returns the findings that are not to be undone, but for those in NotByHand.
func (s Selection) Left() []report.Left { return s.left(false) }

// NotByHand returns the findings that [Edits.ByHand] passed over, as no person's doing or as not asked for.
func (s Selection) NotByHand() []report.Left { return s.left(true) }

func (s Selection) left(notByHand bool) (left []report.Left) {
	for i, reason := range s.reasons {
		if reason != "" && notByHand == (s.notByHand != nil && s.notByHand[i]) {
			left = append(left, report.Left{Path: s.of.result.Findings[i].Path.String(), Reason: reason})
		}
	}
	return left
}
