package rules

import (
	"cmp"
	"slices"

	"github.com/driftd/driftd/pkg/compare"
)

// unwritableManifest passes on the comparison's reason, such as that the manifest is encrypted or a hook's.
func (s Subject) unwritableManifest() string { return s.Result.NoWrite }

func (s Subject) brokenManifest() string {
	switch {
	case s.Manifest.Stale:
		return "its file no longer loads"
	case len(s.Result.Problems) > 0:
		return "its manifest has a fault: " + s.Result.Problems[0].Message
	}
	return ""
}

// ReasonNotToApply says why `driftd apply` skips the object, or returns "".
func (s Subject) ReasonNotToApply() string {
	acceptsAbsence := func(t compare.Tolerated) bool { return t.Accepted && len(t.Path) == 0 }
	if s.Input.Live == nil && slices.ContainsFunc(s.Result.Tolerated, acceptsAbsence) {
		return "the baseline accepts that it is missing"
	}
	return cmp.Or(s.Result.NoWrite, s.Result.NoApply)
}
