package compare

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
)

// foldStringData moves a Secret's stringData into its data, as the server does.
func foldStringData(content map[string]any) {
	plain, data := fields.AsMap(content["stringData"]), fields.AsMap(content["data"])
	if isStandIn(content["stringData"]) || isStandIn(content["data"]) || isStandIn(plain[secret.Hidden]) {
		content["data"] = unknownValue
		delete(content, "stringData")
		return
	}
	if plain == nil {
		return
	}
	if data == nil {
		data = map[string]any{}
	}
	for key, v := range plain {
		switch {
		case isStandIn(v):
			data[key] = unknownValue
		case v != nil:
			data[key] = base64.StdEncoding.EncodeToString([]byte(plainText(v)))
		case data[key] == nil:
			data[key] = nil // Some clients drop a null, and others store it as "".
		}
	}
	content["data"] = data
	delete(content, "stringData")
}

// sameKeyIn turns the path of a key in data into its path in stringData, or back.
func sameKeyIn(name string, path fieldpath.Path) fieldpath.Path {
	return fieldpath.Path{{FieldName: &name}, path[1]}
}

func plainText(v any) string {
	if text, ok := v.(string); ok || v == nil {
		return text
	}
	return string(encode(v))
}

// checkSecretKeys refuses a key that the server would. It does not name the key:
// a missing space or wrong indentation makes one out of a value.
func checkSecretKeys(content map[string]any) error {
	for _, steps := range [][]string{{"data"}, {"stringData"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		for _, key := range slices.Sorted(maps.Keys(fields.AsMap(dig(content, steps...)))) {
			if !secret.IsKey(key) && key != secret.Hidden {
				message := "a key of " + steps[len(steps)-1] + " is not valid; it is not shown, as it may be part of a value"
				return &Error{Problem{Reason: reasonUnreadable, Message: message, Steps: append(steps, key)}}
			}
		}
	}
	return checkSecretMetadata(content)
}

// checkSecretMetadata refuses a field that findings show, if it has run on into the lines below it.
func checkSecretMetadata(content map[string]any) error {
	for _, name := range []string{"labels", "finalizers", "ownerReferences"} {
		for _, leaf := range leaves(dig(content, "metadata", name)) {
			if text, _ := leaf.(string); strings.ContainsAny(text, " \t\n") {
				message := "a value in " + name + " has a space in it: is the next line indented too far? It is not shown, as it may hold a secret value"
				return &Error{Problem{Reason: reasonUnreadable, Message: message, Steps: []string{"metadata", name}}}
			}
		}
	}
	return nil
}

// leaves returns the scalars in v. A manifest in error may nest them anyhow.
func leaves(v any) []any {
	children := append(slices.Collect(maps.Values(fields.AsMap(v))), fields.AsList(v)...)
	if fields.AsMap(v) == nil && fields.AsList(v) == nil {
		return []any{v}
	}
	var all []any
	for _, child := range children {
		all = append(all, leaves(child)...)
	}
	return all
}
