package remediate

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/driftd/driftd/internal/fields"
)

// This file edits decoded JSON by field path. The functions that return a node
// may also modify the one they were given.

// identify returns the step that picks item, by the same keys as like.
func identify(item any, like fieldpath.PathElement) fieldpath.PathElement {
	if like.Key == nil {
		whole := value.NewValueInterface(item)
		return fieldpath.PathElement{Value: &whole}
	}
	keys := slices.Clone(*like.Key)
	for i := range keys {
		keys[i].Value = value.NewValueInterface(fields.AsMap(item)[keys[i].Name])
	}
	return fieldpath.PathElement{Key: &keys}
}

// assignment is a value to store at a path.
type assignment struct {
	path  fieldpath.Path
	value any
}

// put makes the assignments. Model is the declared counterpart of node, and says
// where in its list a new item belongs.
func put(node, model any, assignments ...assignment) any {
	for i, a := range slices.Backward(assignments) {
		if len(a.path) == 0 {
			node, assignments = a.value, assignments[i+1:]
			break
		}
	}
	groups := fields.GroupByStep(assignments, func(a assignment) (fieldpath.PathElement, assignment) {
		return a.path[0], assignment{a.path[1:], a.value}
	})
	if len(groups) == 0 {
		return node
	}
	if groups[0].Step.FieldName == nil {
		return putItems(fields.AsList(node), fields.AsList(model), groups)
	}
	members, ok := node.(map[string]any)
	if !ok {
		members = map[string]any{}
	}
	for _, g := range groups {
		if name := g.Step.FieldName; name != nil {
			members[*name] = put(members[*name], fields.AsMap(model)[*name], g.Rest...)
		}
	}
	return members
}

func putItems(list, declared []any, groups []fields.Group[assignment]) []any {
	inList, inDeclared := fields.NewIndex(list), fields.NewIndex(declared)
	repeats := map[int]bool{}
	// The items that the list lacks: by their declared position, and those that have none.
	missing, last := map[int]any{}, []any(nil)
	var like fieldpath.PathElement
	for _, g := range groups {
		found, twins := inList.All(g.Step), inDeclared.All(g.Step)
		var counterpart any
		if len(twins) > 0 {
			counterpart = declared[twins[len(twins)-1]]
		}
		switch isWhole := slices.ContainsFunc(g.Rest, func(a assignment) bool { return len(a.path) == 0 }); {
		case len(found) == 0 && (len(twins) == 0 || g.Step.Index != nil):
			last = append(last, put(nil, counterpart, g.Rest...))
		case len(found) == 0:
			missing[twins[len(twins)-1]], like = put(nil, counterpart, g.Rest...), g.Step
		case len(twins) > 1 && !isWhole:
			at := found[len(found)-1]
			list[at] = put(list[at], counterpart, g.Rest...)
		default:
			// Repeats collapse into the first, which is all that a later `kubectl apply` would update.
			list[found[0]] = put(list[found[len(found)-1]], counterpart, g.Rest...)
			for _, i := range found[1:] {
				repeats[i] = true
			}
		}
	}
	if len(repeats) > 0 {
		list = without(list, repeats)
	}
	if len(missing) > 0 {
		list = insertMissing(list, declared, missing, like)
	}
	return append(list, last...)
}

// insertMissing puts each item after its nearest declared predecessor that the
// list has, or else before its nearest successor. Missing has the items by their declared position.
func insertMissing(list, declared []any, missing map[int]any, like fieldpath.PathElement) []any {
	inList, before := fields.NewIndex(list), map[int][]any{}
	var leading []any
	next := -1
	for i, item := range declared {
		if added, ok := missing[i]; ok && next < 0 {
			leading = append(leading, added)
		} else if ok {
			before[next] = append(before[next], added)
		} else if at := inList.Last(identify(item, like)); at >= 0 {
			before[at], leading, next = append(before[at], leading...), nil, at+1
		}
	}
	return append(interleave(list, before), leading...)
}

// interleave returns list with more items before some of its positions, of which the last is its length.
func interleave(list []any, before map[int][]any) []any {
	result := make([]any, 0, len(list))
	for i, item := range list {
		result = append(append(result, before[i]...), item)
	}
	return append(result, before[len(list)]...)
}

func without(list []any, positions map[int]bool) []any {
	kept := list[:0]
	for i, item := range list {
		if !positions[i] {
			kept = append(kept, item)
		}
	}
	return kept
}

