package apply

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

func testCommand(objects ...*manifest.Object) *command {
	return &command{
		out: newOutput(io.Discard, io.Discard), snapshot: &manifest.Snapshot{Objects: objects},
		verdicts: &verdictCache{changed: wake.NewSignal(), entries: map[*manifest.Object]verdictEntry{}, dirty: map[*manifest.Object]bool{}},
	}
}

func inSync(m *manifest.Object, status string) engine.Verdict {
	return engine.Verdict{Manifest: m, Object: &report.Object{State: report.InSync},
		Input: compare.Input{Live: &object.Live{Body: []byte(`{"spec":{"replicas":0}}`), Status: []byte(status)}}}
}

func TestWaitBelievesAnExceededDeadlineOnlyIfItLasts(t *testing.T) {
	const (
		exceeded  = `{"conditions":[{"type":"Progressing","status":"False","reason":"ProgressDeadlineExceeded"}]}`
		recovered = `{"conditions":[{"type":"Available","status":"True"}]}`
	)
	for after, failures := range map[time.Duration]int{confirmFailureAfter - time.Second: 0, confirmFailureAfter + time.Second: 1} {
		synctest.Test(t, func(t *testing.T) {
			m := &manifest.Object{APIVersion: "apps/v1", Kind: "Deployment"}
			s := testCommand(m)
			s.verdicts.set(inSync(m, exceeded))
			defer time.AfterFunc(after, func() { s.verdicts.set(inSync(m, recovered)) }).Stop()
			s.wait(t.Context(), nil)
			if len(s.failures) != failures {
				t.Errorf("with a recovery after %s, the failures are %v", after, s.failures)
			}
		})
	}
}

func TestWhichUnknownVerdictsEndAWait(t *testing.T) {
	for reason, want := range map[string]rollout.Stage{
		informer.ReasonUnknownKind: rollout.Pending, informer.ReasonUnreachable: rollout.Pending, informer.ReasonForbidden: rollout.Failed,
	} {
		v := engine.Verdict{Manifest: &manifest.Object{}, Object: &report.Object{State: report.Unknown, Reason: reason}}
		if got := rolloutStatus(verdictEntry{latest: v}, "", nil); got.Stage != want {
			t.Errorf("%s: got %+v", reason, got)
		}
	}
}

func TestPlannedOutcome(t *testing.T) {
	live := &object.Live{Body: []byte("{}")}
	for _, c := range []struct {
		want, set string
		live      *object.Live
		result    compare.Result
	}{
		{created, "", nil, compare.Result{Missing: true}},
		{unchanged, "", live, compare.Result{}},
		{adopted, "shop", live, compare.Result{}},
		{skipped, "shop", live, compare.Result{NoWrite: "it is encrypted"}},
		{skipped, "", nil, compare.Result{Tolerated: []compare.Tolerated{{Accepted: true}}}},
	} {
		var task task
		task.target.Input.Live, task.target.Result = c.live, c.result
		if got := task.plannedOutcome(membership.Set{Name: c.set}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestApplyRefusesAnApplicationsObjects(t *testing.T) {
	own, theirs := &manifest.Object{Name: "own"}, &manifest.Object{Name: "theirs"}
	a := &applier{command: testCommand(own, theirs, &manifest.Object{Name: "not selected"})}
	a.verdicts.set(engine.Verdict{Manifest: own, Object: &report.Object{}})
	a.verdicts.set(engine.Verdict{Manifest: theirs, Object: &report.Object{Application: "flux:a/b"}})
	if got := a.refuseApplications(); len(got) != 1 || got[0] != own || len(a.failures) != 1 || a.failures[0].subject != "flux:a/b" {
		t.Errorf("it would apply %v, and fails %v", got, a.failures)
	}
}

// snapshots publishes each of its elements, a second apart.
type snapshots []*source.Snapshot

func (all snapshots) Run(ctx context.Context, publish func(*source.Snapshot)) {
	for _, s := range all {
		publish(s)
		time.Sleep(time.Second)
	}
	<-ctx.Done()
}

func TestWaitLetsAReleaseInProgressEndFirst(t *testing.T) {
	release := func(name string, upcoming *manifest.Snapshot) *source.Snapshot {
		return &source.Snapshot{Applications: []*source.Application{{
			Name: "helm:a/b", Policy: &source.Policy{Upcoming: upcoming}, Manifests: &manifest.Snapshot{Objects: []*manifest.Object{{Name: name}}},
		}}}
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		s := testCommand()
		s.Source = snapshots{release("old", &manifest.Snapshot{}), release("new", nil)}
		if !s.load(ctx, true) || s.snapshot.Objects[0].Name != "new" {
			t.Errorf("it waits for %v", s.snapshot.Objects)
		}
		s.Source = snapshots{release("old", &manifest.Snapshot{})}
		if s.load(ctx, true) || !strings.Contains(s.failures[0].message, releaseInProgress) {
			t.Errorf("with a release that never ends, the failures are %v", s.failures)
		}
	})
}

func TestWavesPutWhatIsNeededFirst(t *testing.T) {
	var objects []*manifest.Object
	for _, kind := range []string{"ValidatingWebhookConfiguration admissionregistration.k8s.io/v1", "Deployment apps/v1", "Secret v1", "ServiceAccount v1", "Namespace v1"} {
		name, version, _ := strings.Cut(kind, " ")
		objects = append(objects, &manifest.Object{Kind: name, APIVersion: version})
	}
	var got []string
	for _, wave := range waves(objects) {
		got = append(got, wave[0].Kind)
	}
	if d := cmp.Diff([]string{"Namespace", "ServiceAccount", "Secret", "Deployment", "ValidatingWebhookConfiguration"}, got); d != "" {
		t.Errorf("waves (-want +got):\n%s", d)
	}
}

func TestRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r retrier
		callsFor := func(err error) (calls int) {
			if got := r.do(t.Context(), func() error { calls++; return err }); !errors.Is(got, err) {
				t.Errorf("got %v, want %v", got, err)
			}
			return calls
		}
		outage := &remediate.Error{Code: http.StatusServiceUnavailable}
		got := []int{callsFor(&remediate.Error{Code: http.StatusForbidden}), callsFor(outage)}
		for range parallel {
			callsFor(outage)
		}
		// Once an outage is plain, further objects do not each wait for it. A success ends that.
		got = append(got, callsFor(outage), callsFor(nil), callsFor(outage))
		if d := cmp.Diff([]int{1, attempts, 1, 1, attempts}, got); d != "" {
			t.Errorf("calls (-want +got):\n%s", d)
		}
	})
}
