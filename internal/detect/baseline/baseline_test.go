package baseline

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func input(kind string) compare.Input {
	return compare.Input{ID: object.ID{Kind: kind, Namespace: "shop", Name: "web"}, APIVersion: "v1", Desired: []byte(`{"a":1}`), Live: &object.Live{UID: "u", ResourceVersion: "7"}}
}

func modified(declared, live string) compare.Result {
	return compare.Result{Findings: []compare.Finding{{
		Path: fieldpath.MakePathOrDie("data", "key"), Change: compare.Modified, Desired: json.RawMessage(declared), Live: json.RawMessage(live), DesiredSum: 1,
	}}}
}

// stored returns a baseline of these findings, after a trip through its file.
func stored(t *testing.T, u Update) *Baseline {
	t.Helper()
	u.Report = &report.Report{}
	b, _ := new(Baseline).Update(u)
	read, err := Parse("b.yaml", b.Bytes())
	if err != nil {
		t.Fatalf("%v\n%s", err, b.Bytes())
	}
	return read
}

func accepts(b *Baseline, in compare.Input, result compare.Result) bool {
	got := b.Tolerate(in, result)
	return len(got.Findings) == 0 && !got.Missing && len(got.Tolerated) == 1 && got.Tolerated[0].Accepted
}

func TestAnEntryPinsBothValues(t *testing.T) {
	in := input("ConfigMap")
	for _, v := range []string{
		`"red"`, `"1"`, `1`, `1.5`, `1e+30`, `9007199254740993`, `true`, `null`, `""`, `"2026-01-05"`, `"a\nb\n"`, `"\u001b<\u2028>😀"`, `"\ud83d"`,
		`{"<<":{"a":1},"on":[1,"x"]}`, `[]`, `"` + strings.Repeat("x", 500) + `"`,
	} {
		b := stored(t, Update{Findings: OfResult(in, modified(`"old"`, v))})
		if !accepts(b, in, modified(`"old"`, v)) || accepts(b, in, modified(`"new"`, v)) || accepts(b, in, modified(`"old"`, `"other"`)) ||
			accepts(b, input("Other"), modified(`"old"`, v)) {
			t.Errorf("%s is not pinned by\n%s", v, b.Bytes())
		}
	}
}

// compared returns the real comparison of a kind whose data has one key.
func compared(t *testing.T, kind, declared, live string) (compare.Input, compare.Result) {
	t.Helper()
	in := input(kind)
	in.Desired, in.Live.Body = []byte(`{"data":{"password":"`+declared+`"}}`), []byte(`{"data":{"password":"`+live+`"}}`)
	result, err := compare.New(compare.Options{}).Compare(in)
	if err != nil || len(result.Findings) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	return in, result
}

func TestAMaskedValueIsPinnedByADigestThatTheFileAloneCannotTest(t *testing.T) {
	for _, kind := range []string{"Secret", "ConfigMap"} {
		in, result := compared(t, kind, "b2xk", "bmV3")
		b, again := stored(t, Update{Findings: OfResult(in, result)}), stored(t, Update{Findings: OfResult(in, result)})
		text := string(b.Bytes())
		if regexp.MustCompile(`b2xk|bmV3|SHA256|liveVersion`).MatchString(text) || text == string(again.Bytes()) {
			t.Errorf("want a salted digest alone:\n%s", text)
		}
		in.Live.ResourceVersion = "8"
		if !accepts(b, in, result) {
			t.Errorf("%s: a write to another field ends the acceptance", kind)
		}
		for _, values := range [][2]string{{"b2xk", "b3Ro"}, {"b3Ro", "bmV3"}} {
			if in, changed := compared(t, kind, values[0], values[1]); accepts(b, in, changed) {
				t.Errorf("%s: %q is accepted too", kind, values)
			}
		}
		in.Live.UID = "other"
		if accepts(b, in, result) {
			t.Errorf("%s: the digest does not depend on the UID", kind)
		}
	}
}

func TestVersion1AcceptsWhatIsNowMaskedAndAnUpdateMasksIt(t *testing.T) {
	for kind, values := range map[string]string{
		"ConfigMap": `declared: "b2xk", live: "bmV3"`,
		"Secret":    `declared: "(hidden)", live: "(hidden)", liveVersion: u/7`,
	} {
		old, err := Parse("b.yaml", fmt.Appendf(nil,
			"version: 1\naccepted:\n- {kind: %s, namespace: shop, name: web, path: .data.password, change: modified, reason: why, %s}", kind, values))
		if err != nil {
			t.Fatal(err)
		}
		in, result := compared(t, kind, "b2xk", "bmV3")
		_, redeclared := compared(t, kind, "b3Ro", "bmV3")
		if !accepts(old, in, result) || accepts(old, in, redeclared) {
			t.Errorf("%s: the entry has changed its meaning", kind)
		}
		next, changes := old.Update(Update{Report: &report.Report{}, Findings: OfResult(in, result), By: "ada"})
		text := string(next.Bytes())
		if len(changes.Masked) != 1 || !accepts(next, in, result) || regexp.MustCompile(`bmV3|u/7|ada`).MatchString(text) || !strings.Contains(text, "why") {
			t.Errorf("%s: %+v gives\n%s", kind, changes, text)
		}
	}
}

