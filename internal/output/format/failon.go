package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// FailOn lists the causes and states that count as drift. Nil lists all but uncovered.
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

// Report reports whether any of the report's findings counts. It does not look at errors.
func (f FailOn) Report(r *report.Report) bool {
	return slices.ContainsFunc(r.Objects, f.object) || slices.ContainsFunc(r.Applications, f.application)
}

func (f FailOn) object(o *report.Object) bool {
	return hasFindings(o) && (f.lists(string(o.State), string(o.Cause)) ||
		slices.ContainsFunc(o.Fields, func(field report.Field) bool { return f.field(o, field) }))
}

func (f FailOn) field(o *report.Object, field report.Field) bool {
	return f.lists(string(o.State), string(field.Cause))
}

func (f FailOn) application(a report.Application) bool {
	return a.State == report.Uncovered && slices.Contains(f, string(report.Uncovered))
}

func (f FailOn) lists(state, cause string) bool {
	return f == nil || slices.Contains(f, state) || slices.Contains(f, cause)
}
