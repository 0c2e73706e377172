package apply

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/write/applyset"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

const parallel = 16

// What became of an object.
const (
	created    = "created"
	updated    = "updated"
	adopted    = "adopted"
	handedOver = "handed back to its deployer"
	skipped    = "skipped"
	unchanged  = "unchanged"
	pruned     = "pruned"
)

// applier writes the waves. Only a wave's tasks run concurrently, and they change none of its maps.
type applier struct {
	*command
	retrier
	writer *remediate.Writer
	set    *applyset.Writer
	pruner *applyset.Pruner
	// stale is set if another apply of the set may have written since the verdicts were made.
	stale bool
	// minReplicas has the minimum of each declared autoscaler, by its target.
	minReplicas map[object.ID]int64
	overwritten map[*manifest.Object]bool
	helmMembers map[object.ID]*object.Live
	pauses      pauses
	discovery   *informer.Discovery

	started  time.Time
	tally    map[string]int
	outcomes map[*manifest.Object]string
	handled  atomic.Int64
	// created has the uid of each object that this run has made.
	created map[*manifest.Object]string
	// changedCRDs has the kinds whose CRD this run has written, or found not yet established.
	changedCRDs map[schema.GroupKind]bool
	// dryRunCreated has what a dry run would have created, as RESOURCE/NAME.
	dryRunCreated map[string]bool
}

func newApplier(c *command, writer *remediate.Writer) *applier {
	return &applier{
		command: c, writer: writer, set: applyset.NewWriter(writer, c.Set), started: time.Now(),
		tally: map[string]int{}, outcomes: map[*manifest.Object]string{},
		overwritten: map[*manifest.Object]bool{},
		created:     map[*manifest.Object]string{}, changedCRDs: map[schema.GroupKind]bool{},
		dryRunCreated: map[string]bool{},
	}
}

func (a *applier) apply(ctx context.Context) {
	objects := a.refuseApplications()
	a.minReplicas = a.declaredMinimums(objects)
	if !a.findOverwritten(ctx, objects) || !a.checkSelection(ctx, objects) || !a.beginPrune(ctx) {
		return
	}
	if tasks, ok := a.allSettled(objects); ok && (a.pruner == nil || !a.pruner.MayDelete()) {
		a.writeWave(ctx, tasks) // which writes nothing, and so needs no lock
		return
	}
	objects = slices.DeleteFunc(objects, func(m *manifest.Object) bool {
		t := a.newTask(a.verdicts.known(m))
		if unknown(t.target.Verdict) || a.DryRun || !a.set.MustPrecedeParent(t.target) {
			return false
		}
		if a.canApply(t.target.Verdict) {
			t.refusal = a.pauseRefusal(ctx, t)
			a.write(ctx, t)
			a.recordResults([]*task{t})
		}
		return true
	})
	if !a.lock(ctx) || a.stale && !a.beginPrune(ctx) || !a.checkEnvironment(ctx) {
		return
	}
	a.helmMembers = a.findHelmMembers(ctx, objects)
	for _, wave := range waves(objects) {
		a.waitForKinds(ctx, wave)
		var tasks []*task
		for _, m := range wave {
			if v := a.verdicts.known(m); a.canApply(v) {
				tasks = append(tasks, a.newTask(v))
			}
		}
		if !a.writeWave(ctx, tasks) {
			return
		}
	}
}

// refuseApplications fails each application that another controller deploys, and returns the objects of the paths.
func (a *applier) refuseApplications() (objects []*manifest.Object) {
	refused := map[string]int{}
	for _, m := range a.snapshot.Objects {
		if entry, ok := a.verdicts.get(m); ok && entry.known.Object.Application != "" {
			refused[entry.known.Object.Application]++
		} else if ok {
			objects = append(objects, m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		objects := phrase.Count(refused[name], "object")
		a.fail(failure{subject: name, message: objects + " not applied: another controller deploys this application"})
	}
	return objects
}

func (a *applier) declaredMinimums(objects []*manifest.Object) map[object.ID]int64 {
	minimums := map[object.ID]int64{}
	for _, m := range objects {
		if target, minimum := rules.AutoscalerMinimum(m.IDIn(a.Set.Namespace), m.JSON()); minimum > 0 {
			minimums[target] = max(minimums[target], minimum)
		}
	}
	return minimums
}

// allSettled returns a task for each object, if none needs a write.
func (a *applier) allSettled(objects []*manifest.Object) (tasks []*task, ok bool) {
	for _, m := range objects {
		t := a.newTask(a.verdicts.known(m))
		if unknown(t.target.Verdict) || len(t.target.Result.Problems) > 0 ||
			t.plannedOutcome(a.Set) != unchanged && t.plannedOutcome(a.Set) != skipped {
			return nil, false
		}
		tasks = append(tasks, t)
	}
	return tasks, true
}

// writeWave reports whether later waves may follow.
func (a *applier) writeWave(ctx context.Context, tasks []*task) bool {
	var members []object.ID
	for _, t := range tasks {
		members = append(members, t.target.Input.ID)
		if outcome := t.plannedOutcome(a.Set); outcome == created || outcome == updated {
			t.refusal = a.pauseRefusal(ctx, t)
		}
	}
	if !a.DryRun && len(members) > 0 && a.Set.Name != "" {
		if err := a.do(ctx, func() error { return a.set.Record(ctx, members...) }); err != nil {
			a.fail(failure{message: err.Error() + "; nothing more was applied, since a prune could not have found it"})
			return false
		}
	}
	// Each task accounts for its own failure, even once ctx has ended.
	workqueue.ParallelizeUntil(context.WithoutCancel(ctx), parallel, len(tasks), func(i int) { a.write(ctx, tasks[i]) })
	a.recordResults(tasks)
	return true
}

// canApply reports whether an object may be written, and accounts for it if not.
func (a *applier) canApply(v engine.Verdict) bool {
	id := v.Object.ID()
	switch {
	case a.DryRun && a.changedCRDs[id.GroupKind()] && (unserved(v) || len(v.Result.Problems) > 0):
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

// served asks which kinds the server has, once.
func (a *applier) served(ctx context.Context) (_ *informer.Discovery, err error) {
	if a.discovery == nil {
		a.discovery, err = a.Discovery.Discover(ctx)
	}
	return a.discovery, err
}
