package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func busy() *report.Report {
	r := &report.Report{Coverage: &report.Coverage{Declared: 201, Deployed: 5, ByHand: 200}}
	for i := range 200 {
		name := fmt.Sprint("n", i)
		r.Objects = append(r.Objects,
			&report.Object{Kind: "ConfigMap", Name: name, State: report.Undeclared, Manager: "kubectl-create"},
			&report.Object{Kind: "Service", Name: name, Application: "flux:a/a", State: report.Drifted, Cause: report.Release,
				Fields: []report.Field{{Path: ".version", Change: "modified", Desired: quote("2"), Live: quote("1"), Hint: "undeployed"}}})
		r.Applications = append(r.Applications,
			report.Application{Name: "argocd:a/" + name, State: report.Uncovered, Reason: "no API", Flag: "--argocd-server"},
			report.Application{Name: "flux:b/" + name, State: report.Failed})
		r.Errors = append(r.Errors, report.Error{Reason: "Unreachable", Message: "no artifact", Application: "flux:b/" + name})
	}
	r.Objects = append(r.Objects, &report.Object{Kind: "Service", Name: "web", Application: "helm:z/z", State: report.Missing, Cause: report.Edit})
	return r
}

func TestABusyClusterFitsAScreen(t *testing.T) {
	got := render(t, busy(), Options{})
	headings := regexp.MustCompile(`(?m)^== .*`).FindAllString(got, -1)
	if !slices.Equal(headings, []string{"== helm:z/z", "== in no manifest", "== flux:a/a"}) || strings.Count(got, "\n") > 32 {
		t.Errorf("want edits first, in few lines:\n%s", got)
	}
	for _, want := range []string{
		"the same for 199 more objects", "the same for 199 more applications", "also for 199 more fields",
		"201 compared field by field, 205 by ownership alone", "give --argocd-server or their manifests",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
	if verbose := render(t, busy(), Options{Verbose: true}); strings.Count(verbose, "undeclared\n") != 200 {
		t.Error("--verbose leaves objects out")
	}
}
