package check

import (
	"slices"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source/helm"
)

// Request is what a command was asked to look at.
type Request struct {
	// Implied is set if no flag named any source, and GitOps if Flux and Argo CD are followed.
	Implied, GitOps bool
	Releases        []helm.Pattern
	// Selection is nil for all objects.
	Selection *selection.Selection
}

// Annotate compares a complete report with the request. What matches nothing becomes an error, so that
// a typo cannot pass for success, and what was not asked for is kept from failing the command.
func (req Request) Annotate(r *report.Report) {
	var names []string
	for i := range r.Applications {
		a := &r.Applications[i]
		a.Optional = a.State == report.Uncovered && (req.Implied || !req.GitOps && a.Flag == "--gitops")
		names = append(names, a.Name)
	}
	// Until the sources have loaded, a pattern may match what could not be read.
	if !r.LoadedAt.IsZero() {
		for _, pattern := range helm.Unmatched(req.Releases, names) {
			nothingSelected(r, "no Helm release matches --helm-releases="+pattern.String())
		}
	}
	if req.Selection == nil {
		return
	}
	if err := req.Selection.Unmatched(); err != nil {
		nothingSelected(r, err.Error()+req.advice(r))
	} else {
		keepSelectedApplications(r, req.Selection)
	}
}

// keepSelectedApplications keeps those that have a selected object, or whose objects are not known and may include one.
func keepSelectedApplications(r *report.Report, chosen *selection.Selection) {
	allFound := chosen.NamesOnly(r.Objects)
	keepApplications(r, func(a report.Application) bool {
		return a.Objects > 0 || !allFound && a.State != report.Covered
	})
}

// advice says what to type for a selection that matches nothing, and may have been meant as something else.
func (req Request) advice(r *report.Report) string {
	switch word := req.Selection.UnknownKind(); {
	case word != "" && !req.Implied && slices.Contains(req.Releases, helm.Any()):
		return "; to select Helm releases, write --helm-releases=" + word
	case slices.ContainsFunc(r.Applications, report.Application.IsUncovered):
		return ", but not every application is covered"
	case word != "":
		return ", and " + word + " is no file or folder either"
	case r.Coverage == nil:
		return "; --scan finds objects that nothing declares"
	default:
		return ""
	}
}

func nothingSelected(r *report.Report, message string) {
	r.Errors = append(r.Errors, report.Error{Reason: report.ReasonNothingSelected, Message: message})
}

// keepApplications drops the other applications from a report, with their errors.
func keepApplications(r *report.Report, keep func(report.Application) bool) {
	dropped := map[string]bool{}
	r.Applications = slices.DeleteFunc(r.Applications, func(a report.Application) bool {
		dropped[a.Name] = !keep(a)
		return dropped[a.Name]
	})
	r.Errors = slices.DeleteFunc(r.Errors, func(e report.Error) bool { return dropped[e.Application] })
	r.Skipped = slices.DeleteFunc(r.Skipped, func(s report.Skipped) bool { return dropped[s.Application] })
}
