package engine

import (
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/pkg/compare"
)

func TestAnAcceptedFindingKeepsItsUser(t *testing.T) {
	finding := compare.Finding{Path: fieldpath.MakePathOrDie("data", "a"), Change: compare.Modified, Live: []byte(`"red"`)}
	open := compare.Result{Findings: []compare.Finding{finding}}
	tolerated := compare.Tolerated{Path: finding.Path, Accepted: true, Acceptance: &compare.Acceptance{By: "bob", Finding: &finding}}
	accepted := compare.Result{Tolerated: []compare.Tolerated{tolerated}}

	c := &comparison{history: (*attribution.History)(nil).Next(open, attribution.Step{User: attribution.User{Name: "ada"}})}
	for range 2 {
		c = &comparison{withAccepted: c.historyWithAccepted(accepted, attribution.Step{})}
	}
	if got := c.describeAcceptance(tolerated); got.User != "ada" || got.AcceptedBy != "bob" || string(got.Live) != `"red"` {
		t.Errorf("got %+v", got)
	}
	if user := c.fullHistory().Next(open, attribution.Step{}).Entries[0].User; user != "ada" {
		t.Errorf("once it is no longer accepted, its user is %q", user)
	}
}
