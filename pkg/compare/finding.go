// Package compare judges a live object against its manifest. It uses no client,
// clock or I/O, and no credential leaves it in a finding or an error.
package compare

import (
	"encoding/json"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/secret"
)

// Change is the way in which a field differs.
type Change string

// The ways in which a field can differ.
const (
	Modified Change = "modified"
	Added    Change = "added"
	Removed  Change = "removed"
)

// Class is the sort of writer behind a field manager's name.
type Class string

// The classes of manager.
const (
	Nobody     Class = "" // the server has no record of an owner
	Person     Class = "person"
	Deployer   Class = "deployer"
	Controller Class = "controller"
	Unlisted   Class = "unlisted"
)

// Finding is one field in which a live object departs from its manifest.
type Finding struct {
	Path   fieldpath.Path
	Change Change
	// Desired and Live are nil on the side that lacks the field. Credentials are masked.
	Desired, Live json.RawMessage
	// Masked is set if the path or either value is hidden in any part, as a credential.
	Masked bool
	// DesiredSum and LiveSum tell whether a value, masked or not, has changed
	// between two findings. They mean nothing outside this process.
	DesiredSum, LiveSum uint64
	// Manager is the field's latest owner, and Time that owner's last change.
	Manager string
	Class   Class
	Time    time.Time
	Hint    string
	// Steps leads to the field as it is written, or to its nearest declared parent, as in Problem.
	Steps []string
	// Opaque is set if driftd cannot know the declared value, and so cannot write it.
	Opaque bool
	// Reordered is set for the order of a keyed list's items, which like a removal has no owner of its own.
	Reordered bool
	// Tracking is set for one of Input.Tracking, which the manifest does not have.
	Tracking bool

	// hidden has the digests of the two values if they are masked.
	hidden *[2]secret.Digest
}

// Digests identify the two values as they really are, masked or not.
func (f Finding) Digests() (desired, live secret.Digest) {
	if f.hidden != nil {
		return f.hidden[0], f.hidden[1]
	}
	return secret.DigestOf(f.Desired), secret.DigestOf(f.Live)
}

// Tolerated is a difference that is not drift. Defaults and bookkeeping are not listed.
type Tolerated struct {
	// Path is empty if the whole object is meant.
	Path    fieldpath.Path
	Change  Change
	Manager string
	Reason  string
	// Rule says where the ignore rule stands, if one was the reason.
	Rule string
	// Accepted is set, with Acceptance, by a caller that tolerates a finding for its baseline's sake.
	Accepted   bool
	Acceptance *Acceptance
	// Unlisted is set for an addition that passes only because its manager is in no class.
	Unlisted bool
	// HandedOver is set if the live value is rightly another writer's, so that an apply must keep it.
	HandedOver bool
}

// Acceptance says who accepted a finding, when, why and until when. Any of those may be zero.
type Acceptance struct {
	By, Why   string
	At, Until time.Time
	// Finding is nil if it is the object's absence that is accepted.
	Finding *Finding
}

// Problem is a fault in a manifest that shows only beside its schema.
type Problem struct {
	// Reason is one of a fixed set of words, fit for a metric label.
	Reason  string
	Message string
	// Steps leads to the field as it is written: keys, and list indexes in decimal.
	Steps []string
}

// Result is the verdict on one object. It is in sync unless it is Missing,
// Undecided or has Findings.
type Result struct {
	// Missing is set if the object is absent or being deleted, and should not be.
	Missing bool
	// Findings and Tolerated are sorted by path.
	Findings  []Finding
	Tolerated []Tolerated
	// Problems do not stop the rest of the object from being judged.
	Problems []Problem
	// Undecided is set if the replica count differs, and only the autoscalers,
	// which could not be read, can tell whether that is drift.
	Undecided bool
	// Confirmable is set if a dry-run apply might explain one of the findings.
	Confirmable bool
	// UnusedRules names the rules in the manifest's own annotations that matched nothing.
	UnusedRules []string
	// NoWrite, if it is not empty, says why the object must not be created, applied or repaired.
	NoWrite string
	// NoApply, if it is not empty, says why the manifest must not be deployed. Unless NoWrite is
	// set too, its findings may be repaired.
	NoApply string
	// Partial is set if the manifest is a patch on an object that something else deploys.
	Partial bool
}

// IsEmpty reports whether the object is in sync, with nothing tolerated and nothing else to report.
func (r Result) IsEmpty() bool {
	return !r.Missing && !r.Undecided && len(r.Findings)+len(r.Tolerated)+len(r.Problems)+len(r.UnusedRules) == 0
}

// Trace is who left a mark in the step from one version of an object to the next.
type Trace struct {
	Deployer, Controller bool
}
