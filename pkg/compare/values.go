package compare

import (
	"bytes"
	"encoding/base64"
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/driftd/driftd/internal/fields"
)

// format is a kind of scalar that has several spellings for one meaning.
type format uint8

const (
	plain format = iota
	quantity
	base64Bytes
	timestamp
	floating
)

// identical compares without a schema. 1 and 1.0 are the same number.
func identical(a, b any) bool {
	if text, ok := a.(string); ok {
		return b == any(text)
	}
	if isStandIn(a) {
		return false
	}
	return value.Equals(value.NewValueInterface(a), value.NewValueInterface(b))
}

// semanticEqual reports whether the live scalar is the declared one, however it is spelled.
func (f *field) semanticEqual(declared, live any) bool {
	if identical(declared, live) {
		return true
	}
	switch f.format {
	case quantity:
		return sameQuantity(declared, live, f.schemaSource == builtin)
	case base64Bytes:
		a, okA := decodeBase64(declared)
		b, okB := decodeBase64(live)
		return okA && okB && bytes.Equal(a, b)
	case floating:
		// A large whole number comes back with the digits that a float64 has.
		a, okA := declared.(int64)
		b, okB := live.(int64)
		return okA && okB && f.schemaSource == builtin && float64(a) == float64(b)
	case timestamp:
		a, errA := time.Parse(time.RFC3339, fields.AsString(declared))
		b, errB := time.Parse(time.RFC3339, fields.AsString(live))
		return errA == nil && errB == nil && (a.Equal(b) || a.Truncate(time.Second).Equal(b))
	}
	if f.schemaSource == builtin {
		return false
	}
	// No schema marks a duration, but an operator that rewrites "1h" leaves Go's spelling, "1h0m0s".
	duration, err := time.ParseDuration(fields.AsString(declared))
	return err == nil && live == duration.String()
}

func sameQuantity(declared, live any, rounded bool) bool {
	a, okA := parseQuantity(declared)
	b, okB := parseQuantity(live)
	if !okA || !okB {
		return false
	}
	if rounded && a.Cmp(b) != 0 {
		a.RoundUp(resource.Milli)
	}
	return a.Cmp(b) == 0
}

func parseQuantity(v any) (resource.Quantity, bool) {
	text, ok := v.(string)
	if !ok {
		text = string(encode(v))
	}
	// Arithmetic on 1e999999999 would take for ever.
	if i := strings.IndexAny(text, "eE"); i >= 0 && len(text)-i > len("e+100") {
		return resource.Quantity{}, false
	}
	q, err := resource.ParseQuantity(strings.TrimSpace(text))
	return q, err == nil
}

func decodeBase64(v any) ([]byte, bool) {
	text, ok := v.(string)
	decoded, err := base64.StdEncoding.DecodeString(text)
	return decoded, ok && err == nil
}

func (f *field) isZero(v any) bool { return fields.IsZero(v) || f.format == quantity && v == "0" }

func withoutNulls(m map[string]any) map[string]any {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(_ string, v any) bool { return v == nil })
	return m
}
