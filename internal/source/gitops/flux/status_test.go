package flux

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

func TestStatus(t *testing.T) {
	const (
		ready     = "{type: Ready, status: 'True', observedGeneration: 2}"
		working   = "{type: Ready, status: Unknown, reason: Progressing, observedGeneration: 2}"
		refused   = "{type: Ready, status: 'False', reason: ReconciliationFailed, message: dry-run failed, observedGeneration: 2}"
		unhealthy = "{type: Ready, status: 'False', reason: HealthCheckFailed, observedGeneration: 2}"
		checking  = "{type: Healthy, status: Unknown, message: Running health checks for revision two with a timeout of 1m}"
		suspend   = "spec: {suspend: true}"
	)
	for name, c := range map[string]struct {
		// Unless a case says otherwise, "one" was applied last, and the source has the revision that was attempted.
		body, conditions, attempted, newest, more string
		generation                                int64
		want                                      string
	}{
		"ready":             {conditions: ready, attempted: "one", want: "one"},
		"at its interval":   {conditions: working, attempted: "one", want: "one, read-only"},
		"a commit has come": {conditions: ready, attempted: "one", newest: "two", want: "one, read-only, behind: two is waiting"},
		"applying":          {conditions: working, attempted: "two", want: "one, read-only, deploying, behind: two is waiting"},
		"checking health":   {conditions: working + "," + checking, attempted: "two", want: "two, read-only"},
		"half of its status is written": {
			conditions: "{type: Ready, status: 'True', message: 'Applied revision: two'}", attempted: "two", want: "two",
		},
		"retrying with no history": {conditions: working + ", {type: Healthy, status: 'False'}", attempted: "two", want: "two, read-only"},
		"unhealthy":                {conditions: unhealthy, attempted: "two", want: "two, read-only"},
		"refused":                  {conditions: refused, attempted: "two", want: "one, read-only, behind: ReconciliationFailed: dry-run failed"},
		"failing on its own":       {conditions: refused, attempted: "one", want: "one, read-only"},
		"refused after an unhealthy one": {
			conditions: refused, attempted: "three",
			more: `history: [{lastReconciledStatus: ReconciliationFailed, metadata: {revision: three}},
				{lastReconciledStatus: HealthCheckFailed, metadata: {revision: two}}]`,
			want: "two, read-only, behind: ReconciliationFailed: dry-run failed",
		},
		"a new spec": {conditions: ready, attempted: "one", generation: 3, want: "one, read-only, unapplied"},
		"suspended":  {body: suspend, conditions: ready, attempted: "one", generation: 3, want: "one, read-only"},
		"changed while suspended": {
			body: suspend, conditions: ready, attempted: "one", newest: "two", generation: 4,
			want: "one, read-only, unapplied, behind: two is waiting: the Kustomization is suspended",
		},
		"suspended by Flux Operator": {
			body:       "metadata: {annotations: {fluxcd.controlplane.io/reconcile: disabled}}",
			conditions: ready, attempted: "one", want: "one, read-only",
		},
	} {
		live := &object.Live{Generation: max(c.generation, 2), Body: toJSON(t, "{"+c.body+"}"), Status: toJSON(t, fmt.Sprintf(
			"{observedGeneration: 2, lastAppliedRevision: one, lastAttemptedRevision: %s, conditions: [%s], %s}", c.attempted, c.conditions, c.more))}
		source := &object.Live{Body: []byte("{}"), Status: toJSON(t, "artifact: {revision: '"+c.newest+"'}")}
		if got := summary(statusOf(object.ID{}, live, source)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func summary(s build.Status) string {
	words := []string{s.Revision}
	add := func(is bool, word string) {
		if is {
			words = append(words, word)
		}
	}
	add(s.ReadOnly != "", "read-only")
	add(s.Unapplied, "unapplied")
	add(s.Deploying, "deploying")
	add(s.Behind != "", "behind: "+s.Behind)
	return strings.Join(words, ", ")
}

func TestCommitAndInventory(t *testing.T) {
	commit := strings.Repeat("a", 40)
	inventory := sets.New(
		object.ID{Kind: "Service", Namespace: "shop", Name: "web"},
		object.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "shop:reader"},
	)
	for kind, revisions := range map[string]string{
		"GitRepository": "lastAppliedRevision: main@sha1:" + commit,
		"OCIRepository": "lastAppliedRevision: v1@sha256:" + strings.Repeat("b", 64) + ", lastAppliedOriginRevision: main@sha1:" + commit,
	} {
		got := statusOf(object.ID{}, &object.Live{
			Body: toJSON(t, "spec: {sourceRef: {kind: "+kind+"}}"),
			Status: toJSON(t, "{"+revisions+`, inventory: {entries: [
				{id: shop_web__Service}, {id: _shop__reader_rbac.authorization.k8s.io_ClusterRole}, {id: nonsense}]}}`),
		}, nil)
		if diff := cmp.Diff([]string{commit}, got.Commits) + cmp.Diff(inventory, got.Inventory); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kind, diff)
		}
	}
}

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
