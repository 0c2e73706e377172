package render

import (
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
)

// Summary describes what Write prints and what it lacks, as a report whose objects have no verdict.
func Summary(s *source.Snapshot) *report.Report {
	r := &report.Report{Notes: s.Notes}
	addErrors := func(application string, errs []*manifest.Error) {
		for _, err := range errs {
			r.Errors = append(r.Errors, report.Error{
				Reason: err.Reason, Message: err.Err.Error(), Source: err.Source.String(), Application: application,
			})
		}
	}
	counts := map[*source.Application]int{}
	for _, e := range entries(s) {
		r.Objects = append(r.Objects, &report.Object{})
		counts[e.application]++
	}
	addErrors("", s.Errors)
	for _, a := range s.Applications {
		addErrors(a.Name, a.Manifests.Errors)
		described := report.Application{Name: a.Name, State: report.Covered, Objects: counts[a], Behind: a.Behind}
		switch {
		case a.Name == "":
			continue
		case len(a.Manifests.Errors) > 0:
			described.State = report.Failed
		case a.Uncovered != "":
			described.State, described.Reason, described.Flag = report.Uncovered, a.Uncovered, a.Flag
		}
		r.Applications = append(r.Applications, described)
	}
	return r
}
