package text

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/report"
)

// Result is one cluster's report, with the commands that answer it.
type Result struct {
	Report  *report.Report
	Example hint.Example
}

// WriteClusters prints a row for each cluster, and then the report of each that has more to say.
// Heading says in a few words how a cluster stands.
func WriteClusters(w io.Writer, clusters []Result, heading func(...*report.Report) string, options Options) error {
	p := newPrinter(w, options)
	var nameWidth, headingWidth int
	for _, c := range clusters {
		nameWidth = max(nameWidth, utf8.RuneCountInString(c.Report.Cluster))
		headingWidth = max(headingWidth, len(heading(c.Report)))
	}
	for _, c := range clusters {
		p.line(0, span{bold, fmt.Sprintf("%-*s  ", nameWidth, c.Report.Cluster)},
			span{plain, fmt.Sprintf("%-*s  ", headingWidth, heading(c.Report))}, span{dim, Row(c.Report)})
	}
	for _, c := range clusters {
		if !p.Verbose && FitsRow(c.Report) {
			continue
		}
		p.paragraph()
		p.line(0, span{bold, "#### " + c.Report.Cluster})
		p.Example = c.Example
		p.report(c.Report)
	}
	return p.out.Flush()
}

// Row returns a report in one line: its summary, or the error of a cluster that could not be asked.
func Row(r *report.Report) string {
	if len(r.Objects) == 0 && len(r.Errors) > 0 {
		first, _, _ := strings.Cut(r.Errors[0].Message, "\n")
		return Safe(first)
	}
	return capture(func(p *printer) { p.summary(r, len(problemsOf(r))) })
}

// FitsRow reports whether Row says all that there is to say of a report.
func FitsRow(r *report.Report) bool {
	if len(r.Objects) == 0 && len(r.Errors) == 1 && !strings.Contains(r.Errors[0].Message, "\n") {
		return Remarks(r) == ""
	}
	isOutOfSync := func(o *report.Object) bool { return o.State != report.InSync }
	return len(r.Errors) == 0 && !slices.ContainsFunc(r.Objects, isOutOfSync) && Remarks(r) == ""
}
