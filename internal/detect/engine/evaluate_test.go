package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// deployed starts with two keys in sync, both Helm's.
func (f *fixture) deployed(policy *source.Policy) {
	f.Helper()
	f.declare(app("", policy, configMap("a.yaml", "a: x, b: x")))
	f.list("a=x:helm", "b=x:helm")
	f.reports("in_sync")
}

func TestEachWriteIsAttributedOnItsOwn(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		f.send(informer.Event{Live: f.nextVersion("a=x:helm")}, informer.Event{Live: f.nextVersion("a=z:helm")})
		f.reports("drifted .data.a:release .data.b:edit")
	})
}

func TestARemovalAfterAGapIsUnclear(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		f.list("a=x:helm")
		f.reports("drifted .data.b:unclear")
	})
}

func TestDriftOutlastsASpellOfUnknown(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		f.write("a=x:helm")
		first := f.reports("drifted .data.b:edit").Fields[0].FirstSeen

		f.send(informer.Event{Err: errors.New("down")})
		f.reports("unknown:ServerError")
		time.Sleep(time.Minute)
		f.list("a=x:helm")
		if again := f.reports("drifted .data.b:edit").Fields[0].FirstSeen; !again.Equal(first) || len(f.changes[len(f.changes)-1].New) > 0 {
			f.Errorf("the old finding was taken for new: first seen %s, then %s", first, again)
		}
	})
}

func TestAChangedManifestIsARelease(t *testing.T) {
	withFixture(t, func(f *fixture) {
		policy := &source.Policy{}
		f.deployed(policy)
		f.declare(app("", policy, configMap("a.yaml", "a: z, b: x")))
		f.reports("drifted .data.a:release")
	})
}

func TestAFullBacklogLeavesAGap(t *testing.T) {
	var n changes
	for range maxBacklog + 1 {
		n.add(observation{})
	}
	if len(n.backlog) != maxBacklog || !n.backlog[maxBacklog-1].gap || n.backlog[maxBacklog-2].gap {
		t.Errorf("got %d events, the last with gap %t", len(n.backlog), n.backlog[len(n.backlog)-1].gap)
	}
}

func TestAValueOfTheUpcomingRevisionIsNoEdit(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{Upcoming: configMap("b.yaml", "a: x")})
		f.write("a=z:kubectl-edit")
		f.reports("drifted .data.a:edit .data.b:release")
	})
}

func TestAWriteWithNoTraceWaitsForItsSource(t *testing.T) {
	for name, c := range map[string]struct {
		current func(context.Context) (bool, error)
		want    string
	}{
		"no release is under way": {func(context.Context) (bool, error) { return true, nil }, "drifted .data.b:edit"},
		"the source fails":        {func(context.Context) (bool, error) { return false, errors.New("down") }, "drifted .data.b:unclear"},
		"the source hangs":        {func(ctx context.Context) (bool, error) { return true, blockUntil(ctx, nil) }, "drifted .data.b:unclear"},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.deployed(&source.Policy{Current: c.current})
				f.write("a=x:helm")
				time.Sleep(informer.DefaultGrace + recheckDelay)
				f.reports(c.want)
			})
		})
	}
}

func TestARemovalThatOvertakesItsRecordIsNeverAnEdit(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{Current: func(context.Context) (bool, error) { return false, nil }})
		f.write("a=x:helm")
		time.Sleep(time.Second)
		f.declare(app("", &source.Policy{Upcoming: configMap("b.yaml", "a: x"), Current: func(context.Context) (bool, error) { return true, nil }},
			configMap("a.yaml", "a: x, b: x")))
		f.reports("drifted .data.b:release")
		for _, change := range f.changes {
			if change.After.Cause == report.Edit {
				f.Errorf("a subscriber was told of an edit: %+v", change.After)
			}
		}
	})
}

func TestAVerdictThatWaitsTooLongIsUnknown(t *testing.T) {
	withFixture(t, func(f *fixture) {
		answered := make(chan struct{})
		var asked atomic.Int32
		f.worker.evaluator.options.ConfirmWithDryRun = true
		f.worker.evaluator.dryRunApply = func(ctx context.Context, _ informer.Resource, _, _ string, _ []byte) (*object.Live, error) {
			asked.Add(1)
			err := blockUntil(ctx, answered)
			return f.nextVersion("a=x:helm", "b=x:helm"), err
		}
		f.deployed(&source.Policy{})
		f.write("a=z:helm", "b=x:helm")
		f.reports("in_sync")
		time.Sleep(f.table.maxWait + time.Second)
		f.reports("unknown:" + reasonOverdue)

		close(answered)
		f.reports("drifted .data.a:release")
		if asked.Load() != 1 {
			f.Errorf("the server was asked %d times about one version", asked.Load())
		}
	})
}

func TestAStuckSubscriberLeavesNothingInSync(t *testing.T) {
	withFixture(t, func(f *fixture) {
		stuck := make(chan struct{})
		defer close(stuck)
		f.worker.subscribers = []func(report.Change){func(report.Change) { <-stuck }}
		f.deployed(&source.Policy{})
		f.write("a=z:kubectl-edit", "b=x:helm")
		time.Sleep(f.table.maxWait + time.Second)
		f.reports("unknown:" + reasonOverdue)
	})
}

func TestAUserWhoIsNamedLateStillShows(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		f.write("a=x:helm")
		f.table.addLateUser(settings, lateUser{"2", attribution.User{Name: "oncall"}})
		if user := f.reports("drifted .data.b:edit").Fields[0].User; user != "oncall" {
			f.Errorf("got the user %q", user)
		}
	})
}

func TestASnapshotThatIsNotPlannedLeavesNothingInSync(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		<-f.table.errorsChanged
		go f.table.signalOverdue(f.Context())
		f.table.snapshotArrived(func() {})
		time.Sleep(f.table.maxWait + time.Second)
		f.reports("unknown:" + reasonOverdue)
		<-f.table.errorsChanged

		f.table.snapshotPlanned(func() bool { return true })
		f.reports("in_sync")
		<-f.table.errorsChanged
	})
}

func TestSubscribersHearNothingWhileAVerdictIsPending(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		f.write("a=x:helm")
		heard := len(f.changes)
		f.send(informer.Event{Err: informer.ErrPending})
		if len(f.changes) != heard {
			f.Errorf("the old verdict was published with no live object: %+v", f.changes[heard])
		}
	})
}

func TestASlowSourceLeavesNoneOfItsObjectsInSync(t *testing.T) {
	withFixture(t, func(f *fixture) {
		a, other := app("", &source.Policy{}, configMap("a.yaml", "a: x")), app("helm:shop/web", &source.Policy{}, &manifest.Snapshot{})
		f.declare(a, other)
		f.list("a=x:helm")
		for slow, want := range map[*source.Application]string{other: "in_sync", a: "unknown:" + reasonOverdue} {
			slow.ReadingSince = time.Now()
			f.declare(a, other)
			f.reports("in_sync")
			time.Sleep(f.table.maxWait + time.Second)
			f.reports(want)
			slow.ReadingSince = time.Time{}
			f.declare(a, other)
			f.reports("in_sync")
		}
	})
}
