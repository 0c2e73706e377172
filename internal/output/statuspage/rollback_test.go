package statuspage

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func TestRollbackIsOfferedWhereItUndoesTheDrift(t *testing.T) {
	const command = "helm rollback web 7 --namespace shop --server-side=false"
	for name, c := range map[string]struct {
		change  func(*report.Object, *report.Application)
		offered bool
	}{
		"a changed field":        {func(*report.Object, *report.Application) {}, true},
		"a deleted object":       {func(o *report.Object, _ *report.Application) { o.State, o.Fields = report.Missing, nil }, true},
		"only an added field":    {func(o *report.Object, _ *report.Application) { o.Fields[0].Change = "added" }, false},
		"an upgrade under way":   {func(o *report.Object, _ *report.Application) { o.Cause = report.Release }, false},
		"an unreadable record":   {func(_ *report.Object, a *report.Application) { a.State = report.Failed }, false},
		"a Flux Kustomization":   {func(_ *report.Object, a *report.Application) { a.Name = "flux:shop/web" }, false},
		"a name that is no word": {func(_ *report.Object, a *report.Application) { a.Name = "helm:shop/web;id" }, false},
	} {
		o := &report.Object{Kind: "Service", Name: "web", State: report.Drifted, Cause: report.Edit, Fields: []report.Field{{Path: ".spec.type", Change: "modified"}}}
		a := report.Application{Name: "helm:shop/web", State: report.Covered, Revision: "7"}
		c.change(o, &a)
		o.Application = a.Name
		page := get(t, options(&report.Report{Objects: []*report.Object{o}, Applications: []report.Application{a}}), "/")
		if strings.Contains(page, "helm rollback") != c.offered || c.offered && !strings.Contains(page, command) {
			t.Errorf("%s: want offered=%t in\n%s", name, c.offered, page)
		}
	}
}
