package compare

import (
	"fmt"
	"iter"
	"maps"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
)

// The reasons that a Problem can have.
const (
	reasonUnknownField = "UnknownField"     // a declared field is not in the kind's schema; the rest is judged
	reasonBadRule      = "BadIgnoreRule"    // a manifest's ignore annotation is malformed
	reasonUnreadable   = "UnreadableObject" // the manifest or the live object could not be decoded
)

// fieldName is a name in a type.
type fieldName struct {
	in   *node
	name string
}

// unknownField is a declared field that its type does not have.
type unknownField struct {
	fieldName
	holder map[string]any
	path   fieldpath.Path
	steps  []string
}

func (d *declaration) addUnknown(u unknownField) {
	if d.unknown == nil {
		d.unknown = map[fieldName][]unknownField{}
	}
	d.unknown[u.fieldName] = append(d.unknown[u.fieldName], u)
}

// unknownFields returns them in no order.
func (d *declaration) unknownFields() []unknownField {
	all := make([]unknownField, 0, len(d.unknown))
	for _, alike := range d.unknown {
		all = append(all, alike...)
	}
	return all
}

func (u unknownField) problem(m masker) Problem {
	path, _ := m.path(u.path[:len(u.path)-1])
	message := fmt.Sprintf("unknown field %s", fields.Child(path, u.name))
	if suggestion, ok := nearest(u.name, maps.Keys(u.in.fields)); ok {
		message += fmt.Sprintf("; did you mean %q?", suggestion)
	} else if secret.Is(m.id) || m.sensitive.covers(u.path[:len(u.path)-1]) {
		// Wrong indentation can turn a line of a secret value into a key.
		message = "unknown field; check its indentation (its name is not shown, as it may be part of a secret value)"
	}
	return Problem{Reason: reasonUnknownField, Message: message, Steps: u.steps}
}

// nearest returns the candidate that word is most likely a typo of: of several, the first in the alphabet.
func nearest(word string, candidates iter.Seq[string]) (string, bool) {
	best, limit := "", 1+len(word)/4
	for candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > limit {
			continue // too long or short to be close, and costly to measure
		}
		if d := editDistance(strings.ToLower(word), strings.ToLower(candidate)); d < limit ||
			d == limit && (best == "" || candidate < best) {
			best, limit = candidate, d
		}
	}
	return best, best != ""
}

// editDistance is Levenshtein's.
func editDistance(a, b string) int {
	row := make([]int, 0, 64) // on the stack, for all but the longest names
	for j := range len(b) + 1 {
		row = append(row, j)
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
