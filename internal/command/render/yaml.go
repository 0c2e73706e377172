package render

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v2"
)

// marshal writes v as YAML that a terminal shows and does not obey. The library prints bidirectional
// overrides as they are and fails on C1 controls, so it gets a placeholder for a string that has
// one. Go's quoting, which is also YAML's, then replaces that. No text in source has its own hash.
func marshal(v any, source []byte) ([]byte, error) {
	q := quoter{prefix: fmt.Sprintf("x%x", sha256.Sum256(source))}
	document, err := yaml.Marshal(q.value(v))
	if len(q.pairs) == 0 {
		return document, err
	}
	return []byte(strings.NewReplacer(q.pairs...).Replace(string(document))), err
}

type quoter struct {
	prefix string
	// pairs has each placeholder, and then its quoted text.
	pairs []string
}

func (q *quoter) value(v any) any {
	switch v := v.(type) {
	case string:
		return q.text(v)
	case []any:
		for i, item := range v {
			v[i] = q.value(item)
		}
	case map[string]any:
		replaced := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			replaced[q.text(key)] = q.value(v[key])
		}
		return replaced
	}
	return v
}

func (q *quoter) text(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' && !unicode.IsGraphic(r) }) {
		return text
	}
	placeholder := fmt.Sprintf("%s-%dx", q.prefix, len(q.pairs))
	q.pairs = append(q.pairs, placeholder, strconv.QuoteToGraphic(text))
	return placeholder
}
