package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// prune deletes the set's orphans. It is called only if all else has gone well.
// Before is the report from before the first write.
func (a *applier) prune(ctx context.Context, before *report.Report) {
	r := a.Engine.Report()
	for _, err := range r.Errors {
		if err.Object == "" {
			a.fail(failure{message: "nothing was pruned: " + err.Message})
		}
	}
	for _, skipped := range a.snapshot.Skipped {
		if skipped.Unread {
			a.fail(failure{source: skipped.Source, message: "nothing was pruned: this may declare members of the set, and cannot be read (" + skipped.Reason + ")"})
		}
	}
	if len(a.failures) > 0 {
		return
	}
	doomed, members := a.sortOut(r)
	// The engine loses sight of orphans while it lists a kind again. The record must still lead to them.
	for _, o := range before.Objects {
		if id := o.ID(); o.State == report.Orphaned && !slices.ContainsFunc(doomed, func(v engine.Verdict) bool { return v.Input.ID == id }) {
			members = append(members, id)
		}
	}
	if len(doomed) > a.PruneLimit {
		a.fail(failure{message: fmt.Sprintf("nothing was pruned: the set has %s that the manifests do not declare, and --prune-limit is %d; "+
			"`driftd check --set %s` lists them", count(len(doomed)), a.PruneLimit, a.Set.Name)})
		return
	}

	// Definitions and namespaces go last, or they would take their objects along unaccounted.
	precious := func(v engine.Verdict) bool { return remediate.Precious(v.Input.ID) }
	a.delete(ctx, slices.DeleteFunc(slices.Clone(doomed), precious))
	a.delete(ctx, slices.DeleteFunc(doomed, func(v engine.Verdict) bool { return !precious(v) }))
	if len(a.failures) == 0 && !a.DryRun {
		if err := a.retry(ctx, func(bool) error { return a.Writer.Narrow(ctx, a.Set, members) }); err != nil {
			a.fail(failure{message: err.Error()})
		}
	}
}

// sortOut returns the orphans to delete, and all that may be in the set afterwards.
func (a *applier) sortOut(r *report.Report) (doomed []engine.Verdict, members []object.ID) {
	declared, namespaces := map[string]bool{}, map[string]bool{a.Set.Namespace: true}
	for _, m := range a.snapshot.Objects {
		if c, ok := a.board.card(m); ok {
			members = append(members, c.known.Input.ID)
			namespaces[c.known.Input.ID.Namespace] = true
			if c.lastSeen != nil {
				declared[c.lastSeen.UID] = true
			}
		}
	}
	for _, skipped := range a.snapshot.Skipped {
		if o := skipped.Object; o != nil && o.Name != "" {
			members = append(members, object.ID{Group: o.GroupVersionKind().Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
			namespaces[o.Namespace] = true
		}
	}

	for _, o := range r.Objects {
		if o.State != report.Orphaned {
			continue
		}
		id := o.ID()
		v, ok := a.Engine.Verdict(id)
		if !ok || v.Manifest != nil {
			continue
		}
		var spared string
		switch name := id.Kind + "/" + id.Name; {
		case declared[v.Input.Live.UID]:
			spared = "it is declared under another API group"
		case remediate.KeepMark(v.Input.Live) != "":
			spared = "it is annotated " + remediate.KeepMark(v.Input.Live)
		case id == object.ID{Kind: "Namespace", Name: id.Name} && namespaces[id.Name]:
			spared = "the set still has objects in it"
		case remediate.Precious(id) && !slices.ContainsFunc(a.PruneAlso, func(given string) bool { return strings.EqualFold(given, name) }):
			spared = "to delete it and all that it holds, add --prune-also " + name
		default:
			doomed = append(doomed, v)
			continue
		}
		members = append(members, id)
		a.out.result(fmt.Sprintf("%s kept, though no longer declared: %s", id, spared))
	}
	return doomed, members
}

func (a *applier) delete(ctx context.Context, doomed []engine.Verdict) {
	errs := make([]error, len(doomed))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, v := range doomed {
		group.Go(func() error {
			a.out.status("pruning " + v.Input.ID.String())
			errs[i] = a.retry(ctx, func(bool) error {
				target := remediate.Target{Resource: v.Resource.GroupVersionResource, Input: v.Input}
				return a.Writer.Prune(ctx, target, remediate.ApplyOptions{Set: a.Set, DryRun: a.DryRun})
			})
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	for i, v := range doomed {
		switch err := errs[i]; {
		case errors.Is(err, remediate.ErrNotMember):
			a.out.result(fmt.Sprintf("%s kept: %v", v.Input.ID, err))
		case err != nil:
			a.failObject(v, nil, "prune: "+err.Error())
		default:
			a.tally[pruned]++
			a.announce(pruned, v.Input.ID, "")
		}
	}
}
