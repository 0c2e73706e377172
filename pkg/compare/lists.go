package compare

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
)

// associative compares a keyed list or a set.
func (d *differ) associative(desired, live []any, f *field) {
	wanted, present := newKeyedList(desired, f), newKeyedList(live, f)
	for i, id := range wanted.ids {
		if wanted.lastIndex(id) != i {
			continue
		}
		item := desired[i]
		d.at.push(step{list: f.node, index: i, item: item})
		if j := present.lastIndex(id); j < 0 {
			d.record(difference{change: Removed, desired: item, field: f.items})
		} else if item != nil && !d.duplicates(wanted, present, id, f) {
			d.both(item, live[j], f.items)
		}
		d.at.pop()
	}
	for j, id := range present.ids {
		if wanted.lastIndex(id) >= 0 || present.lastIndex(id) != j {
			continue
		}
		d.at.push(step{list: f.node, index: j, item: live[j]})
		if d.defaulted(live[j], f.items) != isDefault {
			d.record(difference{change: Added, live: live[j], field: f.items})
		}
		d.at.pop()
	}
	if f.override != orderedList && f.override != envList || slices.Equal(wanted.ids, present.ids) {
		return
	}
	if f.override == orderedList && outOfOrder(wanted, present) ||
		f.override == envList && resolvesDifferently(wanted, present) {
		d.record(difference{change: Modified, desired: desired, live: live, field: f, reordered: true})
	}
}

// identities returns, for each item of an associative list, a value that is
// equal under == for items with one key.
func (n *node) identities(list []any) []any {
	type pair struct{ first, rest any }
	ids := make([]any, len(list))
	for i, item := range list {
		if len(n.keys) == 0 {
			ids[i] = hashable(item)
			continue
		}
		ids[i] = hashable(n.keyOf(item, n.keys[0]))
		for _, key := range n.keys[1:] {
			ids[i] = pair{ids[i], hashable(n.keyOf(item, key))}
		}
	}
	return ids
}

func hashable(v any) any {
	type encoded string
	switch typed := v.(type) {
	case map[string]any, []any:
		return encoded(encode(v))
	case float64:
		if whole := int64(typed); float64(whole) == typed {
			return whole
		}
	}
	return v
}

// firstIndexes returns the index of the first item with each identity.
func (k keyedList) firstIndexes() map[any]int {
	first := make(map[any]int, len(k.ids))
	for i, id := range slices.Backward(k.ids) {
		first[id] = i
	}
	return first
}

// outOfOrder reports whether the items that both lists have stand in different orders.
func outOfOrder(wanted, present keyedList) bool {
	previous, first := -1, present.firstIndexes()
	for _, id := range wanted.ids {
		if i, ok := first[id]; ok {
			if i < previous {
				return true
			}
			previous = i
		}
	}
	return false
}

// resolvesDifferently reports whether some $(NAME) is expanded in one order of
// the variables and not in the other. Only earlier variables are expanded.
func resolvesDifferently(wanted, present keyedList) bool {
	firstWanted, firstPresent := wanted.firstIndexes(), present.firstIndexes()
	for i, id := range wanted.ids {
		j := present.lastIndex(id)
		if j < 0 || wanted.lastIndex(id) != i {
			continue
		}
		for _, name := range references(fields.AsString(fields.AsMap(wanted.items[i])["value"])) {
			want, isWanted := firstWanted[name]
			have, isPresent := firstPresent[name]
			if isWanted && isPresent && (want < i) != (have < j) {
				return true
			}
		}
	}
	return false
}

// references returns each NAME of a $(NAME) in text. $$ stands for a dollar.
func references(text string) []string {
	var names []string
	for _, rest := range strings.Split(strings.ReplaceAll(text, "$$", " "), "$(")[1:] {
		if name, _, closed := strings.Cut(rest, ")"); closed {
			names = append(names, name)
		}
	}
	return names
}
