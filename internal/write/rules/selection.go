package rules

import (
	"slices"

	"github.com/driftd/driftd/internal/report"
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

// Leave also leaves each finding for which reason returns one.
func (s Selection) Leave(reason func(compare.Finding) string) Selection {
	return s.leave(func(i int) string { return reason(s.of.result.Findings[i]) })
}

// WithoutHarm also leaves the findings that one of the fieldRules withholds from a repair.
func (s Selection) WithoutHarm(subject Subject) Selection {
	withheld, err := subject.Withheld(ForRepair)
	if err != nil {
		return s.LeaveAll(err.Error())
	}
	reasons := map[string]string{}
	for _, left := range withheld {
		reasons[left.Path.String()] = left.Reason
	}
	return s.Leave(func(f compare.Finding) string { return reasons[f.Path.String()] })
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
