package remediate

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// plan is the object as it should be once some of its findings are undone. It
// starts from the live object, not from the manifest, so whatever is not a
// finding stays as it is: ignored, tolerated, defaulted or allocated.
type plan struct {
	declared, live, goal map[string]any
	declaredAt           func(fieldpath.Path) (any, bool)
	// stored and dropped are the paths at which goal departs from live.
	stored, dropped []fieldpath.Path
	// tolerated are the paths that differ from the manifest and are not drift.
	tolerated *fieldpath.Set
	// reordered is set if goal also has a keyed list in another order.
	reordered bool
}

// newPlan plans to undo these findings, and to store some more values.
func newPlan(weighed *rules.Write, findings []compare.Finding, more []assignment) (*plan, error) {
	declared := weighed.Declared
	p := &plan{
		declared: declared, declaredAt: fields.NewFinder(declared).Lookup,
		live: weighed.Live, goal: runtime.DeepCopyJSON(weighed.Live), tolerated: fieldpath.NewSet(),
	}
	for _, t := range weighed.Result.Tolerated {
		p.tolerated.Insert(t.Path)
	}
	owned := owners(weighed.Owners).union(anyone)

	var values []assignment
	var disordered, modified []fieldpath.Path
	for _, f := range findings {
		count, _ := weighed.RestoredCount(f)
		want, isDeclared := p.declaredAt(f.Path)
		_, isKeyed := fields.KeyOf(owned, f.Path)
		switch {
		case count != nil:
			values = append(values, assignment{f.Path, *count})
		case f.Change == compare.Added:
			p.drop(f.Path)
		case !isDeclared:
			return nil, fmt.Errorf("the manifest has no value for %s", f.Path)
		case f.Change == compare.Removed:
			values = append(values, assignment{f.Path, want})
		case isKeyed:
			disordered = append(disordered, f.Path)
		default:
			values, modified = append(values, assignment{f.Path, want}), append(modified, f.Path)
		}
	}
	values = append(values, more...)
	for _, v := range values {
		p.dropDefaultedArm(v.path)
	}
	remove(p.goal, p.dropped...)
	p.store(values...)
	for _, path := range modified {
		p.preserveTolerated(path, weighed.Result.Tolerated)
	}
	for _, path := range disordered {
		key, _ := fields.KeyOf(owned, path)
		reorder(fields.ListAt(p.goal, path), fields.ListAt(declared, path), key)
		p.reordered = true
	}
	p.dropEmptyParents()
	return p, nil
}

// store puts values in the goal. One call for many of them takes one pass over the object.
func (p *plan) store(values ...assignment) {
	var assignments []assignment
	for _, v := range values {
		for _, path := range p.withAlias(v.path) {
			assignments = append(assignments, assignment{path, runtime.DeepCopyJSONValue(v.value)})
			p.stored = append(p.stored, path)
		}
	}
	var single []assignment
	var repeated []fieldpath.Path
	indexes := map[*any]*fields.Index{}
	for _, a := range assignments {
		parent, _ := p.declaredAt(fields.Parent(a.path))
		list, _ := parent.([]any)
		if len(list) > 0 && indexes[&list[0]] == nil {
			indexes[&list[0]] = fields.NewIndex(list)
		}
		if len(list) > 0 && len(indexes[&list[0]].All(a.path[len(a.path)-1])) > 1 {
			repeated = append(repeated, a.path)
		} else {
			single = append(single, a)
		}
	}
	remove(p.goal, repeated...) // they are about to move, so no item may be placed by them
	put(p.goal, p.declared, single...)
	for _, path := range repeated {
		putRepeats(p.goal, path, p.declared)
	}
}

// defaultedArms lists the fields that the server fills in beside one value of a
// strategy's type, and refuses beside any other. As defaults, they are no findings.
var defaultedArms = []struct {
	discriminator fieldpath.Path
	value, arm    string
}{
	{fieldpath.MakePathOrDie("spec", "strategy", "type"), "RollingUpdate", "rollingUpdate"},
	{fieldpath.MakePathOrDie("spec", "updateStrategy", "type"), "RollingUpdate", "rollingUpdate"},
}

