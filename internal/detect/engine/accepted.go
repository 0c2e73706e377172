package engine

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// historyWithAccepted returns the history that a comparison would have without a baseline, or nil if that accepts
// nothing of it. An accepted finding thereby keeps its user, and has it again when it is no longer accepted.
func (c *comparison) historyWithAccepted(result compare.Result, step attribution.Step) *attribution.History {
	accepts := false
	all := result
	all.Findings = nil
	for _, t := range result.Tolerated {
		switch {
		case t.Acceptance == nil:
			continue
		case t.Acceptance.Finding == nil:
			all.Missing = true
		default:
			all.Findings = append(all.Findings, *t.Acceptance.Finding)
		}
		accepts = true
	}
	if !accepts {
		return nil
	}
	all.Findings = append(all.Findings, result.Findings...)
	slices.SortFunc(all.Findings, func(a, b compare.Finding) int { return a.Path.Compare(b.Path) })
	return c.fullHistory().Next(all, step)
}

// fullHistory is the history with any accepted findings. The comparison may be nil.
func (c *comparison) fullHistory() *attribution.History {
	if c != nil && c.withAccepted != nil {
		return c.withAccepted
	}
	return c.historyOrNil()
}

// describeAcceptance returns nil for a difference that is tolerated for another reason.
func (c *comparison) describeAcceptance(t compare.Tolerated) *report.Acceptance {
	a, h := t.Acceptance, c.withAccepted
	if a == nil {
		return nil
	}
	described := &report.Acceptance{AcceptedBy: a.By, AcceptedAt: a.At, Why: a.Why, Until: a.Until}
	if a.Finding == nil {
		described.User = h.Absence.User
		return described
	}
	described.Desired, described.Live, described.Masked = a.Finding.Desired, a.Finding.Live, a.Finding.Masked
	byPath := func(f compare.Finding, path fieldpath.Path) int { return f.Path.Compare(path) }
	if i, found := slices.BinarySearchFunc(h.Findings, t.Path, byPath); found {
		described.User = h.Entries[i].User
	}
	return described
}
