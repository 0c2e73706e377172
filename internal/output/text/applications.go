package text

import "github.com/driftd/driftd/internal/report"

// applications prints the applications that have a revision waiting, and those that driftd cannot compare.
func (p *printer) applications(all []report.Application) {
	p.byReason("behind: ", all, func(a report.Application) string { return a.Behind })
	p.byReason("uncovered: ", all, func(a report.Application) string {
		if a.State != report.Uncovered {
			return ""
		}
		return a.Reason
	})
}

// byReason prints each reason once, with the applications that it holds for.
func (p *printer) byReason(label string, applications []report.Application, reasonOf func(report.Application) string) {
	var reasons []string
	names := map[string][]string{}
	for _, a := range applications {
		reason := reasonOf(a)
		if reason != "" && names[reason] == nil {
			reasons = append(reasons, reason)
		}
		names[reason] = append(names[reason], a.Name)
	}
	for _, reason := range reasons {
		p.line(0, span{yellow, label}, span{plain, p.names(names[reason]) + ": " + reason})
	}
}
