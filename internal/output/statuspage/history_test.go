package statuspage

import (
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
)

// record returns options whose history holds one change.
func record(c report.Change) Options {
	o := options(shop())
	history.NewRecorder(o.History, "", func(*history.Event) {}).Observe(c)
	return o
}

// pageText returns the words of a page, without their markup.
func pageText(page string) string {
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, " ")), " ")
}

func TestADeletionThatOnlyTheScanSawReadsAsOne(t *testing.T) {
	for cause, want := range map[report.Cause]string{
		report.Edit:    "in shop deleted by ada",
		report.Unclear: "in shop deleted unclear by ada",
		report.Release: "in shop release deleted",
	} {
		gone := &report.Object{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "flags", Cause: cause, User: "ada"}
		o := record(report.Change{Write: &report.Write{Object: gone, Action: report.Deleted}})
		if got := pageText(get(t, o, "/?view=history")); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in\n%s", cause, want, got)
		}
	}
}

func TestHistoryIsSearchedByWhatItsRowsSay(t *testing.T) {
	words := map[report.State]string{report.Drifted: "edited", report.Missing: "deleted", report.Undeclared: "made"}
	for state := range words {
		web := shop().Objects[3]
		web.State = state
		o := record(report.Change{After: web, New: web.Fields})
		for wordsState, word := range words {
			if found := rows(get(t, o, "/?view=history&q="+word)) == "web"; found != (wordsState == state) {
				t.Errorf("%s: found by %q: %t", state, word, found)
			}
		}
	}
}

func TestHistoryBetweenTwoTimes(t *testing.T) {
	web := shop().Objects[3]
	o := record(report.Change{After: web, New: web.Fields})
	for query, want := range map[string]string{
		"since=+1h+":                        "edited by rancher",
		"since=2h&until=1h+":                "No event matches",
		"since=1h&until=2h":                 "From must be earlier than To",
		"since=2026-01-05&until=2026-01-05": "From must be earlier than To",
	} {
		if got := pageText(get(t, o, "/?view=history&"+query)); !strings.Contains(got, want) {
			t.Errorf("%s: want %q in\n%s", query, want, got)
		}
	}
}

func TestTheTilesOfHistoryIgnoreItsSearch(t *testing.T) {
	o, tiles := options(shop()), regexp.MustCompile(`(?s)<nav id="counts".*?</nav>`)
	want := tiles.FindString(get(t, o, "/?view=history&namespace=shop"))
	if got := tiles.FindString(get(t, o, "/?view=history&namespace=shop&q=put+back")); got != want || want == "" {
		t.Errorf("the tiles are\n%s\nwant\n%s", got, want)
	}
}

func TestACustomKindIsFoundByItsShortName(t *testing.T) {
	web := shop().Objects[3]
	web.APIVersion, web.Kind = "networking.istio.io/v1", "VirtualService"
	o := record(report.Change{After: web, New: web.Fields})
	o.Report = func() *report.Report { return &report.Report{Objects: []*report.Object{web}} }
	o.KindNamed = func(word string) schema.GroupKind {
		return map[string]schema.GroupKind{"vs": web.ID().GroupKind(), "dr": {Group: "networking.istio.io", Kind: "DestinationRule"}}[word]
	}
	for query, want := range map[string]string{"q=vs": "web", "q=shop/vs/web": "web", "view=history&q=vs/web": "web", "q=dr/web": ""} {
		if got := rows(get(t, o, "/?"+query)); got != want {
			t.Errorf("%s finds %q, want %q", query, got, want)
		}
	}
	for kind, want := range map[string]bool{"vs": true, "dr": false} {
		if got := get(t, o, "/api/v1/history?kind="+kind); strings.Contains(got, "VirtualService") != want {
			t.Errorf("the history of %s is %s", kind, got)
		}
	}
}
