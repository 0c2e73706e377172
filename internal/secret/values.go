package secret

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/pkg/object"
)

// Scalars returns the strings and numbers of a JSON object, such as a chart's values, by their dotted paths.
func Scalars(json []byte) map[string]string {
	content, _ := object.Decode(json) // what is no object has none
	scalars := map[string]string{}
	var visit func(path string, v any)
	visit = func(path string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for key, child := range v {
				visit(path+"."+key, child)
			}
		case []any:
			for i, item := range v {
				visit(path+"["+strconv.Itoa(i)+"]", item)
			}
		case string:
			scalars[path] = v
		case int64:
			scalars[path] = strconv.FormatInt(v, 10)
		}
	}
	visit("", content)
	return scalars
}

// IsCredential reports whether one of a chart's values is a credential by its name, wherever it came from.
func IsCredential(path, text string) bool {
	namesSecret := strings.HasSuffix(strings.ToLower(path), "secret") && isWords(text)
	return isCredential(path, text) && !namesSecret
}

// Elusive returns those of an object's values that Known would not find inside other text, as they are
// short or plain words. A caller that knows where they went can hide those fields whole.
func Elusive(id object.ID, values map[string]string) []string {
	var elusive []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		for line := range strings.Lines(values[key]) { // a template may indent each line of a file
			line = strings.TrimSpace(line)
			reach := reachOf(id, line, isCredentialName(key))
			isPart := line != strings.TrimSpace(values[key])
			if reach != nowhere && (reach == whole || isPart) && !strings.Contains(id.Namespace+"/"+id.Name, line) {
				elusive = append(elusive, line)
			}
		}
	}
	return elusive
}
