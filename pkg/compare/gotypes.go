package compare

import (
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme" //nolint:depguard // Only a registry of types; it holds no client.
)

// The server drops `hostNetwork: false` and keeps `privileged: false`, because
// only the second is a pointer in its Go type. OpenAPI does not say which is
// which, so the compiled types are asked. A field that they lack counts as no
// pointer: that can hide the removal of a zero, but cannot raise a false alarm.

// goTypeOf returns nil for a kind that client-go does not know.
func goTypeOf(kind schema.GroupVersionKind) reflect.Type {
	return scheme.Scheme.AllKnownTypes()[kind]
}

// jsonFields returns the types of a struct's fields by their JSON names.
func jsonFields(t reflect.Type) map[string]reflect.Type {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for i := range t.NumField() {
		f := t.Field(i)
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f.Type
		} else if f.Anonymous {
			maps.Copy(fields, jsonFields(f.Type))
		}
	}
	return fields
}

// elementOf returns the type of a slice's or a map's elements, or nil.
func elementOf(t reflect.Type) reflect.Type {
	if t == nil || t.Kind() != reflect.Slice && t.Kind() != reflect.Map {
		return nil
	}
	return t.Elem()
}
