package helm

import (
	"errors"
	"strings"
	"testing"
)

func TestNotesSayWhatIsLeftOut(t *testing.T) {
	marked := records("1:deployed")
	marked[0].manifest = []byte("{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}}")
	for name, c := range map[string]struct {
		records []record
		secrets listing
		want    string
	}{
		"all is judged":       {records: records("1:failed 2:deployed")},
		"a failed upgrade":    {records: records("1:deployed 2:failed"), want: "helm:apps/shop: revision 2 has the status failed, so the cluster is compared with revision 1"},
		"another tool's hook": {records: marked, want: "not judged (--verbose says why): Job migrate of apps/shop"},
		"no release":          {want: "found no Helm release"},
		"no right to look":    {secrets: listing{refusal: errors.New("forbidden")}},
	} {
		t.Run(name, func(t *testing.T) {
			var releases []*release
			if c.records != nil {
				releases = append(releases, newRelease(c.records, nil))
			}
			v := view{options: &Options{Patterns: []Pattern{Any()}}, secrets: &c.secrets, configMaps: &listing{}}
			if got := strings.Join(v.notes(releases, nil), "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
