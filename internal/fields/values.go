package fields

import "strings"

// AsMap returns a decoded value if it is a map, and otherwise nil.
func AsMap(v any) map[string]any {
	m, _ := v.(map[string]any)
	return m
}

// AsList returns a decoded value if it is a list, and otherwise nil.
func AsList(v any) []any {
	list, _ := v.([]any)
	return list
}

// AsString returns a decoded value if it is a string, and otherwise "".
func AsString(v any) string {
	text, _ := v.(string)
	return text
}

// IsZero reports whether Go's omitempty would drop a decoded value.
func IsZero(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == "" || v == false || v == int64(0) || v == float64(0)
}

// Leaves returns the scalars in a decoded value, in no order.
func Leaves(v any) []any {
	if AsMap(v) == nil && AsList(v) == nil {
		return []any{v}
	}
	var all []any
	for _, child := range AsMap(v) {
		all = append(all, Leaves(child)...)
	}
	for _, item := range AsList(v) {
		all = append(all, Leaves(item)...)
	}
	return all
}

// IsAllZero reports whether a decoded value is absent, a zero, or a map of nothing else.
func IsAllZero(v any) bool {
	for _, child := range AsMap(v) {
		if !IsAllZero(child) {
			return false
		}
	}
	return AsMap(v) != nil || IsZero(v)
}

// At returns the value at a dotted path such as "spec.replicas", or the zero value if it is absent or of another type.
func At[T any](content map[string]any, path string) T {
	typed, _ := Nested(content, strings.Split(path, ".")...).(T)
	return typed
}

// Nested returns the value under a chain of keys, or nil.
func Nested(v any, keys ...string) any {
	for _, key := range keys {
		v = AsMap(v)[key]
	}
	return v
}
