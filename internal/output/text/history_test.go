package text

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
)

func TestHistoryLeavesOutOnlyTheBriefDriftOfARelease(t *testing.T) {
	began := time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)
	fields := []history.Field{{Path: ".spec.type", Change: "modified", Before: []byte(`"a"`), After: []byte(`"b\u001b"`)}}
	var out strings.Builder
	h := NewHistory(&out, Options{})
	for _, e := range []history.Event{
		{ID: "1", Type: history.Opened, Name: "shipped", Cause: report.Release},
		{ID: "2", Type: history.Opened, Name: "stuck", Cause: report.Release, State: report.Missing},
		{ID: "3", Type: history.Closed, Name: "shipped", Cause: report.Release, Opened: "1", Ending: history.Released},
		{ID: "4", Type: history.Release, Name: "shipped", Cause: report.Release, Action: report.Updated, Revision: "7", Fields: fields},
	} {
		e.Kind, e.Time, e.Since = "Service", began, began
		h.Add(&e)
	}
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	const want = `2026-01-05 09:30:00 UTC  Service stuck  missing (release)

2026-01-05 09:30:00 UTC  Service shipped  updated in a release, revision 7
  .spec.type  modified
    before  "a"
    after   "b\x1b"
`
	if d := cmp.Diff(want, out.String()); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestHistoryPrintsAShortGapOnce(t *testing.T) {
	began := time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)
	ended := began.Add(10 * time.Second)
	var out strings.Builder
	h := NewHistory(&out, Options{})
	h.Add(&history.Event{ID: "1", Type: history.Gap, Time: began, Since: began, Reason: "blind"})
	h.Add(&history.Event{ID: "2", Type: history.Gap, Time: ended, Since: began, Until: ended, Reason: "blind", Opened: "1"})
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); strings.Count(got, "blind") != 1 || !strings.Contains(got, "to 2026-01-05 09:30:10 UTC") {
		t.Errorf("it printed:\n%s", got)
	}
}
