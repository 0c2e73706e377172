package yamledit

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftd/driftd/internal/fields"
)

// OpKind is what an operation does. The names are those of JSON Patch.
type OpKind string

// The kinds of operation.
const (
	Add     OpKind = "add"
	Replace OpKind = "replace"
	Remove  OpKind = "remove"
)

// Op is one step of a JSON Patch.
type Op struct {
	Kind OpKind
	// Path holds keys, and list indexes in decimal.
	Path  []string
	Value any
}

// Diff returns the operations that turn one mapping into another, to be applied in order.
// It adds before it removes, so that no collection is empty on the way.
func Diff(from, to map[string]any) []Op { return appendDiff(nil, nil, from, to) }

func appendDiff(ops []Op, path []string, from, to any) []Op {
	if Equal(from, to) {
		return ops
	}
	child := func(step string) []string { return append(slices.Clip(path), step) }
	fromMap, toMap, fromList, toList := fields.AsMap(from), fields.AsMap(to), fields.AsList(from), fields.AsList(to)
	var removals []Op
	switch {
	case toMap != nil && (len(fromMap) > 0 && len(toMap) > 0 || path == nil):
		for _, key := range orderedKeys(toMap) {
			if old, ok := fromMap[key]; ok {
				ops = appendDiff(ops, child(key), old, toMap[key])
			} else {
				ops = append(ops, Op{Add, child(key), toMap[key]})
			}
		}
		for _, key := range orderedKeys(fromMap) {
			if _, ok := toMap[key]; !ok {
				removals = append(removals, Op{Kind: Remove, Path: child(key)})
			}
		}
	case len(fromList) > 0 && len(toList) > 0:
		for i, pair := range Align(fromList, toList) {
			switch at := child(strconv.Itoa(i)); {
			case pair.From < 0:
				ops = append(ops, Op{Add, at, toList[pair.To]})
			case pair.To < 0:
				removals = append(removals, Op{Kind: Remove, Path: at})
			default:
				ops = appendDiff(ops, at, fromList[pair.From], toList[pair.To])
			}
		}
		slices.Reverse(removals) // so that each leaves the next one's index as it is
	default:
		return append(ops, Op{Replace, path, to})
	}
	return append(ops, removals...)
}

// applied returns the result of operations from Diff, and does not modify v.
func applied(v map[string]any, ops ...Op) map[string]any {
	v = runtime.DeepCopyJSON(v)
	for _, op := range ops {
		op.apply(v)
	}
	return v
}

// apply may modify v.
func (op Op) apply(v any) any {
	if len(op.Path) == 0 {
		return op.Value
	}
	step, rest := op.Path[0], Op{op.Kind, op.Path[1:], op.Value}
	i, _ := strconv.Atoi(step)
	switch list, isLast := fields.AsList(v), len(rest.Path) == 0; {
	case list != nil && isLast && op.Kind == Add:
		return slices.Insert(list, i, op.Value)
	case list != nil && isLast && op.Kind == Remove:
		return slices.Delete(list, i, i+1)
	case list != nil:
		list[i] = rest.apply(list[i])
	case isLast && op.Kind == Remove:
		delete(fields.AsMap(v), step)
	default:
		fields.AsMap(v)[step] = rest.apply(fields.AsMap(v)[step])
	}
	return v
}

// Pair holds the indexes of one item in two versions of a list. It has -1 for a version that lacks the item.
type Pair struct{ From, To int }

// maxCells bounds the time and memory of one alignment. Longer lists are paired by position.
const maxCells = 1 << 20

// Align pairs the items of two versions of a list, in order, so that the pairs are as alike as can be.
func Align(from, to []any) []Pair {
	score := func(int, int) int { return 0 }
	if len(from)*len(to) <= maxCells {
		best := make([][]int, len(from)+1)
		for i := range best {
			best[i] = make([]int, len(to)+1)
		}
		for i := len(from) - 1; i >= 0; i-- {
			for j := len(to) - 1; j >= 0; j-- {
				best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+likeness(from[i], to[j]))
			}
		}
		score = func(i, j int) int { return best[i][j] }
	}
	var pairs []Pair
	for i, j := 0, 0; i < len(from) || j < len(to); {
		switch both := i < len(from) && j < len(to); {
		case both && likeness(from[i], to[j]) > 0 && score(i, j) <= score(i+1, j+1)+likeness(from[i], to[j]):
			pairs, i, j = append(pairs, Pair{i, j}), i+1, j+1
		case j == len(to) || both && score(i+1, j) >= score(i, j+1):
			pairs, i = append(pairs, Pair{i, -1}), i+1
		default:
			pairs, j = append(pairs, Pair{-1, j}), j+1
		}
	}
	return pairs
}

// likeness is 0 for two items that cannot be versions of each other, and highest for equal ones.
func likeness(a, b any) int {
	const identical, sameName = 1000, 500
	if Equal(a, b) {
		return identical
	}
	score := 1
	for key, v := range fields.AsMap(a) {
		switch other, ok := fields.AsMap(b)[key]; {
		case ok && key == "name" && !Equal(v, other):
			return 0
		case ok && key == "name":
			score += sameName
		case ok && Equal(v, other):
			score++
		}
	}
	return min(score, identical-1)
}