// putRepeats makes the items that path picks the declared ones, each beside its declared neighbours.
func putRepeats(content map[string]any, path fieldpath.Path, model map[string]any) {
	parent, step := path[:len(path)-1], path[len(path)-1]
	declared := fields.ListAt(model, parent)
	list, _ := remove(fields.ListAt(content, parent), path[len(path)-1:]).([]any)
	inList, before := fields.NewIndex(list), map[int][]any{}
	next, seen := 0, 0
	for _, twin := range fields.NewIndex(declared).All(step) {
		for ; seen < twin; seen++ {
			next = max(next, inList.Last(identify(declared[seen], step))+1)
		}
		before[next] = append(before[next], runtime.DeepCopyJSONValue(declared[twin]))
	}
	put(content, model, assignment{parent, interleave(list, before)})
}

// remove deletes what is at the paths, repeats included. An absent path is no error.
func remove(node any, paths ...fieldpath.Path) any {
	groups := fields.GroupByStep(paths,
		func(path fieldpath.Path) (fieldpath.PathElement, fieldpath.Path) { return path[0], path[1:] })
	isWhole := func(g fields.Group[fieldpath.Path]) bool {
		return slices.ContainsFunc(g.Rest, func(rest fieldpath.Path) bool { return len(rest) == 0 })
	}
	switch node := node.(type) {
	case map[string]any:
		for _, g := range groups {
			if g.Step.FieldName == nil {
				continue
			}
			if child, ok := node[*g.Step.FieldName]; ok && !isWhole(g) {
				node[*g.Step.FieldName] = remove(child, g.Rest...)
			} else {
				delete(node, *g.Step.FieldName)
			}
		}
	case []any:
		index, removed := fields.NewIndex(node), map[int]bool{}
		for _, g := range groups {
			for _, i := range index.All(g.Step) {
				removed[i] = removed[i] || isWhole(g)
				if !removed[i] {
					node[i] = remove(node[i], g.Rest...)
				}
			}
		}
		return without(node, removed)
	}
	return node
}

// reorder puts the declared items of a keyed list in their declared order. Others keep their places.
func reorder(list, declared []any, like fieldpath.PathElement) {
	var places []int
	var items []any
	index := fields.NewIndex(list)
	taken := map[int]int{} // how many repeats have their place, by the position of the first
	for _, item := range slices.Backward(declared) {
		if found := index.All(identify(item, like)); len(found) > 0 && taken[found[0]] < len(found) {
			taken[found[0]]++
			i := found[len(found)-taken[found[0]]]
			places, items = append(places, i), append(items, list[i])
		}
	}
	slices.Sort(places)
	slices.Reverse(items)
	for i, item := range items {
		list[places[i]] = item
	}
}

// project returns the parts of node that owned names, in node's order. A list
// item keeps its keys. For a leaf of owned, leaf says what to take.
func project(node any, owned *fieldpath.Set, path fieldpath.Path, leaf func(fieldpath.Path, any) any) any {
	take := func(step fieldpath.PathElement, child any) (any, bool) {
		path := append(path.Copy(), step)
		if beneath, ok := owned.Children.Get(step); ok && !beneath.Empty() {
			return project(child, beneath, path, leaf), true
		}
		if !owned.Members.Has(step) {
			return nil, false
		}
		return leaf(path, child), true
	}
	switch node := node.(type) {
	case map[string]any:
		fields := map[string]any{}
		for name, child := range node {
			if part, ok := take(fieldpath.PathElement{FieldName: &name}, child); ok {
				fields[name] = part
			}
		}
		return fields
	case []any:
		list, index, steps := []any{}, fields.NewIndex(node), map[int]fieldpath.PathElement{}
		for _, step := range slices.Backward(fields.FirstSteps(owned)) {
			for _, i := range index.All(step) {
				steps[i] = step
			}
		}
		for i, item := range node {
			step, isOwned := steps[i]
			if !isOwned {
				continue
			}
			part, _ := take(step, item)
			if fields, ok := part.(map[string]any); ok && step.Key != nil {
				for _, key := range *step.Key {
					fields[key.Name] = key.Value.Unstructured()
				}
			}
			list = append(list, part)
		}
		return list
	}
	return node
}

// isEmptyTree reports whether a node holds no value, at any depth. The server drops most such nodes.
func isEmptyTree(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		for _, child := range node {
			if !isEmptyTree(child) {
				return false
			}
		}
		return true
	case []any:
		return len(node) == 0
	}
	return node == nil
}
