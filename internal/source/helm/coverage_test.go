package helm

import (
	"errors"
	"strings"
	"testing"
)

func TestNotesSayWhatIsLeftOut(t *testing.T) {
	marked := records("1:deployed")
	marked[0].setContent(contentOf("{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}}"))
	for name, c := range map[string]struct {
		records []record
		secrets listing
		want    string
	}{
		"all is judged":                 {records: records("1:failed 2:deployed")},
		"another tool's hook is judged": {records: marked},
		"no release":                    {want: "found no Helm release"},
		"no right to look":              {secrets: listing{refusal: errors.New("forbidden")}},
	} {
		t.Run(name, func(t *testing.T) {
			var releases []*release
			if c.records != nil {
				releases = append(releases, newRelease(c.records, nil))
			}
			v := view{options: &Options{Patterns: []Pattern{Any()}}, secrets: &c.secrets, configMaps: &listing{}}
			if got := strings.Join(v.notes(releases, nil, nil), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
