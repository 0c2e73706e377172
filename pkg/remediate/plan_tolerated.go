package remediate

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// preserveTolerated brings back what is tolerated inside an atomic value that was stored whole.
func (p *plan) preserveTolerated(root fieldpath.Path, tolerated []compare.Tolerated) {
	var absent []fieldpath.Path
	for _, t := range tolerated {
		if len(t.Path) <= len(root) || !fields.Within(t.Path, root) {
			continue
		}
		if t.Rule != "" && p.preserveInRepeats(root, t.Path[len(root):]) {
			continue
		}
		source, ok := p.counterpart(t.Path)
		if _, hasParent := fields.Lookup(p.goal, t.Path[:len(t.Path)-1]); !ok || !hasParent {
			continue
		}
		live, isLive := fields.Lookup(p.live, source)
		if declared, _ := fields.Lookup(p.declared, t.Path); !t.HandedOver &&
			t.Rule == "" && !t.Accepted && fields.IsAllZero(live) && fields.IsAllZero(declared) {
			continue // an operator's way of spelling nothing, which would be drift as anyone else's write
		}
		if isLive {
			put(p.goal, p.declared, assignment{t.Path, runtime.DeepCopyJSONValue(live)})
		} else {
			absent = append(absent, t.Path)
		}
	}
	remove(p.goal, absent...)
}

// preserveInRepeats brings back an ignored field in each of the list items that share the key at root, since
// a path leads only to the last. It pairs them in order, as the comparison does, and reports false for a single item.
func (p *plan) preserveInRepeats(root, field fieldpath.Path) bool {
	key := root[len(root)-1]
	goal, live := fields.ListAt(p.goal, fields.Parent(root)), fields.ListAt(p.live, fields.Parent(root))
	inGoal, inLive := fields.NewIndex(goal).All(key), fields.NewIndex(live).All(key)
	if len(inGoal) < 2 || len(inGoal) != len(inLive) {
		return false
	}
	for i, at := range inGoal {
		if value, ok := fields.Lookup(fields.AsMap(live[inLive[i]]), field); ok {
			put(goal[at], nil, assignment{field, runtime.DeepCopyJSONValue(value)})
		} else {
			remove(goal[at], field)
		}
	}
	return true
}

// counterpart returns where a declared path is in the live object. An edit may
// have moved the items of an atomic list, and one item must not get another's
// value. It returns false if the item is gone.
func (p *plan) counterpart(path fieldpath.Path) (fieldpath.Path, bool) {
	source := path.Copy()
	for i, step := range path[:len(path)-1] {
		if step.Index == nil {
			continue
		}
		declared, live := fields.ListAt(p.declared, path[:i]), fields.ListAt(p.live, source[:i])
		if *step.Index >= len(declared) || len(live) == 0 {
			return nil, false
		}
		at := closest(live, declared[*step.Index], *step.Index)
		if closest(declared, live[at], at) != *step.Index {
			return nil, false
		}
		source[i].Index = &at
	}
	return source, true
}

// closest returns the index of the item that is most like model. Of equals, it is the preferred one.
func closest(list []any, model any, preferred int) int {
	// An item of the same name is the same item, however much else has changed.
	if name, ok := fields.AsMap(model)["name"].(string); ok {
		isNamesake := func(item any) bool { return fields.AsMap(item)["name"] == name }
		if i := slices.IndexFunc(list, isNamesake); i >= 0 && !slices.ContainsFunc(list[i+1:], isNamesake) {
			return i
		}
	}
	best := min(preferred, len(list)-1)
	least := len(createPatch("", list[best], model))
	for i, item := range list {
		if distance := len(createPatch("", item, model)); distance < least {
			best, least = i, distance
		}
	}
	return best
}
