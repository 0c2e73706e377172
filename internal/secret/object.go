package secret

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// MaskedAnnotation marks a manifest that driftd printed with masks in it. Only there does
// Hidden stand in for a value: in any other manifest, but a Secret's, it is the user's own text.
const MaskedAnnotation = "driftd.io/masked"

// MaskObject masks a whole manifest, which it may modify, and reports whether anything is hidden.
func (k *Known) MaskObject(gvk schema.GroupVersionKind, content map[string]any) (map[string]any, bool) {
	if mayBeSecret(gvk, content) {
		return k.maskSecret(content), true
	}
	m := &masker{known: k}
	// A missing --- leaves a Secret's data in the next object.
	if data := content["data"]; data != nil && lacksData(gvk) {
		content["data"], m.masked = maskValues(data), true
	}
	// Every output shows what identifies the object.
	metadata, _ := content["metadata"].(map[string]any)
	name, namespace := metadata["name"], metadata["namespace"]
	m.object(content)
	content["apiVersion"], content["kind"] = gvk.ToAPIVersionAndKind()
	for field, v := range map[string]any{"name": name, "namespace": namespace} {
		if v != nil {
			metadata[field] = v
		}
	}
	return content, m.masked
}

// mayBeSecret reports whether a manifest is a Secret, or a mistyped one: a kind that is neither built in
// nor in a custom resource's group, which has a dot, or one of a Secret's shape.
func mayBeSecret(gvk schema.GroupVersionKind, content map[string]any) bool {
	isCustom := strings.Contains(gvk.Group, ".")
	return isSecretShaped(content) || !isCustom && (gvk.Kind == "Secret" || !scheme.Scheme.Recognizes(gvk))
}

// lacksData reports whether a kind is built in, and has no such field.
func lacksData(gvk schema.GroupVersionKind) bool {
	typed, err := scheme.Scheme.New(gvk)
	return err == nil && !reflect.ValueOf(typed).Elem().FieldByName("Data").IsValid()
}

// maskSecret keeps only what is known to be safe, since wrong indentation can move
// a value anywhere: into the metadata, a label, the type or a key.
func (k *Known) maskSecret(content map[string]any) map[string]any {
	masked := map[string]any{}
	for field, v := range content {
		text, _ := v.(string)
		switch {
		case field == "apiVersion", field == "kind", field == "type" && validType.MatchString(text),
			field == "immutable" && (v == true || v == false):
			masked[field] = v
		case field == "metadata":
			masked[field] = k.maskMetadata(v)
		case field == "data", field == "stringData", field == "type", field == "immutable":
			masked[field] = maskValues(v)
		case field != "sops":
			masked[Hidden] = Hidden
		}
	}
	return masked
}

func (k *Known) maskMetadata(v any) map[string]any {
	metadata, _ := v.(map[string]any)
	masked := map[string]any{}
	for field, v := range metadata {
		switch field {
		case "name", "namespace":
			masked[field] = v
		case "labels", "annotations":
			masked[field] = k.maskMarks(v)
		case "finalizers", "ownerReferences", "creationTimestamp":
			masked[field] = maskValues(v)
		default:
			masked[Hidden] = Hidden
		}
	}
	return masked
}

var (
	// toolMark matches the value of a mark for a tool: a word, or an object's name.
	toolMark = lazy(`^[\w./-]{0,63}$`)
	// ignoreRule matches the value of driftd's own annotations: paths or managers' names, one or more to a line.
	ignoreRule = lazy(`^(\s*\.[^\s:]+,?)+\s*$|^[\w*./-]+(, *[\w*./-]+)*$`)
)

// maskMarks masks a Secret's labels or annotations, but for the marks that decide how it is compared.
// Their keys have a slash, which no key of the data has, so that wrong indentation cannot have made one.
func (k *Known) maskMarks(v any) any {
	masked := maskValues(v)
	marks, _ := v.(map[string]any)
	for key, v := range marks {
		text, isText := v.(string)
		isMark := toolMark().MatchString(text) && isWords(text) ||
			strings.HasPrefix(key, "driftd.io/ignore") && ignoreRule().MatchString(text)
		isToolsKey := IsKey(key) && strings.Contains(key, "/")
		if isText && isMark && isToolsKey && !isCredential(key, text) && k.Text(text) == text {
			masked.(map[string]any)[key] = text
		}
	}
	return masked
}
