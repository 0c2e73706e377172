package secret

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"regexp"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// Is reports whether an object is a Secret.
func Is(id object.ID) bool { return id.Group == "" && id.Kind == "Secret" }

// Wrong indentation or a missing space makes part of a value into a key, or runs it into the type.
var (
	validKey  = regexp.MustCompile(`^([-.a-z0-9]+/)?[-.\w]+$`)
	validType = regexp.MustCompile(`^(Opaque|[-a-z0-9]+(\.[-a-z0-9]+)+/[-.\w]+)$`)
)

// IsKey reports whether the server accepts a key in a Secret's data, labels or annotations. No other may be shown.
func IsKey(key string) bool { return validKey.MatchString(key) }

// dataOf returns the plain values of a Secret's JSON. It leaves out those that cannot be read.
func dataOf(content []byte) map[string]string {
	var secret struct{ Data, StringData map[string]string }
	_ = json.Unmarshal(content, &secret) // the comparison reports a value of the wrong type
	data := make(map[string]string, len(secret.Data))
	for key, text := range secret.Data {
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			data[key] = string(decoded)
		}
	}
	maps.Copy(data, secret.StringData)
	return data
}

// isPublic reports whether a field of a Secret may be shown. An annotation may not: many tools keep a
// copy of the whole object in one. A label may only if the server has stored it, for wrong indentation
// can turn a key of the data into a label.
func isPublic(path fieldpath.Path, v any, stored bool) bool {
	text, isText := v.(string)
	switch {
	case len(path) == 1 && fields.NameOf(path[0]) == "type":
		return validType.MatchString(text)
	case len(path) == 1 && fields.NameOf(path[0]) == "immutable":
		return v == true || v == false
	case len(path) == 3 && fields.NameOf(path[0]) == "metadata":
		name := fields.NameOf(path[1])
		return isText && (name == "finalizers" || name == "labels" && stored)
	}
	return false
}

// isSecretShaped reports whether a map is a Secret with values, as a template in another object may hold one.
func isSecretShaped(content map[string]any) bool {
	return content["kind"] == "Secret" && (content["data"] != nil || content["stringData"] != nil)
}

// maskValues keeps those keys of a map that the server would accept in a Secret, and nothing else.
func maskValues(v any) any {
	if v != "" && fields.IsZero(v) {
		return v
	}
	values, isMap := v.(map[string]any)
	if !isMap {
		return Hidden
	}
	masked := map[string]any{}
	for key, v := range values {
		if v == nil || !IsKey(key) { // a value alone reads as a key with none
			key = Hidden
		}
		masked[key] = Hidden
	}
	return masked
}
