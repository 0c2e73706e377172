package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func quote(s string) json.RawMessage {
	raw, _ := json.Marshal(s)
	return raw
}

func render(t *testing.T, r *report.Report, options Options) string {
	t.Helper()
	var out bytes.Buffer
	options.Now = noon
	if err := Write(&out, r, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func shop() *report.Report {
	nginx := "user nginx;\nevents {}\nhttp {\n  server {\n    listen 80;\n    root /srv;\n    gzip on;\n    index index.html;\n    charset utf-8;\n    etag on;\n  }\n}\n"
	flags := strings.Repeat("-XX:+UseG1GC ", 12) + "-Xmx512m" + strings.Repeat(" -Da=b", 30)
	r := &report.Report{
		Objects: []*report.Object{
			{Kind: "ConfigMap", Namespace: "shop", Name: "nginx", Source: "web/config.yaml:1", State: report.Drifted, Cause: report.Release, Fields: []report.Field{
				{Path: ".data.flags", Change: "modified", Desired: quote(flags), Live: quote(strings.Replace(flags, "512m", "2g", 1)), Manager: "helm", Hint: "an undeployed change, or a mutating webhook"},
				{Path: ".data.nginx.conf", Change: "modified", Desired: quote(nginx), Live: quote(strings.Replace(nginx, "gzip on;", "gzip off; ", 1)), Manager: "helm"},
				{Path: ".data.theme", Change: "removed", Desired: quote("dark")},
			}},
			{Kind: "Deployment", Namespace: "shop", Name: "web", Source: "web/deployment.yaml:1", State: report.InSync, Tolerated: []report.Tolerated{
				{Path: ".metadata.labels.owner", Change: "added", Manager: "kubectl-label", Reason: "an ignore rule matches", Rule: "driftd.yaml:3"},
				{Path: ".spec.replicas", Change: "modified", Reason: "within the bounds of HorizontalPodAutoscaler web"},
			}},
			{Kind: "Service", Namespace: "shop", Name: "cart", Source: "cart/service.yaml:1", State: report.Missing, Cause: report.Unclear},
			{Kind: "Service", Namespace: "shop", Name: "old", State: report.Orphaned, Cause: report.Release},
			{Kind: "Service", Namespace: "shop", Name: "web", Source: "web/service.yaml:1", State: report.Drifted, Cause: report.Edit, Fields: []report.Field{
				{Path: `.spec.ports[port=80,protocol="TCP"].targetPort`, Change: "modified", Desired: []byte("8080"), Live: []byte("8081"), Manager: "rancher", Time: noon.Add(-12 * time.Minute)},
				{Path: `.spec.ports[port=9000,protocol="TCP"]`, Change: "added", Live: []byte(`{"appProtocol":"http","name":"debug","port":9000,"protocol":"TCP","targetPort":9000}`), Manager: "k9s"},
			}},
			{Kind: "Widget", Namespace: "shop", Name: "w", Source: "widget.yaml:1", State: report.Unknown, Reason: "UnknownKind", Message: "the server does not serve Widget"},
		},
		Errors: []report.Error{
			{Reason: "InvalidYAML", Message: "did not find expected ']'", Source: "broken.yaml:2"},
			{Reason: "InvalidYAML", Message: "did not find expected ']'", Source: "broken.yaml:2"},
			{Reason: "Forbidden", Message: "cannot list secrets", Source: "db.yaml:1", Object: "Secret shop/db-0", Affected: 7},
		},
		Skipped:     []report.Skipped{{Source: "values.yaml", Reason: "not a manifest"}, {Source: "job.yaml:1", Object: "Job shop/migrate", Reason: "a Helm hook"}},
		UnusedRules: []string{"driftd.yaml:7"},
		Notes:       []string{"the workloads behind Argo CD Applications are not covered"},
	}
	for i := range 7 {
		r.Objects = append(r.Objects, &report.Object{
			Kind: "Secret", Namespace: "shop", Name: fmt.Sprint("db-", i), Source: fmt.Sprint("db.yaml:", 1+10*i),
			State: report.Unknown, Reason: "Forbidden", Message: "cannot list secrets",
		})
	}
	return r
}

func TestWrite(t *testing.T) {
	for name, options := range map[string]Options{"shop.txt": {}, "shop-verbose.txt": {Verbose: true}} {
		got, file := render(t, shop(), options), filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if d := cmp.Diff(string(want), got); d != "" {
			t.Errorf("%s (-want +got):\n%s", name, d)
		}
	}
}

func TestInSyncIsOneLine(t *testing.T) {
	got := render(t, &report.Report{Objects: shop().Objects[1:2]}, Options{})
	if want := "1 object: 1 in sync\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColourAddsNothingElse(t *testing.T) {
	coloured := render(t, shop(), Options{Colour: true})
	stripped := regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(coloured, "")
	if stripped == coloured || stripped != render(t, shop(), Options{}) {
		t.Errorf("got %q", coloured)
	}
	if Colour(&bytes.Buffer{}) {
		t.Error("a buffer is not a terminal")
	}
}

func TestOneCauseStaysOnTheScreen(t *testing.T) {
	r := &report.Report{}
	for i := range 5000 {
		r.Objects = append(r.Objects, &report.Object{Kind: "Secret", Name: fmt.Sprint(i), State: report.Unknown, Reason: "Unreachable", Message: "connection refused"})
	}
	got := render(t, r, Options{})
	if strings.Count(got, "\n") > 10 || strings.Count(got, "connection refused") != 1 || !strings.Contains(got, "4995 more") {
		t.Errorf("got\n%s", got)
	}
}

func TestRewrittenTextShowsBothSidesBriefly(t *testing.T) {
	got := render(t, &report.Report{Objects: []*report.Object{{State: report.Drifted, Fields: []report.Field{
		{Desired: quote(strings.Repeat("old\n", 5000)), Live: quote(strings.Repeat("new\n", 5000))},
	}}}}, Options{})
	if strings.Count(got, "\n") > 40 || !strings.Contains(got, "- old") || !strings.Contains(got, "+ new") {
		t.Errorf("got\n%s", got)
	}
}

func TestClusterTextStaysText(t *testing.T) {
	const raw = "\x1b[2J\u202e\u009b\r\a\xff"
	got := render(t, &report.Report{
		Objects: []*report.Object{
			{Kind: raw, Name: raw, Source: raw, State: report.Drifted, Tolerated: []report.Tolerated{{Path: raw, Reason: raw, Rule: raw}}, Fields: []report.Field{
				{Path: raw, Manager: raw, Hint: raw, Desired: quote(raw), Live: []byte(`["` + "\u202e" + `"]`)},
				{Desired: quote(raw + "\n" + raw), Live: quote(raw + "\n")},
			}},
			{Name: raw, State: report.Unknown, Reason: raw, Message: raw},
		},
		Errors: []report.Error{{Message: raw + "\n" + raw, Source: raw}}, Notes: []string{raw}, UnusedRules: []string{raw},
		Skipped: []report.Skipped{{Source: raw, Object: raw, Reason: raw}},
	}, Options{Verbose: true})
	if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Errorf("got %q", got)
	}
	if got, want := Safe(raw+"'é日本\n"), `\x1b[2J\u202e\u009b\r\a\xff'é日本\n`; got != want {
		t.Errorf("Safe gives %s, want %s", got, want)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestWriteErrorIsReturned(t *testing.T) {
	if err := Write(fullDisk{}, shop(), Options{}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
