package format

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// PlanStatus returns a plan's exit status.
func PlanStatus(plan *report.Plan) Status {
	switch {
	case len(plan.Errors) > 0:
		return Trouble
	case plan.Blocks():
		return Drift
	}
	return Pass
}

// WritePlan writes a plan in the format with that name.
func WritePlan(w io.Writer, name string, plan *report.Plan, options Options) error {
	return named(name).plan(w, plan, options)
}

func writePlanText(w io.Writer, plan *report.Plan, options Options) error {
	return text.WritePlan(w, plan, options.Text)
}

func writePlanJSON(w io.Writer, plan *report.Plan, _ Options) error { return plan.WriteJSON(w) }

func writePlanJUnit(w io.Writer, plan *report.Plan, _ Options) error {
	return writeSuites(w, newPlanSuite(plan))
}

func planHeading(plan *report.Plan) string {
	switch {
	case len(plan.Errors) > 0:
		return "the plan is incomplete"
	case !plan.Blocks():
		return "this deploy wipes out nothing"
	case slices.ContainsFunc(plan.Objects, overwrites):
		return "this deploy would wipe out edits"
	}
	return "this deploy would fail on a conflict"
}

func overwrites(o *report.PlannedObject) bool {
	return slices.ContainsFunc(o.Fields, func(f report.PlannedField) bool { return f.Effect == report.EffectOverwrite })
}

// writePlanMarkdown writes the sections as far as they fit.
// What would be lost comes first, so it is the last to be left out.
func writePlanMarkdown(w io.Writer, plan *report.Plan, _ Options) error {
	var page strings.Builder
	fmt.Fprintf(&page, "### driftd: %s\n\n%s", planHeading(plan), codeBlock(text.Safe(text.PlanSummary(plan))))
	rest := &report.Report{Errors: plan.Errors, Notes: plan.Notes}
	for _, block := range []string{text.Errors(rest), text.Remarks(rest)} {
		if block != "" {
			page.WriteString("\n" + codeBlock(block))
		}
	}
	for _, section := range text.PlanSections(plan) {
		page.WriteString("\n#### " + section.Title + "\n")
		for i, o := range section.Objects {
			block := "\n" + codeBlock(text.Planned(o))
			if page.Len()+len(block) > markdownLimit {
				page.WriteString("\n" + leftOut(len(section.Objects)-i, "objects") + "\n")
				break
			}
			page.WriteString(block)
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// newPlanSuite returns a suite with one test case for each object,
// which fails if the deploy would overwrite or conflict.
func newPlanSuite(plan *report.Plan) junitSuite {
	suite := junitSuite{Name: "driftd plan", Output: text.Safe(text.PlanSummary(plan))}
	for _, o := range plan.Objects {
		c := junitCase{Class: text.Safe(o.Object().ID().GroupKind().String()), Name: text.Safe(o.String())}
		if o.Blocks() {
			c.Failure = &junitOutcome{
				string(o.Action), "the deploy would overwrite an edit, or conflict",
				shortened(text.Planned(o), blockLimit),
			}
		}
		suite.add(c)
	}
	for _, e := range plan.Errors {
		suite.addError(e)
	}
	return suite
}

var planRules = []sarifRule{
	{string(report.EffectOverwrite), sarifMessage{"The deploy would undo an edit"}},
	{string(report.EffectConflict), sarifMessage{"The deploy would fail on what belongs to someone else"}},
}

// writePlanSARIF writes one result for each field that blocks the deploy.
func writePlanSARIF(w io.Writer, plan *report.Plan, options Options) error {
	var results []sarifResult
	for _, o := range plan.Objects {
		name := path.Join(o.Namespace, o.Object().ID().GroupKind().String(), o.Name)
		for _, f := range o.Fields {
			if !f.Effect.Blocks() {
				continue
			}
			message := fmt.Sprintf("%s: %s: %s%s; live %s; proposed %s", o, f.Path, f.Effect, text.Authorship(f),
				shortened(cmp.Or(string(f.Live), "absent"), cellLimit),
				shortened(cmp.Or(string(f.Proposed), "absent"), cellLimit))
			if f.Path == report.WholeObject {
				message = o.String() + ": " + text.WholeObject(f)
			}
			results = append(results, newSARIFResult(string(f.Effect), true, message,
				name+" "+f.Path, options.location(cmp.Or(f.Source, o.Source), name)))
		}
	}
	return options.writeSARIFRun(w, planRules, results, options.sarifFailures(plan.Errors, ""), len(plan.Errors) == 0)
}