func TestAnEntrySaysWhoAcceptedItAndWhen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, result, until := input("ConfigMap"), modified("1", "2"), time.Now().Add(time.Hour).UTC()
		b := stored(t, Update{Findings: OfResult(in, result), By: "oidc:ada", Reason: "an incident", Until: until})
		got := b.Tolerate(in, result).Tolerated[0].Acceptance
		if got.By != "oidc:ada" || !got.At.Equal(time.Now()) || got.Why != "an incident" || !got.Until.Equal(until) || string(got.Finding.Live) != "2" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestNothingIsWrittenWhileTheBaselineCannotBeRead(t *testing.T) {
	var current Current
	current.Store(&Baseline{})
	for _, unreadable := range []bool{true, false} {
		current.Unreadable.Store(unreadable)
		if got := current.Tolerate(input("ConfigMap"), modified("1", "2")); (got.NoWrite != "") != unreadable {
			t.Errorf("unreadable %t: got %+v", unreadable, got)
		}
	}
}

func TestMissingObjects(t *testing.T) {
	for kind, pinned := range map[string]bool{"ConfigMap": true, "Secret": false} {
		in, missing := input(kind), compare.Result{Missing: true}
		b := stored(t, Update{Findings: OfResult(in, missing)})
		same := accepts(b, in, missing)
		in.Desired = []byte(`{"a":2}`)
		if !same || accepts(b, in, missing) == pinned || strings.Contains(string(b.Bytes()), "SHA256") != pinned {
			t.Errorf("%s:\n%s", kind, b.Bytes())
		}
	}
}

func TestAMissingObjectStaysAcceptedWhereItsManifestIsNotKnownToBeSecret(t *testing.T) {
	in, missing := input("ConfigMap"), compare.Result{Missing: true}
	known := in
	known.Sensitive = [][]string{{"a"}}
	if b := stored(t, Update{Findings: OfResult(known, missing)}); !accepts(b, in, missing) {
		t.Errorf("it is not accepted by:\n%s", b.Bytes())
	}
}

func TestExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, result, until := input("ConfigMap"), modified("1", "2"), time.Now().Add(time.Hour)
		b := stored(t, Update{Findings: OfResult(in, result), Until: until})
		if !accepts(b, in, result) || !b.NextExpiry(time.Now()).Equal(until) {
			t.Error("not accepted for an hour")
		}
		time.Sleep(time.Hour)
		if accepts(b, in, result) || !b.NextExpiry(time.Now()).IsZero() {
			t.Error("still accepted")
		}
	})
}

func TestScanFindings(t *testing.T) {
	at := time.Unix(1e9, 0)
	o := &report.Object{Kind: "ConfigMap", Name: "a", State: report.Edited, Fields: []report.Field{{Path: ".a", Manager: "k9s", Time: at}, {Path: ".b", Manager: "k9s", Time: at}}}
	b := stored(t, Update{Findings: OfObject(o)})
	if got := b.TolerateObject(o); got.State != report.InSync || len(got.Tolerated) != 2 || len(o.Fields) != 2 {
		t.Errorf("got %+v", got)
	}
	o.Fields[1].Time = at.Add(time.Second)
	if got := b.TolerateObject(o); got.State != report.Edited || len(got.Fields) != 1 || got.Fields[0].Path != ".b" {
		t.Errorf("after another write, got %+v", got)
	}
}

func TestAScalingIsPinnedByItsGeneration(t *testing.T) {
	o := &report.Object{Kind: "Deployment", Name: "a", State: report.Edited, Fields: []report.Field{{Path: ".spec.replicas", Manager: "kubectl"}}, Generation: 2}
	b := stored(t, Update{Findings: OfObject(o)})
	before := b.TolerateObject(o).State
	if o.Generation++; before != report.InSync || b.TolerateObject(o).State != report.Edited {
		t.Error("want the first scaling accepted, and not the second")
	}
}

