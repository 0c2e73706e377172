package check

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source/helm"
)

func sample() *report.Report {
	return &report.Report{
		LoadedAt: time.Now(),
		Objects: []*report.Object{
			{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: "web", Application: "helm:shop/web"},
			{APIVersion: "v1", Kind: "PersistentVolume", Name: "data", Application: "helm:shop/web"},
			{APIVersion: "v1", Kind: "Secret", Namespace: "blog", Name: "db", Application: "helm:blog/db", State: report.Unknown, Message: "hidden"},
		},
		Applications: []report.Application{
			{Name: "flux:a/remote", State: report.Uncovered, Flag: "--gitops"},
			{Name: "helm:blog/broken", State: report.Failed},
			{Name: "helm:blog/db", State: report.Covered, Objects: 1},
			{Name: "helm:shop/web", State: report.Covered, Objects: 2},
		},
		Errors: []report.Error{{Reason: "Broken", Application: "helm:blog/broken"}, {Message: "hidden", Object: "Secret blog/db"}},
	}
}

// describe reads "OBJECTS | APPLICATIONS | ERRORS".
func describe(r *report.Report) string {
	var words []string
	for _, o := range r.Objects {
		words = append(words, o.Name)
	}
	words = append(words, "|")
	for _, a := range r.Applications {
		words = append(words, a.Name[strings.Index(a.Name, "/")+1:])
	}
	return fmt.Sprint(strings.Join(words, " "), " | ", len(r.Errors))
}

func TestNarrowing(t *testing.T) {
	for _, c := range []struct{ namespace, only, want string }{
		{"", "", "web data db | remote broken db web | 2"},
		{"shop", "", "web data | remote web | 0"},
		{"blog", "", "db | remote broken db | 2"},
		{"typo", "", "| remote | 1"},
		{"", "deploy/web", "web | web | 0"},
		{"", "deployments.apps/w*", "web | remote broken web | 1"},
		{"", "deploy/typo", "| remote broken db web | 2"},
	} {
		chosen, err := selection.Parse(strings.Fields(c.only), "")
		if err != nil {
			t.Fatal(err)
		}
		r := sample()
		Narrowing{Namespace: c.namespace, Selection: chosen}.Apply(r)
		if got := describe(r); got != c.want {
			t.Errorf("-n %q %s: got %q, want %q", c.namespace, c.only, got, c.want)
		}
	}
}

func TestAnApplicationIsOptionalUnlessAFlagAsksForIt(t *testing.T) {
	for _, c := range []struct {
		request Request
		want    bool
	}{{Request{}, true}, {Request{GitOps: true}, false}, {Request{GitOps: true, Implied: true}, true}} {
		r := sample()
		c.request.Annotate(r)
		if r.Applications[0].Optional != c.want {
			t.Errorf("%+v: want %t", c.request, c.want)
		}
	}
}

func TestEachPatternMustMatch(t *testing.T) {
	patterns, err := helm.ParsePatterns([]string{"shop/*", "*/broken", "a/remote"})
	if err != nil {
		t.Fatal(err)
	}
	r := sample()
	Request{Releases: append(patterns, helm.Any())}.Annotate(r)
	if added := r.Errors[len(sample().Errors):]; len(added) != 1 || !strings.HasSuffix(added[0].Message, "=a/remote") {
		t.Errorf("got %v", added)
	}
}

func TestThirtyClustersTakeTwoTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var contexts []string
		for i := range 30 {
			contexts = append(contexts, fmt.Sprint(i))
		}
		start := time.Now()
		results, err := EachCluster(t.Context(), contexts, func(name string) (format.Result, error) {
			if name == "0" {
				time.Sleep(2 * time.Second)
				return format.Result{}, errors.New("no answer")
			}
			time.Sleep(time.Second)
			return format.Result{Report: &report.Report{}}, nil
		})
		if took := time.Since(start); err != nil || took != 2*time.Second {
			t.Fatalf("it took %s: %v", took, err)
		}
		for i, result := range results {
			if result.Report.Cluster != contexts[i] || result.Report.Incomplete() != (i == 0) {
				t.Errorf("result %d is %+v", i, result.Report)
			}
		}
	})
}
