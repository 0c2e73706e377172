package remediate

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/driftd/driftd/internal/fields"
)

// patchStep is one step of a JSON patch (RFC 6902).
type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// createPatch returns the operations that turn from into to. It rewrites no map
// whole: an object.Live holds only a hash of the last-applied annotation.
func createPatch(pointer string, from, to any) []patchStep {
	var operations []patchStep
	switch to := to.(type) {
	case map[string]any:
		from, ok := from.(map[string]any)
		if !ok {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(from)) {
			if _, stays := to[name]; !stays {
				operations = append(operations, patchStep{Op: "remove", Path: pointer + fields.Pointer(name)})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(to)) {
			at := pointer + fields.Pointer(name)
			if old, ok := from[name]; ok {
				operations = append(operations, createPatch(at, old, to[name])...)
			} else {
				operations = append(operations, patchStep{"add", at, to[name]})
			}
		}
		return operations
	case []any:
		from, ok := from.([]any)
		if !ok || len(from) != len(to) {
			break
		}
		for i := range to {
			operations = append(operations, createPatch(pointer+"/"+strconv.Itoa(i), from[i], to[i])...)
		}
		return operations
	}
	if reflect.DeepEqual(from, to) {
		return nil
	}
	return []patchStep{{"replace", pointer, to}}
}

// equivalent reports whether two nodes differ only in fields that hold nothing.
func equivalent(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		if !ok {
			break
		}
		for name, child := range b {
			if _, shared := a[name]; !shared && !isEmptyTree(child) {
				return false
			}
		}
		for name, child := range a {
			if !equivalent(child, b[name]) {
				return false
			}
		}
		return true
	case []any:
		if b, ok := b.([]any); ok {
			return slices.EqualFunc(a, b, equivalent)
		}
	}
	return isEmptyTree(a) && isEmptyTree(b) || reflect.DeepEqual(a, b)
}
