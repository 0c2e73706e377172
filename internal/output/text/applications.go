package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
)

// listedUncovered is how many of the applications with one reason are named, unless verbose.
const listedUncovered = 10

// declaredObjects prints those that have something to show, grouped by application. The paths' own come first.
func (p *printer) declaredObjects(r *report.Report) {
	var shown []*report.Object
	for _, o := range r.Objects {
		outOfSync := o.State != report.InSync && o.State != report.Unknown
		if !o.State.FromScan() && (outOfSync || len(o.Fields) > 0 || p.Verbose && len(o.Tolerated) > 0) {
			shown = append(shown, o)
		}
	}
	slices.SortStableFunc(shown, func(a, b *report.Object) int { return cmp.Compare(a.Application, b.Application) })
	revisions := map[string]string{}
	for _, a := range r.Applications {
		revisions[a.Name] = a.Revision
	}
	application := ""
	for _, o := range shown {
		if o.Application != application {
			application = o.Application
			p.paragraph()
			p.line(0, span{bold, "== " + application}, span{dim, prefix("  revision ", revisions[application])})
		}
		p.object(o)
	}
}

// uncovered prints each reason once, with the applications that it holds for.
func (p *printer) uncovered(applications []report.Application) {
	var reasons []string
	names := map[string][]string{}
	for _, a := range applications {
		if a.State == report.Uncovered {
			if names[a.Reason] == nil {
				reasons = append(reasons, a.Reason)
			}
			names[a.Reason] = append(names[a.Reason], a.Name)
		}
	}
	for _, reason := range reasons {
		listed, more := names[reason], ""
		if len(listed) > listedUncovered && !p.Verbose {
			listed, more = listed[:listedUncovered], " and "+plural(len(listed)-listedUncovered, "more application")+" (--verbose lists all)"
		}
		p.line(0, span{yellow, "uncovered: "}, span{plain, strings.Join(listed, ", ") + more + ": " + reason})
	}
}
