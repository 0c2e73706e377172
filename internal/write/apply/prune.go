package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/applyset"
	"github.com/driftd/driftd/internal/write/rules/prune"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// beginPrune finds the set's orphans before anything is written, and reports whether the apply may go on.
func (a *applier) beginPrune(ctx context.Context) bool {
	if !a.Prune {
		return true
	}
	var err error
	a.pruner, err = a.set.BeginPrune(ctx, a.pruneOptions())
	return a.precondition(err)
}

func (a *applier) pruneOptions() applyset.PruneOptions {
	options := applyset.PruneOptions{
		Options: prune.Options{
			Also: a.PruneAlso, All: a.PruneAll, Unlisted: a.PruneUnlisted, Limit: a.PruneLimit,
			Accepted: a.acceptedOrphans(), Tools: a.Engine.Comparator().Tools(),
		},
		DryRun: a.DryRun, Discover: a.Discovery.Discover, Retry: a.do,
		Warn: func(warning string) { a.out.note("warning: " + warning) },
	}
	options.Declared, options.Skipped = a.mentioned()
	if a.Selection != nil {
		options.Only = func(id object.ID) bool {
			v, ok := a.Engine.Verdict(id)
			return ok && v.Object.State == report.Orphaned
		}
	}
	return options
}

// checkEnvironment reports whether the manifests may join the set, which another environment's may not.
func (a *applier) checkEnvironment(ctx context.Context) bool {
	switch {
	case a.Set.Name == "" || a.PruneAll && a.Selection == nil:
		return true
	case a.pruner != nil:
		return a.precondition(a.pruner.CheckEnvironment())
	case a.Selection == nil:
		members, declared := a.judgedMembers()
		return a.precondition(prune.CheckEnvironment(a.Set, members, declared))
	}
	// The engine knows only the selected members.
	options := a.pruneOptions()
	options.All = true
	pruner, err := a.set.BeginPrune(ctx, options)
	return a.precondition(err) && a.precondition(pruner.CheckEnvironment())
}

// judgedMembers returns the set's members and the declared objects, as far as the engine knows them.
func (a *applier) judgedMembers() (members, declared []object.ID) {
	for _, o := range a.Engine.Report().Objects {
		v, ok := a.Engine.Verdict(o.ID())
		if ok && v.Manifest != nil {
			declared = append(declared, o.ID())
		}
		// The parent's Namespace may have been created a moment ago.
		if ok && v.Input.Live != nil && a.Set.Contains(v.Input.Live) && a.outcomes[v.Manifest] != created {
			members = append(members, o.ID())
		}
	}
	return members, declared
}

// mentioned returns all objects that the manifests name: those that are applied, and the rest.
func (a *applier) mentioned() (applied, rest []object.ID) {
	for _, app := range a.desired.Applications {
		namespace := cmp.Or(app.Policy.Namespace, a.Set.Namespace)
		for _, m := range app.Manifests.Objects {
			if _, ok := a.verdicts.get(m); ok && app.Name == "" {
				applied = append(applied, m.IDIn(namespace))
			} else {
				rest = append(rest, m.IDIn(namespace))
			}
		}
		for _, each := range app.Manifests.Skipped {
			if each.Object != nil && each.Object.Name != "" {
				rest = append(rest, each.Object.IDIn(namespace))
			}
		}
	}
	return applied, rest
}

// acceptedOrphans returns the members that no manifest declares and that the baseline accepts.
func (a *applier) acceptedOrphans() (ids []object.ID) {
	for _, o := range a.Engine.Report().Objects {
		if v, ok := a.Engine.Verdict(o.ID()); ok && v.Manifest == nil && o.State == report.InSync {
			ids = append(ids, o.ID())
		}
	}
	return ids
}

// prune deletes the set's orphans. It is called only if all else has gone well.
func (a *applier) prune(ctx context.Context) {
	for _, each := range a.snapshot.Skipped {
		if reason := a.pruner.ReasonToStop(each); reason != "" {
			a.fail(failure{source: each.Source, message: "nothing was pruned: " + reason})
		}
	}
	if len(a.failures) > 0 {
		return
	}
	scaled := a.autoscaled()
	a.out.status("pruning")
	results, err := a.pruner.Run(ctx)
	if err != nil {
		a.fail(failure{message: err.Error()})
	}
	autoscalerGone := false
	for _, r := range results {
		if kept, ok := errors.AsType[*prune.KeptError](r.Err); ok {
			line := fmt.Sprintf("%s kept, though no longer declared: %v", r.ID, kept)
			if kept.InUse && a.DryRun && a.tally[updated] > 0 {
				line += " (a real run prunes it if the rollout ends that)"
			}
			a.out.result(line)
		} else if r.Err != nil {
			a.fail(failure{subject: r.ID.String(), message: "prune: " + r.Err.Error()})
		} else {
			a.tally[pruned]++
			a.announce(pruned, r.ID, "")
			a.printCascade(r.Cascade)
			autoscalerGone = autoscalerGone || slices.Contains(autoscalerKinds, r.ID.GroupKind().String())
		}
	}
	if autoscalerGone && !a.DryRun && len(a.failures) == 0 {
		a.applyReplicas(ctx, scaled)
	}
}

// printCascade prints one line for each kind. A dry run names every object.
func (a *applier) printCascade(ids []object.ID) {
	var kinds []string
	names := map[string][]string{}
	for _, id := range ids {
		if names[id.Kind] == nil {
			kinds = append(kinds, id.Kind)
		}
		names[id.Kind] = append(names[id.Kind], strings.TrimPrefix(id.Namespace+"/"+id.Name, "/"))
	}
	for _, kind := range kinds {
		list := phrase.List(names[kind])
		if a.DryRun {
			list = strings.Join(names[kind], ", ")
		}
		a.out.result(fmt.Sprintf("  with %s %s", kind, list))
	}
}

var autoscalerKinds = []string{"HorizontalPodAutoscaler.autoscaling", "ScaledObject.keda.sh"}

// autoscaled returns the objects whose declared replica count was left to an autoscaler.
func (a *applier) autoscaled() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(a.snapshot.Objects), func(m *manifest.Object) bool {
		return !isLeft(heldByOthers(a.verdicts.known(m).Result), ".spec.replicas")
	})
}

// autoscalerWatchTimeout is how long the watch gets to bring the deletion of an autoscaler.
const autoscalerWatchTimeout = 5 * time.Second

// applyReplicas writes the declared counts that became drift when their autoscalers were pruned.
func (a *applier) applyReplicas(ctx context.Context, scaled []*manifest.Object) {
	for timeout := time.After(autoscalerWatchTimeout); timeout != nil && len(a.autoscaled()) > 0; {
		select {
		case <-a.verdicts.changed:
		case <-timeout: // the rest have autoscalers still
			timeout = nil
		case <-ctx.Done():
			timeout = nil
		}
	}
	var tasks []*task
	for _, m := range scaled {
		if v := a.verdicts.known(m); len(v.Result.Findings) > 0 {
			tasks = append(tasks, a.newTask(v))
			a.tally[a.outcomes[m]]-- // it is counted again below
		}
	}
	if a.writeWave(ctx, tasks) && len(tasks) > 0 && a.Wait && a.proceed("waiting") {
		a.wait(ctx, a.created)
	}
}
