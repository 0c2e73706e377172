package adopt

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
)

// with returns a copy of content with a key set, or without it if value is nil.
func with(content map[string]any, key string, value any) map[string]any {
	changed := copyOf(content)
	put(changed, key, value)
	return changed
}

// put sets a key, or deletes it if value is nil.
func put(content map[string]any, key string, value any) {
	content[key] = value
	if value == nil {
		delete(content, key)
	}
}

// copyOf returns a shallow copy of a map, or an empty map for any other value.
func copyOf(v any) map[string]any { return maps.Collect(maps.All(fields.AsMap(v))) }

// keysOf returns the keys that either map has, in order.
func keysOf(a, b map[string]any) []string { return sets.List(sets.KeySet(a).Union(sets.KeySet(b))) }

func withItem(list []any, i int, item any) []any {
	return slices.Concat(list[:i], []any{item}, list[i+1:])
}

// matches aligns two versions of a list. For each item that both have, it gives the index in one by that in the other.
func matches(from, to []any) (inTo, inFrom map[int]int) {
	inTo, inFrom = map[int]int{}, map[int]int{}
	for _, pair := range yamledit.Align(from, to) {
		if pair.From >= 0 && pair.To >= 0 {
			inTo[pair.From], inFrom[pair.To] = pair.To, pair.From
		}
	}
	return inTo, inFrom
}

func nameOf(content map[string]any) string { return fields.At[string](content, "metadata.name") }

// lost returns the texts that before has more often than after.
func lost(before, after []string) []string {
	return lostBy(func(text string) string { return text }, before, after)
}

// lostBy returns the items of before that are left once each item of after has taken one with the same key.
func lostBy[T any, K comparable](key func(T) K, before, after []T) []T {
	counts := map[K]int{}
	for _, item := range after {
		counts[key(item)]++
	}
	return slices.DeleteFunc(slices.Clone(before), func(item T) bool {
		counts[key(item)]--
		return counts[key(item)] >= 0
	})
}
