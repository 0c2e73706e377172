package render

import (
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftd/driftd/internal/secret"
)

// mayBeSecret is also true of a mistyped Secret: a kind that is neither built in
// nor in a custom resource's group, which has a dot, or one of a Secret's shape.
func mayBeSecret(gvk schema.GroupVersionKind, content map[string]any) bool {
	return isSecretShaped(content) || !strings.Contains(gvk.Group, ".") && (gvk.Kind == "Secret" || !scheme.Scheme.Recognizes(gvk))
}

func isSecretShaped(content map[string]any) bool {
	return content["kind"] == "Secret" && (content["data"] != nil || content["stringData"] != nil)
}

// maskObject masks a Secret, or what another object has of one: a missing --- leaves
// a Secret's data in the next object, and a template may hold whole Secrets.
func maskObject(gvk schema.GroupVersionKind, content map[string]any) map[string]any {
	if mayBeSecret(gvk, content) {
		return maskSecret(content)
	}
	for _, field := range []string{"data", "stringData"} {
		if v, ok := content[field]; ok && (field != "data" || lacksData(gvk)) {
			content[field] = maskValues(v)
		}
	}
	maskEmbedded(content)
	return content
}

// lacksData reports whether a kind is built in, and has no such field.
func lacksData(gvk schema.GroupVersionKind) bool {
	typed, err := scheme.Scheme.New(gvk)
	return err == nil && !reflect.ValueOf(typed).Elem().FieldByName("Data").IsValid()
}

func maskEmbedded(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			maskEmbedded(item)
		}
	case map[string]any:
		for field, member := range v {
			if isSecretShaped(v) && (field == "data" || field == "stringData") {
				v[field] = maskValues(member)
			} else {
				maskEmbedded(member)
			}
		}
	}
}

var (
	validKey  = regexp.MustCompile(`^([-.a-z0-9]+/)?[-.\w]+$`)
	validType = regexp.MustCompile(`^(Opaque|[-a-z0-9]+(\.[-a-z0-9]+)+/[-.\w]+)$`)
)

// maskSecret keeps only what is known to be safe, since wrong indentation can move
// a value anywhere: into the metadata, a label, the type or a key.
func maskSecret(content map[string]any) map[string]any {
	masked := map[string]any{}
	for field, v := range content {
		text, _ := v.(string)
		switch {
		case field == "apiVersion", field == "kind", field == "type" && validType.MatchString(text), field == "immutable" && (v == true || v == false):
			masked[field] = v
		case field == "metadata":
			masked[field] = maskMetadata(v)
		case field == "data", field == "stringData", field == "type", field == "immutable":
			masked[field] = maskValues(v)
		default:
			masked[secret.Hidden] = secret.Hidden
		}
	}
	return masked
}

func maskMetadata(v any) map[string]any {
	metadata, _ := v.(map[string]any)
	masked := map[string]any{}
	for field, v := range metadata {
		switch field {
		case "name", "namespace":
			masked[field] = v
		case "labels", "annotations", "finalizers", "ownerReferences", "creationTimestamp":
			masked[field] = maskValues(v)
		default:
			masked[secret.Hidden] = secret.Hidden
		}
	}
	return masked
}

// maskValues keeps those keys of a map that the server would accept, and nothing else.
func maskValues(v any) any {
	if v == nil {
		return nil
	}
	values, isMap := v.(map[string]any)
	if !isMap {
		return secret.Hidden
	}
	masked := map[string]any{}
	for key, v := range values {
		if v == nil || !validKey.MatchString(key) { // a value alone reads as a key with none
			key = secret.Hidden
		}
		masked[key] = secret.Hidden
	}
	return masked
}
