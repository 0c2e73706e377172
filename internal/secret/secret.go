// Package secret decides what driftd hides, in every output. That is a Secret's values; text that came from a
// Secret, or equals a value of one that is Known; and what its name or its form shows to be a credential.
package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/pkg/object"
)

// Hidden stands in for a value that may not be shown.
const Hidden = "(hidden)"

// Find returns the steps to each field of a JSON object that contains one of the secrets, plain or in base64.
func Find(json []byte, secrets []string) [][]string {
	if len(secrets) == 0 {
		return nil
	}
	content, err := object.Decode(json)
	if err != nil {
		return [][]string{{}}
	}
	return Fields(content, func(text string) bool { return Contains(text, secrets) })
}

// Contains reports whether text has one of the secrets in it, plain or in base64.
func Contains(text string, secrets []string) bool {
	decoded, _ := base64.StdEncoding.DecodeString(text) // whatever it decodes before an error counts too
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return secret != "" && (strings.Contains(text, secret) || strings.Contains(string(decoded), secret))
	})
}

// Fields returns, sorted, the steps to each scalar whose text matches, and to
// each map with a key that matches. It calls match for every key and scalar.
func Fields(content map[string]any, match func(text string) bool) [][]string {
	var found [][]string
	var visit func(value any, steps []string)
	visit = func(value any, steps []string) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			before, keyMatches := len(found), false
			for _, key := range slices.Sorted(maps.Keys(value)) {
				keyMatches = match(key) || keyMatches
				visit(value[key], append(steps, key))
			}
			if keyMatches { // steps beneath the map would show the key
				found = append(found[:before], slices.Clone(steps))
			}
		case []any:
			for i, element := range value {
				visit(element, append(steps, strconv.Itoa(i)))
			}
		default:
			if match(fmt.Sprint(value)) {
				found = append(found, slices.Clone(steps))
			}
		}
	}
	visit(content, []string{})
	return found
}

// Overlaps reports whether any of the fields is at, above or beneath steps.
func Overlaps(fields [][]string, steps ...string) bool {
	return slices.ContainsFunc(fields, func(field []string) bool {
		shared := min(len(field), len(steps))
		return slices.Equal(field[:shared], steps[:shared])
	})
}

// MaskField replaces the field at steps with Hidden, if it is there, and returns the changed value.
func MaskField(value any, steps []string) any {
	if len(steps) == 0 {
		return Hidden
	}
	switch value := value.(type) {
	case map[string]any:
		if member, ok := value[steps[0]]; ok {
			value[steps[0]] = MaskField(member, steps[1:])
		}
	case []any:
		if i, err := strconv.Atoi(steps[0]); err == nil && 0 <= i && i < len(value) {
			value[i] = MaskField(value[i], steps[1:])
		}
	}
	return value
}

// ReplaceLeaves replaces each scalar at or beneath steps, in place, and returns the changed value.
func ReplaceLeaves(v any, steps []string, replace func(any) any) any {
	rest := steps[min(1, len(steps)):]
	switch typed := v.(type) {
	case nil:
	case map[string]any:
		for name, child := range typed {
			if len(steps) == 0 || steps[0] == name {
				typed[name] = ReplaceLeaves(child, rest, replace)
			}
		}
	case []any:
		for i, item := range typed {
			if len(steps) == 0 || steps[0] == strconv.Itoa(i) {
				typed[i] = ReplaceLeaves(item, rest, replace)
			}
		}
	default:
		if len(steps) == 0 {
			return replace(v)
		}
	}
	return v
}

// Redact replaces the secrets in a message with Hidden.
func Redact(text string, secrets []string) string {
	var pairs []string
	// Longest first, so that a secret that starts with another is hidden whole.
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, secret := range slices.SortedFunc(slices.Values(secrets), longestFirst) {
		if secret != "" {
			pairs = append(pairs, secret, Hidden)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
