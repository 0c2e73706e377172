package statuspage

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSegments(t *testing.T) {
	for _, want := range []string{
		"", "web.yaml:7 is short", "see https://|git.|example.|com/|shop. Then", "system:|serviceaccount:|ci", "東京東京東京東京.|東京東京東京東京東京",
	} {
		if got := strings.Join(segments(strings.ReplaceAll(want, "|", "")), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestPhrases(t *testing.T) {
	got := phrases("paused until 2026-01-05T11:30:00Z: one\ntwo\u202e until 2026-99-05T11:30:00Z\n")
	want := []segment{
		{"paused until ", time.Date(2026, 1, 5, 11, 30, 0, 0, time.UTC)},
		{Text: ": one\ntwo\\u202e until 2026-99-05T11:30:00Z"},
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("phrases (-want +got):\n%s", d)
	}
}
