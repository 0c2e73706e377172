package deploy

import (
	"fmt"
	"strings"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// conclude takes note of what a wave did, and prints it in the manifests' order.
func (a *applier) conclude(tasks []*task) {
	for _, t := range tasks {
		for _, warning := range t.warnings {
			a.out.note(fmt.Sprintf("warning: %s: %s: %s", t.verdict.Manifest.Source, t.target.Input.ID, warning))
		}
		if t.outcome == "" {
			continue
		}
		a.tally[t.outcome]++
		m := t.verdict.Manifest
		if kind, ok := defines(m); ok {
			// An earlier run may have been killed just after it wrote the definition.
			a.redefined[kind] = t.outcome != unchanged ||
				remediate.Rollout(m.GroupVersionKind(), t.target.Input.Live).Stage == remediate.Pending
		}
		if t.outcome == created {
			a.created[m] = t.uid
			a.imagined[t.target.Resource.Resource+"/"+m.Name] = true
		}
		if t.outcome != unchanged {
			a.announce(t.outcome, t.target.Input.ID, t.remark)
		}
		for _, f := range t.verdict.Object.Fields {
			a.out.result("  " + undoing(f.Change) + " " + f.Path)
		}
	}
}

func undoing(change string) string {
	switch compare.Change(change) {
	case compare.Added:
		return "-"
	case compare.Removed:
		return "+"
	}
	return "~"
}

func (a *applier) announce(outcome string, id object.ID, remark string) {
	if a.DryRun {
		outcome = "would be " + outcome
	}
	a.out.result(fmt.Sprintf("%s %s%s", id, outcome, remark))
}

func (a *applier) summary() string {
	var parts []string
	for _, outcome := range []string{created, updated, adopted, pruned, unchanged} {
		if a.tally[outcome] > 0 {
			parts = append(parts, fmt.Sprint(a.tally[outcome], " ", outcome))
		}
	}
	switch n := len(a.failures); {
	case n == 1:
		parts = append(parts, "1 error")
	case n > 1:
		parts = append(parts, fmt.Sprint(n, " errors"))
	}
	if a.DryRun {
		return "dry run: " + strings.Join(parts, ", ")
	}
	return strings.Join(parts, ", ")
}
