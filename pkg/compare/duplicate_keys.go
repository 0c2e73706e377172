package compare

import (
	"slices"

	"github.com/driftd/driftd/internal/fields"
)

// keyedList is an associative list, with the identity of each item. The server
// stores a built-in list even if some of its items have one key.
type keyedList struct {
	items, ids []any
	// last has the index of the last item with each identity. A short list has none.
	last map[any]int
	// effective has, for each repeated identity, the indexes of its items that have an effect.
	effective map[any][]int
}

// shortList is the length up to which a search is cheaper than a map.
const shortList = 16

func newKeyedList(items []any, f *field) keyedList {
	k := keyedList{items: items, ids: f.identities(items)}
	if len(items) > shortList {
		k.last = make(map[any]int, len(items))
		for i, id := range k.ids {
			k.last[id] = i
		}
	}
	for i, id := range k.ids {
		if k.lastIndex(id) != i {
			if k.effective == nil {
				k.effective = map[any][]int{}
			}
			k.effective[id] = nil
		}
	}
	if k.effective != nil {
		for i, matters := range k.effects(f) {
			if _, repeated := k.effective[k.ids[i]]; repeated && matters {
				k.effective[k.ids[i]] = append(k.effective[k.ids[i]], i)
			}
		}
	}
	return k
}

// lastIndex returns -1 if no item has the identity.
func (k keyedList) lastIndex(id any) int {
	if k.last == nil {
		for i, other := range slices.Backward(k.ids) {
			if other == id {
				return i
			}
		}
	} else if i, ok := k.last[id]; ok {
		return i
	}
	return -1
}

// effects tells which items have any effect. Two host aliases for one IP both do,
// and so do two names for one port. A variable that is set again does only if
// one that has an effect refers to it before then.
func (k keyedList) effects(f *field) []bool {
	effects := make([]bool, len(k.items))
	latest := map[any]int{}
	needs := make([][]int, len(k.items))
	for i, item := range k.items {
		if f.override != envList {
			latest[hashable(item)] = i
			continue
		}
		for _, name := range references(fields.AsString(fields.AsMap(item)["value"])) {
			if earlier, ok := latest[name]; ok {
				needs[i] = append(needs[i], earlier)
			}
		}
		latest[k.ids[i]] = i
	}
	for _, i := range latest {
		effects[i] = true
	}
	for i := range slices.Backward(k.items) {
		for _, earlier := range needs[i] {
			effects[earlier] = effects[earlier] || effects[i]
		}
	}
	return effects
}

// hasEffect reports whether an item is not overridden by a later one.
func (k keyedList) hasEffect(i int) bool {
	indexes, repeated := k.effective[k.ids[i]]
	_, found := slices.BinarySearch(indexes, i)
	return !repeated || found
}

// effectiveItems returns the items with one identity that have an effect.
func (k keyedList) effectiveItems(id any) []any {
	indexes, repeated := k.effective[id]
	if !repeated {
		indexes = []int{k.lastIndex(id)}
	}
	items := make([]any, len(indexes))
	for i, index := range indexes {
		items[i] = k.items[index]
	}
	return items
}

// duplicates compares the items that share a key, and reports false if comparing
// the last of each side will do. No path leads to an earlier item, so a change
// to one is a change to them all.
func (d *differ) duplicates(desired, live keyedList, id any, f *field) bool {
	if desired.effective[id] == nil && live.effective[id] == nil {
		return false
	}
	want, have := desired.effectiveItems(id), live.effectiveItems(id)
	same := func(want, have any) bool { return d.same(want, have, f.items) }
	if f.override == envList && len(want) == 1 {
		return false
	}
	if f.override != envList && sameMembers(want, have, same) {
		return true
	}
	if slices.EqualFunc(want[:len(want)-1], have[:len(have)-1], same) {
		return false
	}
	found := difference{change: Modified, desired: want, live: have, field: f, atomic: true}
	if len(want) == len(have) { // so that an ignore rule can name a field of theirs
		found.parts = d.within(true, func() {
			for i := range want {
				d.both(want[i], have[i], f.items)
			}
		})
	}
	d.record(found)
	return true
}

// searchWindow is how far from its declared place an item is looked for, where
// order means nothing. It keeps the cost of a long list linear.
const searchWindow = 32

// sameMembers reports whether each item of either list has its like in the other.
func sameMembers(desired, live []any, same func(want, have any) bool) bool {
	if slices.EqualFunc(desired, live, same) {
		return true
	}
	matched := make([]bool, len(live))
	for at, want := range desired {
		found := false
		for i := max(0, at-searchWindow); i < min(len(live), at+searchWindow); i++ {
			if (!found || !matched[i]) && same(want, live[i]) {
				found, matched[i] = true, true
			}
		}
		if !found {
			return false
		}
	}
	return !slices.Contains(matched, false)
}
