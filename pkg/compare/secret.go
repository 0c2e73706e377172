package compare

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/object"
)

const hidden = "(hidden)"

func isSecret(id object.ID) bool { return id.Group == "" && id.Kind == "Secret" }

// foldStringData moves a Secret's stringData into its data, as the server does.
func foldStringData(secret map[string]any) {
	plain, data := asMap(secret["stringData"]), asMap(secret["data"])
	if plain == nil {
		return
	}
	if data == nil {
		data = map[string]any{}
	}
	for key, v := range plain {
		if v != nil {
			data[key] = base64.StdEncoding.EncodeToString([]byte(plainText(v)))
		} else if data[key] == nil {
			data[key] = nil // Some clients drop a null, and others store it as "".
		}
	}
	secret["data"] = data
	delete(secret, "stringData")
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

// masked hides all of a Secret but a few fields. Annotations are hidden too:
// many tools keep a copy of the whole object in one.
func masked(id object.ID, path fieldpath.Path, v json.RawMessage) json.RawMessage {
	if v == nil || !isSecret(id) || under(path, "type") || under(path, "immutable") ||
		under(path, "metadata") && len(path) > 1 && !under(path, "metadata", "annotations") {
		return v
	}
	return json.RawMessage(strconv.Quote(hidden))
}

// Redact removes a Secret's declared and live values from a message of the
// server's, whether they stand there plain, quoted, in base64 or as a list of
// bytes. For any other kind it returns text as it is.
func Redact(text string, in Input) string {
	if !isSecret(in.ID) {
		return text
	}
	versions := [][]byte{in.Desired}
	for _, live := range []*object.Live{in.Live, in.DryRun} {
		if live != nil {
			versions = append(versions, live.Body)
		}
	}
	found := map[string]bool{}
	for _, version := range versions {
		secret, err := object.Decode(version)
		if err != nil && len(version) > 0 {
			return hidden
		}
		for _, v := range append(leaves(secret["data"]), leaves(secret["stringData"])...) {
			addSpellings(found, plainText(v))
			if decoded, ok := decodeBase64(v); ok {
				addSpellings(found, string(decoded))
			}
		}
	}
	delete(found, "")
	// Longest first, so that a value that starts with another is hidden whole.
	var pairs []string
	for _, s := range slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, s, hidden)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func addSpellings(found map[string]bool, v string) {
	if v == "" {
		return
	}
	unwrap := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	escaped, _ := json.Marshal(v) // cannot fail for a string
	for _, s := range []string{v, unwrap(strconv.Quote(v)), unwrap(string(escaped)), unwrap(string(encode(v)))} {
		found[s], found[unwrap(strconv.Quote(s))] = true, true
	}
	found[strings.TrimSpace(v)] = true
	found[base64.StdEncoding.EncodeToString([]byte(v))] = true
	found[fmt.Sprintf("%d", []byte(v))] = true
	found[fmt.Sprintf("%#v", []byte(v))] = true
}

// leaves returns the scalars in v. A manifest in error may nest them anyhow.
func leaves(v any) []any {
	children := append(slices.Collect(maps.Values(asMap(v))), asList(v)...)
	if asMap(v) == nil && asList(v) == nil {
		return []any{v}
	}
	var all []any
	for _, child := range children {
		all = append(all, leaves(child)...)
	}
	return all
}
