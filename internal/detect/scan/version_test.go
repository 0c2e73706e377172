package scan

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
)

// step is one version of an object, and the edits that the report then has.
type step struct {
	body    string
	entries []string
	want    string
}

func newWholeFixture(t *testing.T, kind string) *fixture {
	f := newFixture(t)
	f.whole, f.resource.Kind = true, kind
	return f
}

// arrive delivers a version whose body has these members.
func (f *fixture) arrive(body string, entries ...string) {
	live := liveWith(f.t, "", entries...)
	live.Body = fmt.Appendf(nil, "%s,%s}", live.Body[:len(live.Body)-1], body)
	f.version++
	live.ResourceVersion = fmt.Sprint(f.version)
	f.Keep(live, informer.Updated)
}

func summarize(fields []report.Field) string {
	var lines []string
	for _, f := range fields {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s>%s %s %s", f.Path, f.Desired, f.Live, f.Manager, f.Cause)), " "))
	}
	return strings.Join(lines, "; ")
}

func TestEditsThatAreSeenToArrive(t *testing.T) {
	const (
		ab, onlyA, onlyB = `"data":{"a":"1","b":"2"}`, `{"f:data": {"f:a": {}}}`, `{"f:data": {"f:b": {}}}`
		count            = `{"f:spec": {"f:replicas": {}}}`
		paused           = `{"f:spec": {"f:paused": {}}}`
	)
	applied := func(seconds int, fields string) string { return managed("Terraform/Apply", seconds, fields) }
	deployed := step{ab, []string{applied(0, asApplied)}, ""}
	editedB := []string{applied(0, onlyA), managed("kubectl-edit", 5, onlyB)}
	for name, steps := range map[string][]step{
		"an edit keeps its first value, and ends when that is back": {
			deployed,
			{`"data":{"a":"1","b":"x"}`, editedB, `.data.b "2">"x" kubectl-edit`},
			{`"data":{"a":"1","b":"y"}`, editedB, `.data.b "2">"y" kubectl-edit`},
			{ab, editedB, ""},
			{`"data":{"a":"1","b":"z"}`, editedB, `.data.b "2">"z" kubectl-edit`},
		},
		"an edit of all that the deployer owned": {
			{`"data":{"b":"2"}`, []string{applied(0, onlyB)}, ""},
			{`"data":{"b":"x"}`, editedB[1:], `.data.b "2">"x" kubectl-edit`},
		},
		"the deployer takes a field back": {
			deployed,
			{`"data":{"a":"1","b":"x"}`, editedB, `.data.b "2">"x" kubectl-edit`},
			{`"data":{"a":"1","b":"3"}`, []string{applied(9, asApplied)}, ""},
		},
		"the deployer adopts an edit": {
			deployed,
			{`"data":{"a":"1","b":"x"}`, editedB, `.data.b "2">"x" kubectl-edit`},
			{`"data":{"a":"1","b":"x"}`, []string{applied(9, asApplied), editedB[1]}, ""},
		},
		"a removal, which someone then puts back": {
			deployed,
			{`"data":{"a":"1"}`, []string{applied(0, onlyA)}, `.data.b "2">`},
			{ab, editedB, ""},
		},
		"an addition, which someone then removes": {
			deployed,
			{`"data":{"a":"1","b":"2","c":"3"}`, []string{applied(0, asApplied), managed("k9s", 5, oneKey)}, `.data.c >"3" k9s`},
			deployed,
		},
		"a release that only removes": {
			deployed,
			{`"data":{"a":"1"}`, []string{applied(9, onlyA)}, ""},
		},
		"a deployer that updates may remove without a trace": {
			{ab, []string{managed("HashiCorp", 0, asApplied)}, ""},
			{`"data":{"a":"1"}`, []string{managed("HashiCorp", 0, onlyA)}, `.data.b "2"> unclear`},
			{`"data":{"a":"4"}`, []string{managed("HashiCorp", 9, onlyA)}, ""},
		},
		"a script's object": {
			{ab, []string{managed("deploy.py/Apply", 0, asApplied)}, ""},
			{`"data":{"a":"1"}`, []string{managed("deploy.py/Apply", 0, onlyA)}, `.data.b "2">`},
		},
		"a script that updates may remove without a trace": {
			{ab, []string{managed("python-requests", 0, asApplied)}, ""},
			{`"data":{"a":"1"}`, []string{managed("python-requests", 0, onlyA)}, `.data.b "2"> unclear`},
		},
		"an operator removes from an object that it made": {
			{ab, []string{managed("manager", 0, asApplied)}, ""},
			{`"data":{"a":"1"}`, []string{managed("manager", 0, onlyA)}, ""},
		},
		"an operator scales its workload to zero": {
			{`"spec":{"replicas":2}`, []string{managed("manager", 0, count)}, ""},
			{`"spec":{"replicas":0}`, []string{managed("manager", 0, paused)}, ""},
		},
		"an operator removes what it added": {
			{`"data":{"a":"1","b":"2","c":"3"}`, []string{applied(0, asApplied), managed("operator", 1, oneKey)}, ""},
			deployed,
		},
		"an older edit stays one when its value is back": {
			{`"data":{"a":"1","b":"x"}`, editedB, ".data.b > kubectl-edit"},
			{`"data":{"a":"1","b":"y"}`, editedB, `.data.b "x">"y" kubectl-edit`},
			{`"data":{"a":"1","b":"x"}`, editedB, ".data.b > kubectl-edit"},
			{`"data":{"a":"1"}`, []string{applied(0, onlyA)}, ""},
		},
		"a scaling to zero": {
			{`"spec":{"replicas":2}`, []string{applied(0, count)}, ""},
			{`"spec":{"replicas":0}`, []string{applied(0, paused)}, ".spec.replicas 2>0"},
			{`"spec":{"replicas":2}`, []string{applied(0, paused), managed("kubectl/scale", 0, count)}, ""},
		},
		"a password is hidden": {
			{`"data":{"a":"1","b":"password = Xq7vT2mKp9wL"}`, deployed.entries, ""},
			{`"data":{"a":"1"}`, []string{applied(0, onlyA)}, `.data.b "password = (hidden)">`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newWholeFixture(t, "ConfigMap")
			for i, s := range steps {
				f.arrive(s.body, s.entries...)
				got := ""
				for _, o := range f.report().Objects {
					got = summarize(o.Fields)
				}
				if got != s.want {
					t.Fatalf("after version %d: got %q, want %q", i+1, got, s.want)
				}
			}
		})
	}
}

