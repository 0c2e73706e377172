// Package listindex finds the items of a decoded JSON list by the steps of field
// paths, so that a step for each item costs no more than one walk of the list.
package listindex

import (
	"encoding/json"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

// Index stands for a list as it is. It must not be used once an item has moved, or its key has changed.
type Index struct {
	list []any
	// positions has the items by the names of a key's fields, and then by their values.
	positions map[string]map[string][]int
}

// New reads the list only when it is asked.
func New(list []any) *Index { return &Index{list: list, positions: map[string]map[string][]int{}} }

// All returns the positions of the items that a step picks, in order. The caller must not modify them.
func (x *Index) All(step fieldpath.PathElement) []int {
	switch {
	case step.Index != nil && *step.Index < len(x.list):
		return []int{*step.Index}
	case step.Value != nil:
		return x.by(nil)[spell((*step.Value).Unstructured())]
	case step.Key != nil:
		names, values := make([]string, len(*step.Key)), make([]any, len(*step.Key))
		for i, field := range *step.Key {
			names[i], values[i] = field.Name, field.Value.Unstructured()
		}
		return x.by(names)[spell(values)]
	}
	return nil
}

// Last returns the position of the last item that a step picks, or -1.
func (x *Index) Last(step fieldpath.PathElement) int {
	if all := x.All(step); len(all) > 0 {
		return all[len(all)-1]
	}
	return -1
}

// by indexes the items by these fields, or with nil by their whole value.
func (x *Index) by(names []string) map[string][]int {
	shape := spell(names)
	if x.positions[shape] == nil {
		x.positions[shape] = make(map[string][]int, len(x.list))
		for i, item := range x.list {
			if names != nil {
				fields, _ := item.(map[string]any)
				values := make([]any, len(names))
				for j, name := range names {
					values[j] = fields[name]
				}
				item = values
			}
			key := spell(item)
			x.positions[shape][key] = append(x.positions[shape][key], i)
		}
	}
	return x.positions[shape]
}

func spell(v any) string {
	text, _ := json.Marshal(v) // it was decoded from JSON
	return string(text)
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
			at, places[text], groups = len(groups), len(groups), append(groups, Group[T]{Step: step})
		}
		groups[at].Rest = append(groups[at].Rest, rest)
	}
	return groups
}
