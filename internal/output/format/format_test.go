package format

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
)

// hostile tries to leave each format's quoting.
const hostile = "PAYLOAD`` ```\n```\n| @all <img src=x> [a](http://x) \\| ]]></testcase> {0} \x1b\x00"

func sample() *report.Report {
	value, _ := json.Marshal(hostile)
	return &report.Report{
		Objects: []*report.Object{
			{APIVersion: "v1", Kind: "ConfigMap", Name: "clean", Source: "a.yaml:1", State: report.InSync},
			{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: hostile, Source: "my web.yaml:1", State: report.Drifted, Cause: report.Edit, Fields: []report.Field{
				{Path: ".a" + hostile, Change: "modified", Source: "my web.yaml:16", Desired: []byte("1"), Live: value, Manager: hostile, Cause: report.Edit},
				{Path: ".b", Change: "removed", Desired: []byte("1"), Cause: report.Unclear},
			}},
			{APIVersion: "v1", Kind: "Service", Name: "gone", Source: "helm:shop/web", State: report.Missing, Cause: report.Release},
			{APIVersion: "v1", Kind: "Secret", Name: "db", Source: "a.yaml:9", State: report.Unknown, Reason: "Forbidden", Message: hostile},
		},
		Errors: []report.Error{
			{Reason: "Forbidden", Message: hostile, Source: "a.yaml:9", Object: "Secret db"},
			{Reason: "ManifestSyntax", Message: "invalid YAML", Source: "bad.yaml:3"},
		},
		Applications: []report.Application{{Name: "flux:a/b", State: report.Uncovered, Reason: hostile}},
		Notes:        []string{hostile},
	}
}

func written(t *testing.T, format string, r *report.Report) []byte {
	t.Helper()
	locate := func(file string) string {
		if strings.HasSuffix(file, ".yaml") {
			return "manifests/" + file
		}
		return ""
	}
	var out bytes.Buffer
	if err := Write(&out, format, []Result{{Report: r}}, Options{FailOn: FailOn{"edit"}, Locate: locate}); err != nil {
		t.Fatal(err)
	}
	if bytes.ContainsAny(out.Bytes(), "\x1b\x00") {
		t.Errorf("control characters in %q", out.Bytes())
	}
	return out.Bytes()
}

func TestFailOn(t *testing.T) {
	for words, want := range map[string]bool{"edit": true, "unclear": true, "release": true, "missing": true, "uncovered": true, "orphaned edited undeclared": false} {
		if got := FailOn(strings.Fields(words)).fails(sample()); got != want {
			t.Errorf("--fail-on %s: got %t", words, got)
		}
	}
	if (FailOn{"drifted"}).Validate() == nil || (FailOn{}).Validate() == nil || FailOn(FailOnWords()).Validate() != nil {
		t.Error("want only the listed words")
	}
}

