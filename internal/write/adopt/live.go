package adopt

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// aliases has the older name of a field, which the server keeps equal to it. A finding names only the newer.
var aliases = map[string]string{"serviceAccountName": "serviceAccount"}

// groupByStep groups findings by the first step of their paths, which it takes off.
func groupByStep(all []compare.Finding) []fields.Group[compare.Finding] {
	return fields.GroupByStep(all, func(f compare.Finding) (fieldpath.PathElement, compare.Finding) {
		return f.Path[0], compare.Finding{Path: f.Path[1:], Change: f.Change}
	})
}

// ofWhole returns the change of the value at hand itself, or "" if all findings are inside it.
func ofWhole(all []compare.Finding) compare.Change {
	if i := slices.IndexFunc(all, func(f compare.Finding) bool { return len(f.Path) == 0 }); i >= 0 {
		return all[i].Change
	}
	return ""
}

// withLive returns declared with the live value at each finding. Nil is an absent value. It modifies neither.
func withLive(declared, live any, all ...compare.Finding) any {
	switch whole := ofWhole(all); {
	case len(all) == 0:
		return declared
	case whole == compare.Removed:
		return nil
	case whole != "" || all[0].Path[0].Index != nil:
		return live
	case all[0].Path[0].FieldName == nil:
		return withLiveItems(fields.AsList(declared), fields.AsList(live), all)
	}
	content := copyOf(declared)
	for _, g := range groupByStep(all) {
		name := *g.Step.FieldName
		v := withLive(content[name], fields.AsMap(live)[name], g.Rest...)
		alias, hasAlias := aliases[name]
		hasAlias = hasAlias && content[alias] != nil
		if !hasAlias || content[name] != nil {
			put(content, name, v)
		}
		if hasAlias {
			put(content, alias, v)
		}
	}
	if len(content) == 0 && live == nil {
		return nil
	}
	return content
}

func withLiveItems(declared, live []any, all []compare.Finding) any {
	inDeclared, inLive := fields.NewIndex(declared), fields.NewIndex(live)
	edited, removed, added := slices.Clone(declared), map[int]bool{}, map[int]bool{}
	for _, g := range groupByStep(all) {
		places, whole := find(inDeclared, g.Step), ofWhole(g.Rest)
		if whole == compare.Removed {
			for _, i := range places {
				removed[i] = true
			}
			continue
		}
		switch sources := find(inLive, g.Step); {
		case len(sources) == 0:
		case whole == compare.Added || len(places) == 0:
			added[sources[len(sources)-1]] = true
		default:
			i := places[len(places)-1]
			edited[i] = withLive(edited[i], live[sources[len(sources)-1]], g.Rest...)
		}
	}
	kept := []any{}
	for i, item := range edited {
		if !removed[i] {
			kept = append(kept, item)
		}
	}
	if len(added) > 0 {
		kept = withAdded(kept, live, added)
	}
	if len(kept) == 0 && live == nil {
		return nil
	}
	return kept
}

// withAdded puts each added item of live after the one that it follows in the cluster, as order can matter.
func withAdded(declared, live []any, added map[int]bool) []any {
	var others []any
	for j, item := range live {
		if !added[j] {
			others = append(others, item)
		}
	}
	_, inDeclared := matches(declared, others)
	var result []any
	done, other := 0, 0
	for j, item := range live {
		if added[j] {
			result = append(result, item)
			continue
		}
		if i, ok := inDeclared[other]; ok {
			result, done = append(result, declared[done:i+1]...), i+1
		}
		other++
	}
	return append(result, declared[done:]...)
}

// find returns the positions of the items with a key, in order. Failing that, it returns those
// that leave parts of the key to their defaults, as a port does its protocol.
func find(index *fields.Index, step fieldpath.PathElement) []int {
	found := index.All(step)
	if len(found) > 0 || step.Key == nil {
		return found
	}
	found = findPartial(index, nil, *step.Key, false)
	slices.Sort(found)
	return found
}

// findPartial returns the items that have the parts in key, and have or leave out each of the rest.
// One that leaves out all parts names nothing, so named says whether key has one that is not left out.
func findPartial(index *fields.Index, key, rest value.FieldList, named bool) (found []int) {
	own := rest[0].Value.Unstructured()
	choices := []any{own}
	if !fields.IsZero(own) {
		choices = append(choices, nil)
	}
	for i, v := range choices {
		longer := append(slices.Clip(key), value.Field{Name: rest[0].Name, Value: value.NewValueInterface(v)})
		named := named || i == 0
		if items := index.All(fieldpath.PathElement{Key: &longer}); len(items) > 0 && len(rest) > 1 {
			found = append(found, findPartial(index, longer, rest[1:], named)...)
		} else if named {
			found = append(found, items...)
		}
	}
	return found
}

// lastItem returns the last item that find returns, or nil.
func lastItem(list []any, index *fields.Index, step fieldpath.PathElement) any {
	if found := find(index, step); len(found) > 0 {
		return list[found[len(found)-1]]
	}
	return nil
}

// valueAt returns the value at a path in a manifest, whose list items may leave parts of their keys to the defaults.
func valueAt(content any, path fieldpath.Path) any {
	for _, step := range path {
		if list := fields.AsList(content); step.FieldName == nil {
			content = lastItem(list, fields.NewIndex(list), step)
		} else {
			content = fields.AsMap(content)[*step.FieldName]
		}
	}
	return content
}
