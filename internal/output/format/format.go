// Package format writes the reports of check and status in each --output, and decides their exit status.
package format

import (
	"fmt"
	"io"
	"slices"

	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/report"
)

// Result is one cluster's report, with the commands that answer it.
type Result = text.Result

// format is one value of --output. Unless Options.Several is set, its report function is given one result.
type format struct {
	name   string
	report func(io.Writer, []Result, Options) error
	plan   func(io.Writer, *report.Plan, Options) error
}

var formats = []format{
	{"text", writeText, writePlanText},
	{"json", writeJSON, writePlanJSON},
	{"markdown", writeMarkdown, writePlanMarkdown},
	{"junit", writeJUnit, writePlanJUnit},
	{"sarif", writeSARIF, writePlanSARIF},
}

// Names returns the names of the formats.
func Names() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// named returns the format with a name, which must be among Names.
func named(name string) format { return formats[slices.Index(Names(), name)] }

// Write writes the results in the format with that name. Unless options.Several is set, there is one.
func Write(w io.Writer, name string, results []Result, options Options) error {
	return named(name).report(w, results, options)
}

func writeText(w io.Writer, results []Result, options Options) error {
	if options.Several {
		return text.WriteClusters(w, results, options.FailOn.heading, options.Text)
	}
	options.Text.Example = results[0].Example
	return text.Write(w, results[0].Report, options.Text)
}

func writeJSON(w io.Writer, results []Result, options Options) error {
	if options.Several {
		return report.WriteClusters(w, Reports(results))
	}
	return results[0].Report.WriteJSON(w)
}

// Reports returns the report of each result.
func Reports(results []Result) []*report.Report {
	reports := make([]*report.Report, len(results))
	for i, result := range results {
		reports[i] = result.Report
	}
	return reports
}

// heading says in a few words how reports stand. It agrees with their exit status.
func (f FailOn) heading(reports ...*report.Report) string {
	var objects []*report.Object
	var applications []report.Application
	for _, r := range reports {
		objects, applications = append(objects, r.Objects...), append(applications, r.Applications...)
	}
	switch {
	case f.Status(reports...) == Trouble:
		return "the check is incomplete"
	case slices.ContainsFunc(objects, f.object) && len(reports) > 1:
		return "a cluster has drifted"
	case slices.ContainsFunc(objects, f.object):
		return "the cluster has drifted"
	case slices.ContainsFunc(applications, f.behind):
		return "an application is behind"
	case slices.ContainsFunc(applications, f.uncovered):
		return "an application is not compared"
	case slices.ContainsFunc(objects, (*report.Object).HasFindings),
		slices.ContainsFunc(applications, report.Application.IsBehind):
		return "passed, with differences that are allowed"
	case slices.ContainsFunc(applications, report.Application.IsUncovered):
		return "passed, with applications that are not compared"
	default:
		return "no drift"
	}
}

// prefix is what sets one cluster's entries apart from the others'.
func (o Options) prefix(r *report.Report, separator string) string {
	if !o.Several {
		return ""
	}
	return fmt.Sprint(r.Cluster, separator)
}
