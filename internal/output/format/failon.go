package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// FailOn lists the causes and states that count as drift.
// Nil lists all, but for an optional application that is uncovered.
type FailOn []string

// FailOnWords returns the words that a FailOn may hold.
func FailOnWords() []string {
	return []string{
		string(report.Edit), string(report.Release), string(report.Unclear), string(report.Missing),
		string(report.Orphaned), string(report.Edited), string(report.Undeclared), string(report.Uncovered),
	}
}

// Validate refuses a word that could never match.
func (f FailOn) Validate() error {
	want := strings.Join(FailOnWords(), ", ")
	if f != nil && len(f) == 0 { // an unset variable in a pipeline must not turn the gate off
		return fmt.Errorf("--fail-on is empty: want some of %s", want)
	}
	for _, word := range f {
		if !slices.Contains(FailOnWords(), word) {
			return fmt.Errorf("--fail-on %q: want some of %s", word, want)
		}
	}
	return nil
}

// Status is a report's exit status. A higher one is worse.
type Status int

// The statuses.
const (
	Pass Status = iota
	Drift
	// Trouble is for anything unknown, and for any error.
	Trouble
)

// Status returns the worst status of these reports.
func (f FailOn) Status(reports ...*report.Report) Status {
	switch {
	case slices.ContainsFunc(reports, (*report.Report).Incomplete):
		return Trouble
	case slices.ContainsFunc(reports, f.fails):
		return Drift
	default:
		return Pass
	}
}

// RefuseBlindPass adds an error to a report that would pass although it has seen nothing in which to find drift.
func (f FailOn) RefuseBlindPass(r *report.Report) {
	if f.Status(r) != Pass {
		return
	}
	counts := r.Counts()
	declared := len(r.Objects) - counts[report.Edited] - counts[report.Undeclared] - counts[report.Orphaned]
	scanned := r.Coverage != nil && r.Coverage.Objects() > 0
	switch {
	case declared > 0 && counts[report.Missing] == declared:
		r.Errors = append(r.Errors, report.Error{Reason: reasonNothingDeployed,
			Message: "not one declared object exists, so no edit could be seen: " +
				"is this the right cluster and namespace?"})
	case len(r.Objects) == 0 && len(r.Skipped) == 0 && !scanned:
		r.Errors = append(r.Errors, report.Error{Reason: report.ReasonNothingSelected,
			Message: "found no object to compare: is this the right cluster and namespace?"})
	}
}

const reasonNothingDeployed = "NothingDeployed" // no declared object exists, and --fail-on would let that pass

// fails reports whether any of the report's findings counts. It does not look at errors.
func (f FailOn) fails(r *report.Report) bool {
	return slices.ContainsFunc(r.Objects, f.object) ||
		slices.ContainsFunc(r.Applications, f.uncovered) || slices.ContainsFunc(r.Applications, f.behind)
}

func (f FailOn) object(o *report.Object) bool {
	return o.HasFindings() && (f.lists(string(o.State), string(o.Cause)) ||
		slices.ContainsFunc(o.Fields, func(field report.Field) bool { return f.field(o, field) }))
}

func (f FailOn) field(o *report.Object, field report.Field) bool {
	return f.lists(string(o.State), string(field.Cause))
}

func (f FailOn) uncovered(a report.Application) bool {
	return a.State == report.Uncovered && (f == nil && !a.Optional || slices.Contains(f, string(report.Uncovered)))
}

// behind reports whether an application fails for being behind, which counts as a release.
func (f FailOn) behind(a report.Application) bool {
	return a.Behind != "" && (f == nil || slices.Contains(f, string(report.Release)))
}

func (f FailOn) lists(state, cause string) bool {
	return f == nil || slices.Contains(f, state) || slices.Contains(f, cause)
}
