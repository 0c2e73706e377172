package attribution

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// leftInPlace ends once the release is shown to match the manifest. Other protections last while the path is drifted.
var leftInPlace = protection{byLaterRelease, "a release came after this edit and left it in place, so it may be part of that release"}

// confirmedByRelease protects an edit that a later release has left in place. That
// release may have asked for it, which shows as shared ownership only for an applier's addition.
func (s *transition) confirmedByRelease(f compare.Finding) protection {
	isUpdater := func(m object.Manager) bool { return !isApplier(m) }
	switch {
	case !s.trace.Deployer, s.Exact, s.ofManifest:
	case s.manifestWouldHaveRestored(f):
		return protection{byRelease, "a release came after this edit and did not put the manifest's value back, so it is part of that release"}
	case f.Change == compare.Added && (s.repeatsLastApply() || !slices.ContainsFunc(s.deployers, isUpdater)):
	default:
		return leftInPlace
	}
	return protection{}
}

// provesManifestReleased reports whether a release has brought the object to what the manifest
// says, or the manifest has caught up with the latest release, and nothing speaks for another release.
func (s *transition) provesManifestReleased(edits []edit) bool {
	var awaited string
	switch {
	case s.trace.Deployer:
		awaited = byManifest
	case !s.changed && s.before.releaseAhead:
		awaited = byRelease
	default:
		return false
	}
	for i, ed := range edits {
		f, kind := s.Result.Findings[i], ed.protection.kind
		if s.fresh[i] || s.author(i) == ByManifest || kind != "" && kind != byLaterRelease && kind != byOtherWriter ||
			s.trace.Deployer && s.manifestWouldHaveRestored(f) {
			return false
		}
	}
	for j, was := range s.before.edits {
		if !s.continued[j] && was.protection.kind == awaited {
			return true
		}
	}
	return false
}

func (s *transition) releaseAhead() bool {
	if s.trace.Deployer {
		return slices.Contains(s.fresh, true)
	}
	return s.before.releaseAhead
}

// manifestWouldHaveRestored reports whether a release of this manifest would have ended a
// finding. Appliers, `kubectl apply` and Helm put back every declared value. A pipeline that patches does not.
func (s *transition) manifestWouldHaveRestored(f compare.Finding) bool {
	return f.Change != compare.Added && slices.ContainsFunc(s.deployers, func(m object.Manager) bool {
		return isApplier(m) || keepsLastApplied(s.owners, m) || m.Name == helmManager
	})
}

const (
	helmManager    = "helm"
	lastAppliedKey = "kubectl.kubernetes.io/last-applied-configuration"
)

var lastAppliedPath = fieldpath.MakePathOrDie("metadata", "annotations", lastAppliedKey)

// keepsLastApplied reports whether each of a manager's releases rewrites the last-applied annotation.
func keepsLastApplied(owners fields.Managed, m object.Manager) bool {
	return slices.ContainsFunc(owners.Owners(lastAppliedPath), m.SameEntry)
}

// repeatsLastApply reports whether the write was a client-side apply that did not change
// the last-applied annotation, and so asked for nothing new. Only a hash of that is kept.
func (s *transition) repeatsLastApply() bool {
	return !slices.ContainsFunc(s.deployers, func(m object.Manager) bool { return !keepsLastApplied(s.owners, m) }) &&
		s.before.live.Metadata().Annotations[lastAppliedKey] == s.Input.Live.Metadata().Annotations[lastAppliedKey]
}
