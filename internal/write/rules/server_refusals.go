package rules

import (
	"encoding/json"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
)

// claimSize is the path of a PersistentVolumeClaim's size, which can be raised and hardly ever lowered.
var claimSize = fieldpath.MakePathOrDie("spec", "resources", "requests", "storage")

// ExpectedRefusal stands in for the server in a dry run. It knows the common edits that cannot be taken back.
func (s Subject) ExpectedRefusal() func(compare.Finding) string {
	var live struct{ Immutable bool }
	if s.is("ConfigMap") || s.is("Secret") {
		_ = json.Unmarshal(s.Input.Live.Body, &live) // the comparison has read it
	}
	return func(f compare.Finding) string {
		switch {
		case f.Path.Equals(claimSize):
			return "a claim cannot be made smaller again"
		case live.Immutable && f.Path[0].String() != ".metadata":
			return "the object is immutable: delete it, and run undo again"
		}
		return ""
	}
}