// outsideCode returns the Markdown that is in no code block or code span, by CommonMark's rules.
func outsideCode(markdown string) string {
	var out strings.Builder
	ticks, fence := regexp.MustCompile("`+"), ""
	for line := range strings.Lines(markdown) {
		if run := ticks.FindString(line); fence != "" {
			if strings.TrimSpace(line) == run && len(run) >= len(fence) {
				fence = ""
			}
			continue
		} else if strings.HasPrefix(line, "```") {
			fence = run
			continue
		}
		for cell := range strings.SplitSeq(line, "|") {
			open, from := "", 0
			for _, at := range ticks.FindAllStringIndex(cell, -1) {
				if run := cell[at[0]:at[1]]; open == "" {
					out.WriteString(cell[from:at[0]])
					open, from = run, at[0]
				} else if run == open {
					open, from = "", at[1]
				}
			}
			out.WriteString(cell[from:])
		}
	}
	return out.String()
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	page := string(written(t, "markdown", sample()))
	if markup := outsideCode(page); strings.Contains(markup, "PAYLOAD") || strings.Contains(markup, "@all") || !strings.Contains(markup, "drifted (edit)") {
		t.Errorf("outside code:\n%s\nin:\n%s", markup, page)
	}
	if !strings.Contains(page, "`manifests/my web.yaml:1`") || !strings.Contains(page, "the check is incomplete") {
		t.Errorf("got:\n%s", page)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := &report.Report{}
	for i := range 3000 {
		long := strings.Repeat("`", 400) + fmt.Sprint(i)
		r.Objects = append(r.Objects, &report.Object{Kind: "K", Name: long, State: report.Missing})
		r.Errors, r.Notes = append(r.Errors, report.Error{Message: long}), append(r.Notes, long)
	}
	r.Objects = append(r.Objects, &report.Object{Kind: "K", Name: "tampered", State: report.Missing, Cause: report.Edit})
	if page := string(written(t, "markdown", r)); len(page) > 65_536 || !strings.Contains(page, "K tampered") || !strings.Contains(page, "more objects do not fit") {
		t.Errorf("%d bytes, ending in %s", len(page), page[len(page)-200:])
	}
}

func TestJUnit(t *testing.T) {
	var suites junitSuites
	if err := xml.Unmarshal(written(t, "junit", sample()), &suites); err != nil {
		t.Fatal(err)
	}
	s := suites.Suites[0]
	if d := cmp.Diff([]int{6, 6, 1, 2, 2}, []int{len(s.Cases), s.Tests, s.Failures, s.Errors, s.Skipped}); d != "" {
		t.Fatalf("cases, tests, failures, errors and skipped (-want +got):\n%s", d)
	}
	if detail := s.Cases[1].Failure.Detail; !strings.Contains(detail, "</testcase>") || !strings.Contains(detail, "manifests/my web.yaml") {
		t.Errorf("got %s", detail)
	}
}

func TestSARIF(t *testing.T) {
	var log sarifLog
	if err := json.Unmarshal(written(t, "sarif", sample()), &log); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, r := range log.Runs[0].Results {
		at := r.Locations[0].Physical
		got = append(got, fmt.Sprint(r.Rule, " ", r.Level, " ", at.Artifact.URI, " ", at.Region.StartLine))
		if text := r.Message.Text; strings.Contains(text, "](") || strings.Contains(text, " {0} ") {
			t.Errorf("a link or a placeholder in %s", text)
		}
	}
	want := []string{
		"drifted error manifests/my%20web.yaml 16", "drifted warning manifests/my%20web.yaml 1",
		"missing warning cluster/Service/gone 1", "uncovered warning cluster/flux:a/b 1",
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Errorf("results (-want +got):\n%s", d)
	}
	if invocation := log.Runs[0].Invocations[0]; invocation.Successful || len(invocation.Notifications) != 2 {
		t.Errorf("got %+v", invocation)
	}
}

func TestMarkdownTitleAgreesWithTheGate(t *testing.T) {
	var page strings.Builder
	r := &report.Report{Applications: sample().Applications}
	if err := Write(&page, "markdown", []Result{{Report: r}}, Options{FailOn: FailOn{"uncovered"}}); err != nil || strings.Contains(page.String(), "no drift") {
		t.Errorf("got %s, %v", &page, err)
	}
}

func TestSARIFFitsAnUpload(t *testing.T) {
	r := &report.Report{Errors: slices.Repeat([]report.Error{{Message: strings.Repeat("x", 5000)}}, 200)}
	r.Objects = slices.Repeat([]*report.Object{{Kind: "K", Name: "a", State: report.Missing}}, resultLimit+6)
	r.Objects = append(r.Objects, &report.Object{Kind: "K", Name: "tampered", State: report.Missing, Cause: report.Edit})
	var log sarifLog
	if err := json.Unmarshal(written(t, "sarif", r), &log); err != nil {
		t.Fatal(err)
	}
	results, notes := log.Runs[0].Results, log.Runs[0].Invocations[0].Notifications
	if len(results) != resultLimit || !strings.Contains(results[0].Message.Text, "tampered") {
		t.Errorf("%d results, starting with %+v", len(results), results[0])
	}
	if !strings.HasPrefix(notes[0].Message.Text, "7 more findings") || len(notes[1].Message.Text) > 2*messageLimit ||
		!strings.HasPrefix(notes[len(notes)-1].Message.Text, "100 more errors") {
		t.Errorf("%d notifications, from %+v to %+v", len(notes), notes[0], notes[len(notes)-1])
	}
}

func TestJUnitKeepsFailuresWhenItCannotKeepAll(t *testing.T) {
	outcome := &junitOutcome{Message: "m"}
	all := []junitCase{{Name: "passed"}, {Name: "skipped", Skipped: outcome}, {Name: "unknown", Error: outcome}, {Name: "failed", Failure: outcome}}
	suite := junitSuite{Cases: all}
	if suite.fit(junitLimit); !slices.Equal(suite.Cases, all) {
		t.Errorf("with room for all, got %+v", suite.Cases)
	}
	if suite.fit(all[3].size() + all[2].size()); !slices.Equal(suite.Cases, []junitCase{all[3], all[2]}) || !strings.Contains(suite.Output, "2 more cases") {
		t.Errorf("with room for two, got %+v", suite)
	}
}
