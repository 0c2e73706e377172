package rules

import (
	"slices"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// protection is why a finding is not a person's edit of the deployed value. The zero value is none.
type protection struct{ kind, reason string }

// The kinds of protection. They are stored in clusters.
const (
	byRelease      = "release"
	byLaterRelease = "later-release"
	byManifest     = "manifest"
	byOtherWriter  = "other-writer"
	byRollback     = "rollback"
	byCreation     = "creation"
	byDoubt        = "doubt"
)

var reasonsByKind = map[string]string{
	byRelease:      "a release had changed it, and the manifest's value would undo that",
	byLaterRelease: "a release came after this edit and left it in place, so it may be part of that release",
	byManifest:     "the manifest has changed, and nothing shows that its new value was ever deployed",
	byOtherWriter:  "another writer had changed it, and the manifest's value would undo that",
	byRollback: "`kubectl rollout undo` rolled it back, " +
		"and the manifest's value would deploy the newer revision again",
	byCreation: "it came with the object, which may have been restored from a backup of a later release",
	byDoubt:    "it may be part of a release, or an edit on top of one",
}

// protectedBy returns a protection with the usual reason for its kind. A kind from a later driftd counts as doubt.
func protectedBy(kind string) protection {
	if reason, ok := reasonsByKind[kind]; ok {
		return protection{kind, reason}
	}
	return protection{kind, reasonsByKind[byDoubt]}
}

// outlastsRecord reports whether a finding's protection holds even once the deployer has said what it deployed.
// A field that a record gained and the object never had was not deployed, whatever the record says.
func outlastsRecord(kind string, f compare.Finding) bool {
	return kind == byOtherWriter || kind == byRollback || kind == byManifest && f.Class == compare.Nobody
}

// candidate is a finding whose repair is being weighed.
type candidate struct {
	compare.Finding
	author attribution.Author
	// fresh is set if the finding is new, or has a new live value.
	fresh bool
	// carried is the protection that its path had in the version before.
	carried protection
}

func (t *transition) protect(c candidate) protection {
	for _, rule := range releaseRules {
		if p := rule(t, c); p.kind != "" {
			return p
		}
	}
	return protection{}
}

func (t *transition) unreadableOwners(candidate) protection {
	if t.unreadable != nil {
		return protection{byDoubt, t.unreadable.Error()}
	}
	if t.stored == nil {
		return protection{byDoubt,
			"a later version of driftd has marked the object, in a format that this one cannot read"}
	}
	return protection{}
}

// changedManifest protects a difference that came with a new manifest. A person's value is
// not protected if that manifest is a record: it was edited during the release.
func (t *transition) changedManifest(c candidate) protection {
	if c.author != attribution.ByManifest || t.basis() == fromRecord && c.Class == compare.Person {
		return protection{}
	}
	return protectedBy(byManifest)
}

func (t *transition) ownedByOthers(c candidate) protection {
	if c.Class == compare.Deployer && !attribution.IsBeingRemoved(c.Finding) {
		return protection{byRelease, "it was deployed by " + c.Manager}
	}
	if c.Class == compare.Unlisted || c.Class == compare.Controller {
		return protection{byOtherWriter, "it was written by " + c.Manager + ", which is not listed as a person"}
	}
	return protection{}
}

// sharedWithOthers protects a value that a person owns if a deployer or any other writer has asked for it too.
func (t *transition) sharedWithOthers(c candidate) protection {
	var sharers []object.Manager
	hasParts := false
	for _, entry := range t.owners {
		ownsParts, ownsIt := !fields.Beneath(entry.Paths, c.Path).Empty(), entry.Paths.Has(c.Path)
		hasParts = hasParts || ownsParts
		class := t.class(entry.Manager)
		if entry.Name == c.Manager || class == compare.Person || class == compare.Nobody {
			continue
		}
		if c.Change == compare.Added && ownsParts {
			return t.sharedWith(entry.Manager, "part of it was written by ")
		}
		if c.Change != compare.Removed && ownsIt {
			sharers = append(sharers, entry.Manager)
		}
	}
	// Owning a map or a list does not mean that the manager set the entries that others own.
	if len(sharers) == 0 || hasParts {
		return protection{}
	}
	return t.sharedWith(sharers[0], "the same value was also written by ")
}

func (t *transition) sharedWith(m object.Manager, reason string) protection {
	if t.class(m) == compare.Deployer {
		return protection{byRelease, reason + m.Name}
	}
	return protection{byOtherWriter, reason + m.Name}
}

// protectedBefore keeps a protection for as long as its path is drifted, whoever changes the value next.
func (t *transition) protectedBefore(c candidate) protection {
	holds := func(kind string) bool {
		return kind != "" && (t.basis() != fromRecord || outlastsRecord(kind, c.Finding))
	}
	// A release that was seen may be ahead of its record, until the record's value for the path changes.
	isAheadOfRecord := c.carried.kind == byRelease && c.author != attribution.ByManifest
	if holds(c.carried.kind) || isAheadOfRecord {
		return c.carried
	}
	if kind := t.stored.Reason(c.Path); t.storedIsNew && holds(kind) {
		return protectedBy(kind)
	}
	return protection{}
}

var podTemplate = fieldpath.MakePathOrDie("spec", "template")

// rolledBack knows `kubectl rollout undo` as the one command that updates a pod template under kubectl's bare name.
func (t *transition) rolledBack(c candidate) protection {
	isRollback := func(m object.Manager) bool {
		isBareUpdate := m.Name == "kubectl" && !m.IsApply() && m.Subresource == ""
		return isBareUpdate && (m.Name == c.Manager || c.fresh && t.moved(m))
	}
	inTemplate := len(c.Path) > len(podTemplate) && fields.Within(c.Path, podTemplate)
	if t.Input.ID.Group == "apps" && inTemplate && slices.ContainsFunc(t.Input.Live.Managers, isRollback) {
		return protectedBy(byRollback)
	}
	return protection{}
}

func (t *transition) cameWithOthersWrite(c candidate) protection {
	if c.author == attribution.ByDeployer && !attribution.IsBeingRemoved(c.Finding) {
		return protection{byRelease, "it came with a release"}
	}
	if !c.fresh || c.author == attribution.Unseen || c.Class != compare.Nobody {
		return protection{}
	}
	if c.author == attribution.ByController {
		return protection{byOtherWriter, "it came with a controller's write"}
	}
	if name := t.writer(compare.Unlisted); name != "" {
		return protection{byOtherWriter, "it came with a write by " + name + ", which is not listed as a person"}
	}
	return protection{}
}

func (t *transition) cameWithObject(c candidate) protection {
	if t.basis() != fromRecord && c.fresh && (t.created || t.isCreator(c.Manager)) {
		return protectedBy(byCreation)
	}
	return protection{}
}

// leftByRelease protects an edit that a later release has left in place, and so may have asked for.
// Had a server-side apply asked for an added field, it would own that field too.
func (t *transition) leftByRelease(c candidate) protection {
	if t.basis() == fromRecord || c.fresh || !t.trace.Deployer {
		return protection{}
	}
	isUpdater := func(m object.Manager) bool { return !m.IsApply() }
	if c.Change == compare.Added && !slices.ContainsFunc(t.deployers, isUpdater) {
		return protection{}
	}
	return protectedBy(byLaterRelease)
}

// timeResolution is that of managedFields. An applier's second write within it may leave no trace.
const timeResolution = time.Second

// removedWithoutTrace protects a lone removal or reordering if the field's
// former owner could have made it without leaving a trace.
func (t *transition) removedWithoutTrace(c candidate) protection {
	isSeen := c.fresh && c.author != attribution.Unseen
	if t.basis() == fromRecord || !isSeen || c.Change != compare.Removed && !c.Reordered || t.hasPersonsTrace() {
		return protection{}
	}
	for _, m := range t.formerOwners.Owners(c.Path) {
		class := t.class(m)
		if class != compare.Deployer && class != compare.Unlisted || keepsLastApplied(t.formerOwners, m) {
			continue
		}
		if !m.IsApply() {
			return protection{byDoubt,
				"a release by " + m.Name + " that only removes a field or reorders a list looks just like this"}
		}
		if t.now.Sub(t.before.releasedAt) < timeResolution {
			return protection{byDoubt,
				"it came within a second of a release by " + m.Name + ", whose next would leave no trace"}
		}
	}
	return protection{}
}

func (t *transition) hasNoOwner(c candidate) protection {
	if c.author != attribution.Unseen || c.Class != compare.Nobody || t.isBegun(c.Finding) {
		return protection{}
	}
	if t.basis() == fromRecord && leavesNoOwner(c.Finding) {
		return protection{}
	}
	return protection{byDoubt, "it has no owner and driftd did not see it arrive, so it may be part of a release"}
}

// mayBeOnUnseenRelease protects an edit that was there at the start, or came in a gap
// of the watch, unless something shows that it replaced the manifest's value.
func (t *transition) mayBeOnUnseenRelease(c candidate) protection {
	const reason = "driftd did not see it arrive, and it may be on top of a release"
	if t.basis() == fromRecord || !c.fresh || c.author != attribution.Unseen || t.isBegun(c.Finding) {
		return protection{}
	}
	if t.changed && t.trace.Deployer {
		return protection{byDoubt, reason + " that came in the same gap of the watch"}
	}
	if t.changed {
		return protection{}
	}
	if t.basis() == fromCheckout {
		return protection{byDoubt, notDeployed}
	}
	if name := differingDeployer(t.Result.Findings); name != "" {
		return protection{byDoubt, reason + ": what " + name + " deployed differs from the manifest"}
	}
	for _, m := range t.deployers {
		// The server stamps a creation after its managed fields.
		isUpdate := m.Time().After(t.createdAt())
		// Had a later server-side apply asked for an added field, it would own that field too.
		isOnlyEdit := m.IsApply() && c.Change == compare.Added && c.Time.Before(m.Time())
		if isUpdate && !isOnlyEdit {
			return protection{byDoubt, reason + " by " + m.Name + " that the manifest lacks"}
		}
	}
	return protection{}
}

// unseenRelease says why the differences that driftd did not see arrive may be a release that is ahead of the
// manifest, or returns "". In managedFields, such a release looks like one that the manifest has since left behind,
// so only their times tell them apart. Over another tool's values, the time must be of this object's manifest
// alone, and not even that is enough to replace a Secret's value, of which there may be no other copy.
func (t *transition) unseenRelease() string {
	for _, f := range t.Result.Findings {
		if t.LastChange == nil || f.Class != compare.Deployer || f.Manager == knowntools.RepairManager {
			continue
		}
		timeTells := f.Manager == knowntools.ApplyManager || !t.SharesFiles && !t.is("Secret")
		if !timeTells || t.LastChange().Before(f.Time.Add(timeResolution)) {
			return "what " + f.Manager + " deployed differs from the manifest, and nothing shows that the manifest " +
				"is newer; if it is, deploy it with `driftd apply`"
		}
	}
	return ""
}

const notDeployed = "nothing shows that the checkout is at the revision that was deployed, " +
	"and driftd never saw its value live"

// differingDeployer names a deployer that has deployed something other than the manifest, or returns "".
func differingDeployer(findings []compare.Finding) string {
	for _, f := range findings {
		if f.Class == compare.Deployer && !attribution.IsBeingRemoved(f) {
			return f.Manager
		}
	}
	return ""
}

// leavesNoOwner reports whether a finding is of a sort for which the server records no writer:
// a removal, a reordering or a scaling.
func leavesNoOwner(f compare.Finding) bool {
	return f.Change == compare.Removed || f.Reordered || f.Path.Equals(ReplicasPath)
}
