package compare

import (
	"encoding/base64"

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
