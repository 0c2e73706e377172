package text

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
)

func TestAnswers(t *testing.T) {
	commands := Commands{Apply: []string{"apply", "my dir"}, Adopt: []string{"adopt"}, Accept: []string{"accept"}}
	for _, c := range []struct {
		object report.Object
		want   []string
	}{
		{report.Object{Kind: "Service", Namespace: "shop", Name: "web", State: report.Drifted},
			[]string{"apply 'my dir' --only shop/Service/web", "adopt --only shop/Service/web", "accept --only shop/Service/web"}},
		{report.Object{Kind: "ClusterRole", Name: "it's $(id)*", State: report.Edited}, []string{`accept --only 'ClusterRole/it'\''s $(id)\*'`}},
		{report.Object{Kind: "K", Name: "a", State: report.Missing}, []string{"apply 'my dir' --only K/a", "accept --only K/a"}},
		{report.Object{Kind: "K", Name: "a", State: report.Orphaned}, []string{"apply 'my dir' --prune --only K/a", "accept --only K/a"}},
		{report.Object{Kind: "K", Name: "a", State: report.Undeclared}, []string{"adopt --only K/a", "accept --only K/a"}},
		{report.Object{Kind: "Secret", Name: "a", State: report.Undeclared}, []string{"accept --only Secret/a"}},
		{report.Object{Kind: "K", Name: "a", State: report.Drifted, Application: "helm:a/b"}, []string{"accept --only K/a"}},
		{report.Object{Kind: "K", Name: "a", State: report.Missing, ReadOnly: true}, []string{"accept --only K/a"}},
		{report.Object{Kind: "K", Name: "a", State: report.Unknown}, nil},
	} {
		var got []string
		for _, a := range commands.Answers(&c.object) {
			got = append(got, a.Command)
		}
		if d := cmp.Diff(c.want, got); d != "" {
			t.Errorf("%s, %s (-want +got):\n%s", c.object.ID(), c.object.State, d)
		}
	}
}

func TestAnswersSelectOneObject(t *testing.T) {
	for drifted, want := range []string{"--only shop/Service./web", "--only shop/Service.serving.knative.dev/web"} {
		r := &report.Report{}
		for _, version := range []string{"v1", "serving.knative.dev/v1"} {
			r.Objects = append(r.Objects, &report.Object{APIVersion: version, Kind: "Service", Namespace: "shop", Name: "web", State: report.InSync})
		}
		r.Objects[drifted].State = report.Missing
		if got := part(func(p *printer) { p.Commands.Apply = []string{"apply"}; p.answers(r) }); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnswersAskForPipedManifests(t *testing.T) {
	r := &report.Report{Objects: []*report.Object{{Kind: "K", Name: "a", State: report.Missing}}}
	got := part(func(p *printer) { p.Commands = Commands{Apply: []string{"apply", "-"}, Piped: true}; p.answers(r) })
	if !strings.Contains(got, "pipe the same manifests into:") {
		t.Errorf("got %s", got)
	}
}
