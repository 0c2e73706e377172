package format

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func TestEveryFormatAgreesWithTheStatus(t *testing.T) {
	clean := &report.Object{Kind: "K", Name: "a", State: report.InSync}
	missing := &report.Object{Kind: "K", Name: "b", State: report.Missing, Cause: report.Unclear}
	with := func(a report.Application) report.Report {
		return report.Report{Objects: []*report.Object{clean}, Applications: []report.Application{a}}
	}
	uncovered, behind := report.Application{State: report.Uncovered}, report.Application{State: report.Covered, Behind: "refused"}
	optional := report.Application{State: report.Uncovered, Optional: true}
	for name, c := range map[string]struct {
		report  report.Report
		failOn  FailOn
		status  Status
		heading string
	}{
		"clean":                 {report.Report{Objects: []*report.Object{clean}}, nil, Pass, "no drift"},
		"a clean scan":          {report.Report{Coverage: &report.Coverage{Other: 1}}, nil, Pass, "no drift"},
		"nothing seen":          {report.Report{Coverage: &report.Coverage{}}, nil, Trouble, "the check is incomplete"},
		"all missing":           {report.Report{Objects: []*report.Object{missing}}, nil, Drift, "the cluster has drifted"},
		"all missing, let pass": {report.Report{Objects: []*report.Object{missing}}, FailOn{"edit"}, Trouble, "the check is incomplete"},
		"one missing, let pass": {report.Report{Objects: []*report.Object{clean, missing}}, FailOn{"edit"}, Pass, "passed, with differences"},
		"uncovered":             {with(uncovered), nil, Drift, "an application is not compared"},
		"uncovered, let pass":   {with(uncovered), FailOn{"edit"}, Pass, "passed, with applications"},
		"optional":              {with(optional), nil, Pass, "passed, with applications"},
		"optional, but named":   {with(optional), FailOn{"uncovered"}, Drift, "an application is not compared"},
		"behind":                {with(behind), nil, Drift, "an application is behind"},
		"behind is a release":   {with(behind), FailOn{"release"}, Drift, "an application is behind"},
		"behind is not an edit": {with(behind), FailOn{"edit"}, Pass, "passed, with differences"},
	} {
		t.Run(name, func(t *testing.T) {
			c.failOn.RefuseBlindPass(&c.report)
			if got := c.failOn.Status(&c.report); got != c.status {
				t.Fatalf("the status is %d, want %d", got, c.status)
			}
			for _, several := range []bool{false, true} {
				says := func(format string, texts ...string) bool {
					var out bytes.Buffer
					if err := Write(&out, format, []Result{{Report: &c.report}}, Options{FailOn: c.failOn, Several: several}); err != nil {
						t.Fatal(err)
					}
					return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(out.String(), text) })
				}
				for what, holds := range map[string]bool{
					"Markdown's heading": says("markdown", "### driftd: "+c.heading),
					"the text":           c.status == Pass || !says("text", "no drift", "no findings"),
					"JUnit":              says("junit", "<failure", "<error") == (c.status != Pass),
					"SARIF":              says("sarif", `"level": "error"`) == (c.status != Pass),
				} {
					if !holds {
						t.Errorf("%s disagrees, with several %t", what, several)
					}
				}
			}
		})
	}
}
