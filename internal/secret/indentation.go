package secret

import (
	"maps"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
)

// RunOn explains an error about a field for which RunsOn holds.
const RunOn = "is the next line indented too far? It is not shown, as it may hold a secret value"

// RunsOn reports whether what should be one word has taken in the lines below it, which may be a Secret's values.
func RunsOn(word string) bool { return strings.ContainsAny(word, " \t\n") }

// Slip finds a typing mistake, a missing space or wrong indentation, that has put part of a Secret's value
// into a field that findings show. It returns the steps to that field and a message that does not quote it, or "".
func Slip(content map[string]any) (steps []string, fault string) {
	metadata := fields.AsMap(content["metadata"])
	for _, steps := range [][]string{{"data"}, {"stringData"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		name, holder := steps[len(steps)-1], content
		if len(steps) > 1 {
			holder = metadata
		}
		for _, key := range slices.Sorted(maps.Keys(fields.AsMap(holder[name]))) {
			if !IsKey(key) && key != Hidden {
				fault = "a key of " + name + " is not valid; it is not shown, as it may be part of a value"
				return append(steps, key), fault
			}
		}
	}
	for _, name := range []string{"labels", "finalizers", "ownerReferences"} {
		for _, leaf := range fields.Leaves(metadata[name]) {
			if text, _ := leaf.(string); RunsOn(text) {
				return []string{"metadata", name}, "a value in " + name + " has a space in it: " + RunOn
			}
		}
	}
	return nil, ""
}