// testdata/v1.yaml is a stored file, and must keep its meaning.
func version1(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVersion1(t *testing.T) {
	b, err := Parse("b.yaml", version1(t))
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(strings.Replace(string(version1(t)), "version: 1", "version: 2", 1), string(b.Bytes())); d != "" {
		t.Errorf("rewritten (-want +got):\n%s", d)
	}
	if !accepts(b, input("ConfigMap"), modified(`"blue"`, `{"b":[1],"a":"x"}`)) || !accepts(b, input("Service"), compare.Result{Missing: true}) {
		t.Error("its entries no longer match")
	}
}

func TestOnlyWhatWasLookedAtIsStale(t *testing.T) {
	b, _ := Parse("b.yaml", version1(t))
	listed := func(state report.State) []*report.Object {
		return []*report.Object{{Kind: "ConfigMap", Namespace: "shop", Name: "web", State: state}}
	}
	for name, c := range map[string]struct {
		report report.Report
		view   View
		want   int
	}{
		"narrowed":      {report.Report{Objects: listed(report.InSync)}, View{}, 1},
		"unknown":       {report.Report{Objects: listed(report.Unknown)}, View{}, 0},
		"with errors":   {report.Report{Errors: []report.Error{{}}}, View{Whole: true}, 0},
		"whole":         {report.Report{}, View{Whole: true}, 3},
		"with orphans":  {report.Report{}, View{Whole: true, Orphans: true}, 4},
		"with the scan": {report.Report{Coverage: &report.Coverage{}}, View{Whole: true}, 4},
	} {
		next, changes := b.Update(Update{Report: &c.report, View: c.view, DropOnly: true})
		if stale := b.Summarize(&c.report, c.view).Stale; len(stale) != c.want || len(changes.Dropped) != c.want || next.Len() != b.Len()-c.want {
			t.Errorf("%s: stale %q and dropped %q, want %d", name, stale, changes.Dropped, c.want)
		}
	}
}

func TestAcceptKeepsTheEntriesOfOtherObjects(t *testing.T) {
	b, _ := Parse("b.yaml", version1(t))
	if next, _ := b.Update(Update{Report: &report.Report{}, View: View{Whole: true}}); next.Len() != b.Len() {
		t.Errorf("got:\n%s", next.Bytes())
	}
}

func TestRenewal(t *testing.T) {
	findings := OfResult(input("ConfigMap"), modified("1", "2"))
	b, until := stored(t, Update{Findings: findings, Reason: "first"}), time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)
	for renew, want := range map[bool]string{false: "reason: first\n", true: "reason: first\n  until: 2999-01-01T00:00:00Z\n"} {
		if next, _ := b.Update(Update{Report: &report.Report{}, Findings: findings, Until: until, Renew: renew}); !strings.HasSuffix(string(next.Bytes()), want) {
			t.Errorf("renew %t:\n%s", renew, next.Bytes())
		}
	}
}

func TestFaultsHaveLines(t *testing.T) {
	const head = "version: 1\naccepted:\n"
	for text, want := range map[string]string{
		"":                       "<nil>",
		"# nothing yet\n":        "<nil>",
		"accepted: []":           "b.yaml:1: a baseline needs the line `version: 2`",
		"new: 1\nversion: 3":     "b.yaml:2: this driftd reads up to version 2",
		"- a":                    "b.yaml:1: expected keys and values",
		head + "- {kind: [":      "b.yaml:",
		head + "---\n" + head:    "b.yaml:4: a second document",
		head + "- kind: A\n  x:": "b.yaml:4: unknown key \"x\"",
		head + "- {kind: A, name: a, change: modified}":                     "b.yaml:3: the change of an entry without a path",
		head + "- {kind: A, name: a, change: missing, until: tomorrow}":     "b.yaml:3: \"tomorrow\" is not a time",
		head + strings.Repeat("- {kind: A, name: a, change: missing}\n", 2): "b.yaml:4: line 3 has an entry for A a too",
	} {
		if _, err := Parse("b.yaml", []byte(text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Whatever parses is written in a form that means the same.
func FuzzParse(f *testing.F) {
	f.Add(version1(f))
	f.Add([]byte("version: 1\naccepted:\n- &a {kind: A, name: 'no', path: .a, change: added, live: [*a], until: 2030-01-01}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := Parse("b.yaml", data)
		if err != nil {
			return
		}
		again, err := Parse("b.yaml", b.Bytes())
		if err != nil || again.Len() != b.Len() {
			t.Fatalf("%v\n%s", err, b.Bytes())
		}
		for key, e := range b.entries {
			if other := again.entries[key]; other == nil || other.pin != e.pin || other.reason != e.reason || !other.until.Equal(e.until) {
				t.Errorf("%s changed:\n%s", key, b.Bytes())
			}
		}
	})
}