func (p *plan) dropDefaultedArm(stored fieldpath.Path) {
	for _, union := range defaultedArms {
		if !stored.Equals(union.discriminator) {
			continue
		}
		arm := fields.Child(fields.Parent(stored), union.arm)
		was, _ := fields.Lookup(p.live, stored)
		_, isLive := fields.Lookup(p.live, arm)
		_, isDeclared := fields.Lookup(p.declared, arm)
		if was == union.value && isLive && !isDeclared && !fields.Overlaps(p.tolerated, arm) {
			p.drop(arm)
		}
	}
}

// undeclaredCount holds the replica count's path, unless the manifest declares it.
// A deployer that owned such a count would reset it with its next server-side apply.
func (p *plan) undeclaredCount() *fieldpath.Set {
	if _, declared := fields.Lookup(p.declared, rules.ReplicasPath); declared {
		return fieldpath.NewSet()
	}
	return fieldpath.NewSet(rules.ReplicasPath)
}

func (p *plan) drop(path fieldpath.Path) {
	p.dropped = append(p.dropped, p.withAlias(path)...)
}

// withAlias adds the other spelling of a pod's service account, from which the server would restore it.
func (p *plan) withAlias(path fieldpath.Path) []fieldpath.Path {
	names := []string{"serviceAccountName", "serviceAccount"}
	i := slices.Index(names, fields.LastName(path))
	// A ConfigMap may have keys of these names too.
	if i < 0 || fields.ListAt(p.live, fields.Child(fields.Parent(path), "containers")) == nil {
		return []fieldpath.Path{path}
	}
	alias := fields.Child(fields.Parent(path), names[1-i])
	own, _ := fields.Lookup(p.live, path)
	if other, ok := fields.Lookup(p.live, alias); !ok || !equivalent(own, other) {
		return []fieldpath.Path{path}
	}
	return []fieldpath.Path{path, alias}
}

// dropEmptyParents also drops each undeclared map or list that has lost its last entry.
func (p *plan) dropEmptyParents() {
	goalAt := fields.NewFinder(p.goal).Lookup
	for i, path := range p.dropped {
		for parent := path[:len(path)-1]; len(parent) > 0; parent = parent[:len(parent)-1] {
			left, present := goalAt(parent)
			if _, declared := p.declaredAt(parent); declared || !isEmptyTree(left) {
				break
			}
			if present {
				remove(p.goal, parent)
				goalAt = fields.NewFinder(p.goal).Lookup
			}
			p.dropped[i] = parent
		}
	}
}

// configuration returns what an entry must apply to reach the goal: the values
// to store, and all that it owns and the goal keeps, lest omission delete it.
func (p *plan) configuration(all owners, entry object.Manager) map[string]any {
	stored := fieldpath.NewSet(p.stored...)
	owned, everyones := all.union(entry.SameEntry).RecursiveDifference(stored), all.union(anyone)
	return project(p.goal, owned.Union(stored), nil, func(path fieldpath.Path, node any) any {
		if _, isMap := node.(map[string]any); !isMap || stored.Has(path) {
			return node
		}
		// Owning a map is owning its contents only if the map is atomic. Otherwise
		// it was applied empty, and what is in it now is someone else's.
		declared, ok := p.declaredAt(path)
		if ok && isEmptyTree(declared) || fields.LastName(path) == "" || !fields.Beneath(everyones, path).Empty() {
			return map[string]any{}
		}
		return node
	}).(map[string]any)
}

// reachedBy reports whether a version differs from the goal only where the
// server has a say: in the values that were stored, and in defaults for those dropped.
func (p *plan) reachedBy(live *object.Live) bool {
	got, err := object.Decode(live.Body)
	if err != nil {
		return false
	}
	var present []assignment
	var absent []fieldpath.Path
	gotAt := fields.NewFinder(got).Lookup
	for _, path := range slices.Concat(p.stored, p.dropped) {
		if node, ok := gotAt(path); ok {
			present = append(present, assignment{path, node})
		} else {
			absent = append(absent, path)
		}
	}
	return equivalent(put(remove(runtime.DeepCopyJSON(p.goal), absent...), p.declared, present...), got)
}

// absentTracking returns the assignments that put back the deployer's labels and annotations.
func (t Target) absentTracking() (values []assignment) {
	for _, mark := range t.AbsentMarks(t.Tracking) {
		values = append(values, assignment{mark.Path, mark.Value})
	}
	return values
}
