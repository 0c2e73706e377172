package text

import (
	"fmt"
	"io"
	"slices"

	"github.com/driftd/driftd/internal/output/diff"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// PlanSection is one part of a plan as people read it.
type PlanSection struct {
	Title string
	// Objects have only the fields that belong in the section.
	Objects []*report.PlannedObject
}

// PlanSections puts what would be lost first, then the proposal's own changes, and then the edits that stay.
// None is empty.
func PlanSections(plan *report.Plan) []PlanSection {
	const lost, failing, changed, staying = 0, 1, 2, 3
	sections := []PlanSection{
		lost:    {Title: "Edits that this deploy would wipe out"},
		failing: {Title: "Conflicts on which this deploy would fail"},
		changed: {Title: "The proposal's own changes"},
		staying: {Title: "Edits that stay"},
	}
	places := map[report.Effect]int{
		report.EffectOverwrite: lost, report.EffectConflict: failing, report.EffectChange: changed,
		report.EffectAdopt: staying, report.EffectSurvive: staying,
	}
	for _, o := range plan.Objects {
		for place := range sections {
			part := *o
			part.Fields = slices.DeleteFunc(slices.Clone(o.Fields),
				func(f report.PlannedField) bool { return places[f.Effect] != place })
			if len(part.Fields) > 0 || len(o.Fields) == 0 && place == changed {
				sections[place].Objects = append(sections[place].Objects, &part)
			}
		}
	}
	return slices.DeleteFunc(sections, func(s PlanSection) bool { return len(s.Objects) == 0 })
}

// WritePlan prints a plan's sections, its notes and errors, and a summary.
func WritePlan(w io.Writer, plan *report.Plan, options Options) error {
	p := newPrinter(w, options)
	for _, section := range PlanSections(plan) {
		p.paragraph()
		p.line(0, span{bold, "== " + section.Title})
		for _, o := range section.Objects {
			p.planned(o)
		}
	}
	rest := &report.Report{Errors: plan.Errors, Notes: plan.Notes}
	p.remarks(rest)
	p.problems(problemsOf(rest))
	p.paragraph()
	p.line(0, span{bold, PlanSummary(plan)})
	return p.out.Flush()
}

// Planned returns what WritePlan prints for one object, for another format to quote.
func Planned(o *report.PlannedObject) string { return capture(func(p *printer) { p.planned(o) }) }

// PlanSummary counts the objects by their action, and the edits by their effect.
func PlanSummary(plan *report.Plan) string {
	actions, effects := map[report.PlannedAction]int{}, map[report.Effect]int{}
	for _, o := range plan.Objects {
		isWritten := func(f report.PlannedField) bool { return f.Effect == report.EffectChange || f.Effect.Blocks() }
		if o.Action != report.Update || slices.ContainsFunc(o.Fields, isWritten) {
			actions[o.Action]++
		}
		for _, f := range o.Fields {
			effects[f.Effect]++
		}
	}
	summary := fmt.Sprintf("%d to create, %d to update, %d to delete; %s overwritten",
		actions[report.Create], actions[report.Update], actions[report.Delete],
		phrase.Count(effects[report.EffectOverwrite], "edit"))
	if n := effects[report.EffectConflict]; n > 0 {
		summary += ", " + phrase.Count(n, "conflict")
	}
	if n := len(plan.Errors); n > 0 {
		summary += "; incomplete: " + phrase.Count(n, "error")
	}
	return summary + prefix(" in ", plan.Cluster)
}

func (p *printer) planned(o *report.PlannedObject) {
	p.paragraph()
	p.line(0, span{bold, o.String()}, span{plain, "  "},
		span{yellow, string(o.Action)}, span{dim, prefix("  ", o.Source)})
	for _, f := range o.Fields {
		if f.Path == report.WholeObject {
			p.line(2, span{red, WholeObject(f)})
			continue
		}
		p.line(2, span{cyan, f.Path}, span{effectStyle(f.Effect), "  " + string(f.Effect)},
			span{plain, Authorship(f)}, span{dim, p.when(f.Time)})
		p.threeValues(f)
	}
	if o.Keep != "" && o.Blocks() {
		p.line(2, span{dim, "keep it  "}, span{plain, o.Keep})
	}
}

// WholeObject says what the field that stands for a whole object means.
func WholeObject(f report.PlannedField) string {
	if f.Effect == report.EffectConflict {
		return "it exists and is not this release's, so Helm fails without --take-ownership"
	}
	return "it was deleted" + prefix(" by ", f.User) + ", and would be back"
}

// Authorship reads ": set by USER with MANAGER", or as much of that as is known.
// It is empty for the proposal's own change.
func Authorship(f report.PlannedField) string {
	switch {
	case f.Effect == report.EffectChange:
		return ""
	case f.Live == nil:
		return ": removed" + By(f.User, f.Manager)
	}
	return ": set" + By(f.User, f.Manager)
}

func effectStyle(e report.Effect) style {
	if e.Blocks() {
		return red
	}
	return plain
}

// threeValues prints a field's values one above the other if each is a line,
// and else what the deploy would change as a diff.
func (p *printer) threeValues(f report.PlannedField) {
	live, proposed := diff.Values(f.Live, f.Proposed)
	deployed, _ := diff.Values(f.Deployed, f.Live)
	switch {
	case max(len(deployed), len(live), len(proposed)) <= 1:
		if f.Effect != report.EffectChange {
			p.value("deployed  ", plain, deployed, live)
		}
		p.value("live      ", plain, live, proposed)
		p.value("proposed  ", plain, proposed, live)
	case f.Effect == report.EffectAdopt || f.Effect == report.EffectSurvive:
		p.diff(deployed, live, "deployed", "live")
	default:
		p.diff(live, proposed, "live", "proposed")
	}
}
