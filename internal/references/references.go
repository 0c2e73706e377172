// Package references knows the fields by which one object names another in its namespace.
package references

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// Key is what Kind returns for a field that names a key of a ConfigMap or a Secret.
const Key = "key"

// kinds has what a field names, by the field's own name or by its parent's and its own.
var kinds = map[string]string{
	"configMap.name": "ConfigMap", "configMapRef.name": "ConfigMap", "configMapKeyRef.name": "ConfigMap",

	"secret.name": "Secret", "secretRef.name": "Secret", "secretKeyRef.name": "Secret", "secretName": "Secret",
	"nodePublishSecretRef.name": "Secret", "imagePullSecrets.name": "Secret",

	"serviceAccountName": "ServiceAccount",
	"claimName":          "PersistentVolumeClaim",
	"service.name":       "Service", "backendRefs.name": "Service",

	"configMapKeyRef.key": Key, "secretKeyRef.key": Key, "items.key": Key, "volumeMounts.subPath": Key,
}

// Kind returns the kind of the core group that a field names, or Key, or "".
// The path is the names of the fields that lead to it, without list items.
func Kind(path []string) string {
	for _, length := range []int{2, 1} {
		if kind := kinds[strings.Join(path[max(len(path)-length, 0):], ".")]; kind != "" {
			return kind
		}
	}
	return ""
}

// In returns what a decoded object in this namespace names, sorted. A key has the kind Key.
func In(namespace string, content map[string]any) (ids []object.ID) {
	for _, field := range []string{"spec", "imagePullSecrets"} {
		Walk([]string{field}, content[field], func(path []string, leaf any) {
			if name, _ := leaf.(string); name != "" && Kind(path) != "" {
				ids = append(ids, object.ID{Kind: Kind(path), Namespace: namespace, Name: name})
			}
		})
	}
	slices.SortFunc(ids, object.ID.Compare)
	return slices.Compact(ids)
}

// Walk visits each scalar in a value that is at path, with the names of the fields that lead to it.
func Walk(path []string, value any, visit func(path []string, leaf any)) {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			Walk(append(slices.Clip(path), name), child, visit)
		}
	case []any:
		for _, item := range value {
			Walk(path, item, visit)
		}
	default:
		visit(path, value)
	}
}

// Keys returns the keys in the JSON of a ConfigMap or a Secret. What cannot be read has none.
func Keys(body []byte) sets.Set[string] {
	content, _ := object.Decode(body)
	keys := sets.New[string]()
	for _, part := range []string{"data", "binaryData", "stringData"} {
		keys = keys.Union(sets.KeySet(fields.AsMap(content[part])))
	}
	return keys
}
