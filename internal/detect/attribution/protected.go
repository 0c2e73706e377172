package attribution

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// protection is why a finding is not a person's edit of the declared value. The zero value is none.
type protection struct{ kind, reason string }

// The kinds of protection. They are stored in clusters.
const (
	byRelease      = "release"
	byManifest     = "manifest"
	byOtherWriter  = "other-writer"
	byDoubt        = "doubt"
	byLaterRelease = "later-release"
)

// inherited is the protection of a path that was protected before its present value, or before a restart.
func inherited(kind string) protection {
	switch kind {
	case byRelease:
		return protection{kind, "a release had changed it, and the manifest's value would undo that"}
	case byLaterRelease:
		return leftInPlace
	case byManifest:
		return protection{kind, "the manifest has changed, and deploying that is the deployer's job"}
	case byOtherWriter:
		return protection{kind, "another writer had changed it, and the manifest's value would undo that"}
	}
	return protection{kind, "it may be part of a release, or an edit on top of one"}
}

const (
	// releaseLag is how long a release that driftd did not see may be ahead of the manifests.
	releaseLag = 24 * time.Hour
	// timeResolution is that of managedFields. An applier's second write within it may leave no trace.
	timeResolution = time.Second
)

// protect decides whether a finding is a person's edit of the declared value. It returns why not.
func (s *transition) protect(i int, ed edit) protection {
	f := s.Result.Findings[i]
	var stored protection
	switch {
	case s.unreadable != nil:
		return protection{byDoubt, s.unreadable.Error()}
	case s.stored == nil:
		return protection{byDoubt, "a later version of driftd has marked the object, in a format that this one cannot read"}
	case s.storedIsNew && s.stored.Reason(f.Path) != "":
		stored = inherited(s.stored.Reason(f.Path))
	}
	if f.Change == compare.Added && f.Manager == knowntools.RepairManager {
		// A repair is about to remove it, or restored it and the manifest has dropped it since.
		return cmp.Or(s.sharedWithOthers(f), ed.protection, stored)
	}
	if s.author(i) == ByManifest {
		return inherited(byManifest)
	}
	if s.ofManifest && ed.protection == leftInPlace {
		ed.protection = protection{}
	}
	known := cmp.Or(s.ownedByOthers(f), s.sharedWithOthers(f), ed.protection, stored)
	switch {
	case known.kind != "":
		return known
	case s.author(i) == ByDeployer:
		return protection{byRelease, "it came with a release"}
	case !s.fresh[i]:
		return s.confirmedByRelease(f)
	case s.isBegun(f) && s.author(i) == Unseen:
		return protection{}
	case s.author(i) == Unseen:
		return s.protectUnseen(f)
	}
	return s.protectSeen(i)
}

func (s *transition) ownedByOthers(f compare.Finding) protection {
	switch f.Class {
	case compare.Deployer:
		return protection{byRelease, "it was deployed by " + f.Manager}
	case compare.Unlisted, compare.Controller:
		return protection{byOtherWriter, "it was written by " + f.Manager + ", which is not listed as a person"}
	}
	return protection{}
}

// sharedWithOthers protects a value that a person owns if a deployer or any other writer has asked for it too.
func (s *transition) sharedWithOthers(f compare.Finding) protection {
	var sharers []object.Manager
	hasParts := false
	for _, entry := range s.owners {
		m, paths := entry.Manager, entry.Paths
		ownsParts, ownsIt := !fields.Beneath(paths, f.Path).Empty(), paths.Has(f.Path)
		if hasParts = hasParts || ownsParts; !ownsParts && !ownsIt {
			continue
		}
		if class := s.class(m); m.Name == f.Manager || class == compare.Person || class == compare.Nobody {
			continue
		}
		if f.Change == compare.Added && ownsParts {
			return s.sharedWith(m, "part of it was written by ")
		}
		if f.Change != compare.Removed && ownsIt {
			sharers = append(sharers, m)
		}
	}
	// Owning a map or a list does not mean that the manager set the entries that others own.
	if len(sharers) == 0 || hasParts {
		return protection{}
	}
	return s.sharedWith(sharers[0], "the same value was also written by ")
}

func (s *transition) sharedWith(m object.Manager, reason string) protection {
	if s.class(m) == compare.Deployer {
		return protection{byRelease, reason + m.Name}
	}
	return protection{byOtherWriter, reason + m.Name}
}

// protectSeen judges a finding that was seen to arrive in a write with no deployer's trace.
func (s *transition) protectSeen(i int) protection {
	f := s.Result.Findings[i]
	switch unlisted := s.writer(compare.Unlisted); {
	case s.created || s.isCreator(f.Manager):
		return cameWithObject
	case f.Class == compare.Person:
	case s.author(i) == ByController:
		return protection{byOtherWriter, "it came with a controller's write"}
	case unlisted != "":
		return protection{byOtherWriter, "it came with a write by " + unlisted + ", which is not listed as a person"}
	case f.Change == compare.Removed && !s.Exact && !s.hasPersonsTrace():
		return s.tracelessRelease(f)
	}
	return protection{}
}

var cameWithObject = protection{byRelease, "it came with the object, which may have been restored from a backup of a later release"}

func (s *transition) hasPersonsTrace() bool {
	for i, f := range s.Result.Findings {
		if s.fresh[i] && f.Class == compare.Person {
			return true
		}
	}
	return s.writer(compare.Person) != ""
}

// tracelessRelease protects a removal if the field's former owner could have made it without leaving a trace.
func (s *transition) tracelessRelease(f compare.Finding) protection {
	for _, m := range s.formerOwners.Owners(f.Path) {
		class := s.class(m)
		switch {
		case class != compare.Deployer && class != compare.Unlisted, keepsLastApplied(s.formerOwners, m):
		case !isApplier(m):
			return protection{byDoubt, "a release by " + m.Name + " that only removes a field looks just like this; --helm-releases tells them apart for Helm"}
		case s.Time.Sub(s.before.releasedAt) < timeResolution:
			return protection{byDoubt, "it came within a second of a release by " + m.Name + ", whose next one would leave no trace so soon"}
		}
	}
	return protection{}
}

// protectUnseen judges a finding that was there at the start, or came in a gap of the watch.
func (s *transition) protectUnseen(f compare.Finding) protection {
	const reason = "driftd did not see it arrive, and it may be on top of a release"
	switch {
	case f.Class == compare.Nobody:
		return protection{byDoubt, "it has no owner and driftd did not see it arrive, so it may be part of a release"}
	case s.isCreator(f.Manager):
		return cameWithObject
	case s.Exact:
		return protection{}
	case s.changed && s.trace.Deployer:
		return protection{byDoubt, reason + " that came in the same gap of the watch"}
	case s.changed:
		return protection{}
	}
	created := s.Input.Live.Metadata().CreationTimestamp.Time
	releaseDiffers := slices.ContainsFunc(s.Result.Findings, func(f compare.Finding) bool { return f.Class == compare.Deployer })
	for _, m := range s.deployers {
		switch {
		case !m.Time().After(created): // the server stamps a creation after its managed fields
		case isApplier(m) && f.Change == compare.Added && f.Time.Before(m.Time()): // had it asked for the field, it would own it too
		case releaseDiffers:
			return protection{byDoubt, reason + ": what " + m.Name + " last deployed differs from the manifest"}
		case s.Time.Sub(m.Time()) >= releaseLag:
		default:
			return protection{byDoubt, reason + " that " + m.Name + " made in the last day"}
		}
	}
	return protection{}
}
