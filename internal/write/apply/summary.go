package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// recordResults takes note of what a wave did, and prints it in the manifests' order.
func (a *applier) recordResults(tasks []*task) {
	for _, t := range tasks {
		id, m := t.target.Input.ID, t.target.Manifest
		for _, warning := range t.warnings {
			a.out.note(fmt.Sprintf("warning: %s: %s: %s", m.Source, id, warning))
		}
		if t.outcome == "" {
			continue
		}
		a.tally[t.outcome]++
		a.outcomes[m], a.left[m] = t.outcome, t.left
		if kind, _, ok := m.CRD(); ok && t.outcome != skipped {
			// An earlier run may have been killed just after it wrote the CRD.
			a.changedCRDs[kind] = t.outcome != unchanged ||
				rollout.Of(m.GroupVersionKind(), t.target.Input.Live).Stage == rollout.Pending
		}
		if t.outcome == created {
			a.created[m] = t.uid
			a.dryRunCreated[t.target.Resource.Resource+"/"+m.Name] = true
		}
		if t.outcome != unchanged || len(t.left) > 0 {
			a.announce(t.outcome, id, t.remark)
		}
		for _, f := range t.target.Result.Findings {
			if path := f.Path.String(); t.outcome == updated && !isLeft(t.left, path) {
				a.out.result("  " + undoing(f.Change) + " " + path)
			}
		}
		for _, l := range t.left {
			a.out.result("  left " + l.Path + ": " + l.Reason)
		}
	}
}

func isLeft(left []report.Left, path string) bool {
	return slices.ContainsFunc(left, func(l report.Left) bool { return l.Path == path })
}

// heldByOthers returns the declared values that are tolerated although no rule of the user's asks for that.
func heldByOthers(result compare.Result) (left []report.Left) {
	for _, t := range result.Tolerated {
		path := t.Path.String()
		if t.Change == compare.Modified && t.Rule == "" && !t.Accepted && !strings.HasPrefix(path, ".metadata") {
			left = append(left, report.Left{Path: path, Reason: t.Reason})
		}
	}
	return left
}

// undoing returns the sign of the write that undoes a change.
func undoing(change compare.Change) string {
	switch change {
	case compare.Added:
		return "-"
	case compare.Removed:
		return "+"
	}
	return "~"
}

func (a *applier) announce(outcome string, id object.ID, remark string) {
	if a.DryRun && outcome != unchanged {
		outcome = "would be " + outcome
	}
	a.out.result(fmt.Sprintf("%s %s%s", id, outcome, remark))
}

func (a *applier) summary() string {
	var parts []string
	for _, outcome := range []string{created, updated, adopted, handedOver, pruned, skipped, unchanged} {
		if a.tally[outcome] > 0 {
			parts = append(parts, fmt.Sprint(a.tally[outcome], " ", outcome))
		}
	}
	if len(a.failures) > 0 {
		parts = append(parts, phrase.Count(len(a.failures), "error"))
	}
	if len(parts) == 0 {
		parts = []string{"nothing changed"}
	}
	if a.DryRun {
		return "dry run: " + strings.Join(parts, ", ")
	}
	return strings.Join(parts, ", ")
}
