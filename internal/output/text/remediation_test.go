package text

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func TestAnObjectSaysWhyItIsNotRepaired(t *testing.T) {
	got := Object(&report.Object{Kind: "Secret", Name: "db", State: report.Drifted, Remediation: &report.Remediation{
		Message: "paused: an incident", Left: []report.Left{{Path: ".data.key", Reason: "it may be the only copy"}},
	}})
	if want := "  repair: paused: an incident\n  not repaired: .data.key: it may be the only copy"; !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant it to end in:\n%s", got, want)
	}
}
