package compare

import (
	"cmp"
	"slices"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/wildcard"
)

// The reasons for which a difference is tolerated.
const (
	byController    = "a controller owns it"
	byUnlisted      = "added by a manager that is not a known person or deployer"
	byNobody        = "added with no owner, as a mutating webhook does"
	stamped         = "the deployer sets this key itself"
	notStored       = "written, but not stored: a feature gate is off, or admission removed it"
	gated           = "this version of Kubernetes drops it unless a feature gate is on"
	unlistedDefault = "may be a default that driftd does not know"
	roundTrip       = "an empty value, which a program that rewrote the object may add or drop"
	byAdmission     = "admission does the same to a dry run of the manifest"
	byBase          = "the manifest is a patch, and this is part of the object that it patches"
	unknownHash     = "the hash in this name is that of a file which driftd cannot decrypt"
	notKnown        = "driftd cannot know the declared value, and no person owns the live one"
	terminating     = "it is being deleted, and is still there"
	finished        = "deleted once finished, by ttlSecondsAfterFinished"
)

// toleration returns why a difference is not drift, or "".
func (cl *classifier) toleration(dec decision) string {
	switch {
	case cl.isEncryptedSecretHash(dec.difference):
		return unknownHash
	case dec.change == Removed:
		return cl.removalToleration(dec.difference)
	case dec.change == Added:
		return cmp.Or(cl.settings.suspensionReason(cl.ID, dec.path), cl.additionToleration(dec))
	case dec.owner.class == Deployer && cl.isStamp(dec):
		return stamped
	case dec.owner.class != Person && dec.owner.class != Deployer && dec.desired == "" && !dec.field.keepsZero:
		// Charts leave "" in fields that are for something else to fill.
		return cl.additionToleration(dec)
	}
	return ""
}

func (cl *classifier) additionToleration(dec decision) string {
	switch class := dec.owner.class; {
	case cl.isPatch() && cl.deploysBase(dec.owner):
		return byBase
	case class == Person, class == Unlisted && isScriptedCode(dec):
		return ""
	case class == Controller && addedByController(dec):
		return byController
	case class == Controller, class == Unlisted && cl.widensPrivilege(dec.difference):
		return ""
	case class == Nobody && cl.judgedByValue(dec.difference):
		return ""
	case !dec.owner.IsApply() && cl.mayBeDefault(dec.difference):
		return unlistedDefault
	case class == Deployer || cl.settings.Strict:
		return ""
	case class == Unlisted:
		return byUnlisted
	}
	return byNobody
}

// addedByController reports whether a controller must itself have added a field that it owns.
// One that writes back an atomic value, or applies a whole object, also owns what others put there.
func addedByController(dec decision) bool {
	appliedWhole := dec.owner.IsApply() && dec.owner.most && dec.owner.held-dec.owner.changed > 1
	return under(dec.path, "metadata") || fields.IsAllZero(dec.live) || !dec.atomic && !appliedWhole
}

// judgedByValue reports whether an addition is drift although nobody owns it,
// because the server is known to lose track of such fields.
func (cl *classifier) judgedByValue(d difference) bool {
	if secret.Is(cl.ID) && under(d.path, "data") && len(d.path) == 2 {
		// Whoever applies stringData owns the key there, and nobody here.
		writer := cl.owners.of(sameKeyIn("stringData", d.path)).latest()
		return writer.class != Controller && writer.class != Unlisted
	}
	if len(cl.Live.Managers) == 0 && (under(d.path, "data") || under(d.path, "binaryData") ||
		under(d.path, "metadata", "labels") || under(d.path, "metadata", "annotations")) {
		return true
	}
	return d.field.override == byValue || isConvertedField(d.path)
}

// mayBeDefault reports whether an undeclared field could be a default that the
// tables have no way to know: an aggregated API's, or that of a field which is newer than they are.
func (cl *classifier) mayBeDefault(d difference) bool {
	f := d.field
	if d.path[len(d.path)-1].FieldName == nil || f.staticDefault != nil || f.computedDefault != nil || f.override != 0 {
		return false
	}
	switch f.schemaSource {
	case opaque:
		return !f.member
	case builtin:
		return f.newer && cl.ServerMinor > tableMinor && !f.member && f.items == nil && !f.isMap()
	}
	return false
}

func (cl *classifier) removalToleration(d difference) string {
	if _, isNull := cl.liveFinder.Lookup(d.path); isNull {
		return ""
	}
	if slices.ContainsFunc(cl.owners, func(o owner) bool { return cl.droppedByServer(o, d) }) {
		return notStored
	}
	if d.field.schemaSource == custom && fields.IsZero(d.desired) && slices.ContainsFunc(cl.owners, cl.isOperator) {
		return roundTrip
	}
	return ""
}

// droppedByServer reports whether an owner sent a value for the absent field. The
// server records what was sent before it drops any of it, whereas a field that
// someone removes leaves every entry.
func (cl *classifier) droppedByServer(o owner, d difference) bool {
	f := d.field
	switch {
	case !o.fields.Has(d.path), o.IsApply() && o.class == Person:
		return false
	case f.gatedUntil > 0:
		return true
	case f.schemaSource == builtin && (f.staticDefault != nil || f.computedDefault != nil) && !d.enclosed && !f.member:
		return false // Cleared by a later edit, as a node port is when the type changes.
	case !o.IsApply():
		return true
	}
	// An Apply also lists what it sent as null, `paused: false` or `args: []`,
	// and that may have been an earlier manifest.
	return d.enclosed || d.path[len(d.path)-1].FieldName == nil ||
		f.schemaSource == custom && fields.IsZero(d.desired) ||
		f.schemaSource == builtin && f.keepsZero && f.newer
}

// isOperator reports whether an owner may have read the object into Go types and
// written it back. Argo CD and Flux deploy other kinds, but operate their own.
func (cl *classifier) isOperator(o owner) bool {
	if o.IsApply() || o.Subresource != "" {
		return false
	}
	if o.class == Unlisted || o.class == Controller {
		return true
	}
	return o.tool != nil && wildcard.MatchAny(o.tool.Operators, o.Name) &&
		(o.class != Person || o.tool.OwnGroup == cl.ID.Group)
}

func (cl *classifier) isGated(f *field) bool { return cl.ServerMinor < f.gatedUntil }

// partToleration returns why a difference inside an atomic value is not drift, or "".
// Ownership stops at the whole value, so there is little else to go by.
func (cl *classifier) partToleration(dec decision) string {
	switch {
	case cl.isEncryptedSecretHash(dec.difference):
		return unknownHash
	case dec.opaque && dec.owner.reportedClass() != Person:
		return notKnown
	case dec.field.schemaSource == custom && cl.isOperator(dec.owner) && dec.change != Modified && !dec.field.member &&
		fields.IsAllZero(dec.desired) && fields.IsAllZero(dec.live):
		return roundTrip
	case dec.owner.class == Person:
		return ""
	case dec.change == Removed && cl.isGated(dec.field):
		return gated
	case dec.change == Added && cl.mayBeDefault(dec.difference):
		return unlistedDefault
	}
	return ""
}
