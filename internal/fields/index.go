// Package fields works with the paths of an object's fields: it finds the value
// at a path, reads managedFields, and says how a path lies to a set of others.
package fields

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// shortList is the length up to which a search is cheaper than an index.
const shortList = 16

// Index finds the items of a decoded JSON list, so that a look-up for each item costs no more than
// one walk of the list. It must not be used once an item has moved, or its key has changed.
type Index struct {
	list []any
	// positions has the items by the names of a key's fields, and then by their values.
	positions map[string]map[string][]int
}

// NewIndex returns an Index that reads the list only when it is asked.
func NewIndex(list []any) *Index { return &Index{list: list} }

// All returns the positions of the items that a step names, in order. The caller must not modify them.
// A part of a key that an item lacks equals a zero, since the server drops most zeros.
func (ix *Index) All(step fieldpath.PathElement) []int {
	switch {
	case step.Index != nil && *step.Index < len(ix.list):
		return []int{*step.Index}
	case step.Value != nil:
		return ix.find(nil, string(appendValue(nil, (*step.Value).Unstructured())))
	case step.Key != nil:
		names := make([]string, len(*step.Key))
		var key []byte
		for i, part := range *step.Key {
			names[i] = part.Name
			key = appendKeyPart(key, part.Value.Unstructured())
		}
		return ix.find(names, string(key))
	}
	return nil
}

// Last returns the position of the last item that a step names, or -1.
func (ix *Index) Last(step fieldpath.PathElement) int {
	if all := ix.All(step); len(all) > 0 {
		return all[len(all)-1]
	}
	return -1
}

// find returns the items whose key, made of the named fields, has this text.
func (ix *Index) find(names []string, key string) (found []int) {
	var text []byte
	if len(ix.list) <= shortList {
		for i, item := range ix.list {
			text = appendKey(text[:0], item, names)
			if string(text) == key {
				found = append(found, i)
			}
		}
		return found
	}
	shape := strings.Join(names, ",")
	if ix.positions == nil {
		ix.positions = map[string]map[string][]int{}
	}
	if ix.positions[shape] == nil {
		byKey := make(map[string][]int, len(ix.list))
		for i, item := range ix.list {
			text = appendKey(text[:0], item, names)
			byKey[string(text)] = append(byKey[string(text)], i)
		}
		ix.positions[shape] = byKey
	}
	return slices.Clip(ix.positions[shape][key])
}

// appendKey appends text that is equal for items with equal keys. With nil names, an item is its own key.
func appendKey(text []byte, item any, names []string) []byte {
	if names == nil {
		return appendValue(text, item)
	}
	for _, name := range names {
		text = appendKeyPart(text, AsMap(item)[name])
	}
	return text
}

func appendKeyPart(text []byte, part any) []byte {
	if !IsZero(part) {
		text = appendValue(text, part)
	}
	return append(text, 0)
}

func appendValue(text []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return strconv.AppendQuote(text, v)
	case int64:
		return strconv.AppendInt(text, v, 10)
	}
	encoded, _ := json.Marshal(v) // it was decoded from JSON
	return append(text, encoded...)
}

// Group is the paths that begin with one step, or whatever holds those paths.
type Group[T any] struct {
	Step fieldpath.PathElement
	Rest []T
}

// GroupByStep groups things by the first step of their paths, in the order in which the
// steps first appear. Cut returns a thing's first step, and the thing without it.
func GroupByStep[T any](all []T, cut func(T) (fieldpath.PathElement, T)) (groups []Group[T]) {
	places := map[string]int{}
	for _, one := range all {
		step, rest := cut(one)
		text := step.String()
		at, seen := places[text]
		if !seen {
			at = len(groups)
			places[text] = at
			groups = append(groups, Group[T]{Step: step})
		}
		groups[at].Rest = append(groups[at].Rest, rest)
	}
	return groups
}
