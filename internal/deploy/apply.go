package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

const parallel = 16

// What became of an object.
const (
	created   = "created"
	updated   = "updated"
	adopted   = "adopted"
	unchanged = "unchanged"
	pruned    = "pruned"
)

// applier writes the waves. Only a wave's tasks run concurrently, and they change none of its maps.
type applier struct {
	*command
	retrier
	started time.Time
	tally   map[string]int
	handled atomic.Int64
	// created has the uid of each object that this run has made.
	created map[*manifest.Object]string
	// redefined has the kinds whose definition this run has written, or found not yet in service.
	redefined map[schema.GroupKind]bool
	// imagined has what a dry run has only pretended to create, as remediate.Lacking spells it.
	imagined map[string]bool
}

// task is one object to write.
type task struct {
	verdict engine.Verdict
	target  remediate.Target
	// outcome is empty after a failure.
	outcome, remark, uid string
	warnings             []string
}

func newApplier(s *command) *applier {
	return &applier{command: s, started: time.Now(), tally: map[string]int{}, created: map[*manifest.Object]string{},
		redefined: map[schema.GroupKind]bool{}, imagined: map[string]bool{}}
}

func (a *applier) apply(ctx context.Context) {
	kin := a.kin()
	for _, wave := range waves(a.snapshot.Objects) {
		a.settle(ctx, wave)
		var tasks []*task
		var members []object.ID
		for _, m := range wave {
			if c, ok := a.board.card(m); ok && a.fit(c.known) {
				t := a.newTask(c.known, kin)
				tasks, members = append(tasks, t), append(members, t.target.Input.ID)
			}
		}
		rest := tasks
		// The one object that cannot be recorded first is the namespace that is to hold the record.
		if i := slices.Index(members, object.ID{Kind: "Namespace", Name: a.Set.Namespace}); i >= 0 && a.Set.Name != "" {
			a.write(ctx, tasks[i])
			rest = slices.Delete(slices.Clone(tasks), i, i+1)
		}
		if err := a.record(ctx, members); err != nil {
			a.fail(failure{message: err.Error() + "; nothing more was applied, since a prune could not have found it"})
			a.conclude(tasks)
			return
		}
		var group errgroup.Group
		group.SetLimit(parallel)
		for _, t := range rest {
			group.Go(func() error { a.write(ctx, t); return nil })
		}
		_ = group.Wait() // each task accounts for its own failure
		a.conclude(tasks)
	}
}

func (a *applier) record(ctx context.Context, members []object.ID) error {
	if a.Set.Name == "" || a.DryRun || len(members) == 0 {
		return nil
	}
	return a.retry(ctx, func(bool) error { return a.Writer.Record(ctx, a.Set, members) })
}

// fit reports whether an object may be written, and accounts for it if not.
func (a *applier) fit(v engine.Verdict) bool {
	id := v.Object.ID()
	switch {
	case a.DryRun && a.redefined[id.GroupKind()] && (unserved(v) || len(v.Result.Problems) > 0):
		outcome := updated
		if v.Input.Live == nil {
			outcome = created
		}
		a.tally[outcome]++
		a.announce(outcome, id, " (not checked: its definition comes first)")
	case unknown(v):
		a.failObject(v, nil, v.Object.Message)
	case len(v.Result.Problems) > 0:
		for _, problem := range v.Result.Problems {
			a.failObject(v, problem.Steps, problem.Message)
		}
	default:
		return true
	}
	return false
}

func (a *applier) newTask(v engine.Verdict, kin map[string]*object.Live) *task {
	t := &task{verdict: v, target: remediate.Target{Resource: v.Resource.GroupVersionResource, Input: v.Input, Result: v.Result}}
	if v.Input.Live == nil {
		t.target.Former = kin[v.Input.ID.Namespace]
	}
	t.target.Judge = func(live *object.Live) (compare.Result, error) { return a.Engine.Compare(v, live) }
	t.target.Warn = func(warning string) {
		if !slices.Contains(t.warnings, warning) {
			t.warnings = append(t.warnings, warning)
		}
	}
	return t
}

// kin returns, by namespace, what a missing object there is taken to have been like.
func (a *applier) kin() map[string]*object.Live {
	neighbours, kin := map[string][]*object.Live{}, map[string]*object.Live{}
	for _, m := range a.snapshot.Objects {
		if c, _ := a.board.card(m); c.known.Input.Live != nil && a.Set.Name == "" {
			live := c.known.Input.Live
			neighbours[live.Namespace] = append(neighbours[live.Namespace], live)
		}
	}
	for namespace, objects := range neighbours {
		kin[namespace] = remediate.Kin(objects)
	}
	return kin
}

func (a *applier) write(ctx context.Context, t *task) {
	defer func() { a.out.status(fmt.Sprintf("applying: %d of %d", a.handled.Add(1), len(a.snapshot.Objects))) }()
	switch {
	case remediate.Settled(t.target, a.Set):
		t.outcome = unchanged
		return
	case t.target.Input.Live == nil:
		t.outcome = created
	case len(t.target.Result.Findings) > 0:
		t.outcome = updated
	default:
		t.outcome = adopted
	}

	target := t.target
	var outcome remediate.Outcome
	err := a.retry(ctx, func(again bool) (err error) {
		if again { // the write may have been made, and only its answer lost
			if target, err = a.Writer.Refresh(ctx, target); err != nil {
				return err
			}
			if target.Result.Undecided && len(target.Result.Findings) == 0 {
				return errors.New("the replica count differs, and the autoscalers that may be why cannot be read")
			}
		}
		outcome, err = a.Writer.Apply(ctx, target, remediate.ApplyOptions{Set: a.Set, DryRun: a.DryRun})
		return err
	})
	switch {
	case a.DryRun && a.imagined[remediate.Lacking(err)]:
		t.remark = " (not checked: what it needs comes first)"
	case err != nil:
		a.failWrite(t, err)
	case len(outcome.Remaining) > 0 && !a.TrustWebhooks:
		a.failWrite(t, noEffect(outcome.Remaining))
	case outcome.Live != nil:
		t.uid = outcome.Live.UID
	}
}

func (a *applier) failWrite(t *task, err error) {
	var steps []string
	if failure, ok := errors.AsType[*remediate.Error](err); ok {
		steps = failure.Steps
	}
	t.outcome = ""
	a.failObject(t.verdict, steps, err.Error())
}

func noEffect(remaining []compare.Finding) error {
	var paths []string
	for _, f := range remaining {
		paths = append(paths, f.Path.String())
	}
	return fmt.Errorf("the server accepted the write, but the object still differs at %s; "+
		"if a mutating webhook is why, ignore the field or use --confirm-with-dry-run", strings.Join(paths, ", "))
}