func TestAScalingWithNoOwnerIsAnEditOnlyOutsideAnAutoscalersBounds(t *testing.T) {
	const spec = `"spec":{"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},"minReplicas":2,"maxReplicas":4}`
	for _, c := range []struct {
		group, kind string
		count       int
		late        bool
		want        string
	}{
		{"keda.sh", "ScaledObject", 0, false, ""},
		{"autoscaling", "HorizontalPodAutoscaler", 2, false, ""},
		{"autoscaling", "HorizontalPodAutoscaler", 2, true, ""},
		{"autoscaling", "HorizontalPodAutoscaler", 0, false, ".spec.replicas 1>0"},
	} {
		f := newWholeFixture(t, "Deployment")
		f.resource.Group = "apps"
		scalers := &fixture{t: t, watch: newWatch(f.scanner, target{whole: true})}
		scalers.resource.Group, scalers.resource.Kind = c.group, c.kind
		f.scanner.watches[scalers.target] = scalers.watch
		scale := func(count int) {
			f.arrive(fmt.Sprintf(`"spec":{"replicas":%d}`, count), managed("Terraform/Apply", 0, oneLabel))
		}

		scale(1)
		if c.late {
			scale(c.count)
		}
		scalers.arrive(spec)
		scale(c.count)
		got := ""
		for _, o := range f.report().Objects {
			got = summarize(o.Fields)
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASecretIsKeptOnlyAsDigests(t *testing.T) {
	const first, second = "Zmlyc3Qtd29yZA==", "c2Vjb25kLXdvcmQ="
	f := newWholeFixture(t, "Secret")
	f.arrive(`"data":{"c":"`+first+`"}`, managed("Terraform/Apply", 0, oneKey))
	edited := []string{managed("Terraform/Apply", 0, oneLabel), managed("kubectl-patch", 5, oneKey)}
	f.arrive(`"data":{"c":"`+second+`"}`, edited...)
	if fields := f.report().Objects[0].Fields; summarize(fields) != `.data.c "(hidden)">"(hidden)" kubectl-patch` || !fields[0].Masked {
		t.Errorf("the finding is %s", summarize(fields))
	}
	kept := string(f.changes[0].Live.Body)
	for _, v := range f.versions {
		live, _ := v.live()
		kept += fmt.Sprintf("%s %s %s", live.Body, v.changes[0].before, v.changes[0].after)
	}
	if strings.Contains(kept, first) || strings.Contains(kept, second) {
		t.Errorf("a value is kept: %s", kept)
	}
	f.arrive(`"data":{"c":"`+first+`"}`, edited...)
	if found := f.report().Objects; len(found) > 0 {
		t.Errorf("with the value back: %s", summarize(found[0].Fields))
	}
}

func TestWritesThatNoFindingStandsFor(t *testing.T) {
	told := func(f *fixture) (writes []string) {
		for _, c := range f.changes {
			if c.Write != nil {
				writes = append(writes, fmt.Sprint(c.Write.Action, " ", c.Write.Object.User, ": ", summarize(c.Write.Object.Fields)))
			}
		}
		return writes
	}
	release := newWholeFixture(t, "ConfigMap")
	release.arrive(`"data":{"c":"1"}`, managed("Terraform/Apply", 0, oneKey))
	release.arrive(`"data":{"c":"2"}`, managed("Terraform/Apply", 5, oneKey))

	byHand := newWholeFixture(t, "ConfigMap")
	byHand.arrive(`"data":{"a":"1","b":"2"}`, managed("kubectl-create", 0, whole))
	byHand.arrive(`"data":{"a":"1","b":"2","c":"3"}`, managed("kubectl-create", 0, whole), managed("kubectl-edit", 5, oneKey))
	byHand.revise(by("ada"))

	want := [][]string{
		{`updated : .data.c "1">"2" Terraform release`},
		{`updated : .data.c >"3" kubectl-edit edit`, `updated ada: .data.c >"3" kubectl-edit edit`},
	}
	if diff := cmp.Diff(want, [][]string{told(release), told(byHand)}); diff != "" {
		text, _ := json.Marshal(byHand.report().Objects)
		t.Errorf("writes (-want +got):\n%s\n%s", diff, text)
	}
}
