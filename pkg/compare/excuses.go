package compare

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/schema"
)

// The reasons for which a difference is let pass.
const (
	byController    = "a controller owns it"
	byUnlisted      = "added by a manager that is not a known person or deployer"
	byNobody        = "added with no owner, as a mutating webhook does"
	stamped         = "the deployer sets this key itself"
	notStored       = "written, but not stored: a feature gate is off, or admission removed it"
	gated           = "this version of Kubernetes drops it unless a feature gate is on"
	unlistedDefault = "may be a default that driftd does not know"
	roundTrip       = "an empty value, which a program that rewrote the object may add or drop"
	finished        = "deleted once finished, by ttlSecondsAfterFinished"
)

// excuse returns why a difference is not drift, or "".
func (j *judge) excuse(r ruling) string {
	switch {
	case r.owner.class == Controller:
		return byController
	case r.change == Removed:
		return j.excuseRemoval(r.difference)
	case r.change == Added:
		return j.excuseAddition(r)
	case r.owner.class == Deployer && isStamp(r):
		return stamped
	case r.owner.class != Person && r.owner.class != Deployer && r.desired == "" && !r.field.keepsZero:
		// Charts leave "" in fields that are for something else to fill.
		return j.excuseAddition(r)
	}
	return ""
}

// isStamp reports whether a deployer wrote its own tracking value over a declared one.
func isStamp(r ruling) bool {
	return r.key == trackingKey || r.key == sharedKey && (r.live == "Helm" || r.live == "pulumi" || glob("argocd-*", r.owner.Name))
}

func (j *judge) excuseAddition(r ruling) string {
	switch class := r.owner.class; {
	case class == Person:
		return ""
	case class == Nobody && j.judgedByValue(r.difference):
		return ""
	case !isApply(r.owner.Manager) && j.mayBeDefault(r.difference):
		return unlistedDefault
	case class == Deployer || j.strict:
		return ""
	case class == Unlisted:
		return byUnlisted
	}
	return byNobody
}

// judgedByValue reports whether an addition is drift although nobody owns it,
// because the server is known to lose track of such fields.
func (j *judge) judgedByValue(d difference) bool {
	if isSecret(j.ID) && under(d.path, "data") && len(d.path) == 2 {
		// Whoever applies stringData owns the key there, and nobody here.
		writer := j.owners.of(sameKeyIn("stringData", d.path)).latest()
		return writer.class != Controller && writer.class != Unlisted
	}
	if len(j.Live.Managers) == 0 && (under(d.path, "data") || under(d.path, "binaryData") ||
		under(d.path, "metadata", "labels") || under(d.path, "metadata", "annotations")) {
		return true
	}
	return d.field.quirk == byValue
}

// mayBeDefault reports whether an undeclared field could be a default that the
// tables have no way to know: an aggregated API's, or a later Kubernetes'.
func (j *judge) mayBeDefault(d difference) bool {
	f := d.field
	if d.path[len(d.path)-1].FieldName == nil || f.preset != nil || f.fill != nil || f.quirk != 0 {
		return false
	}
	switch f.origin {
	case opaque:
		return !f.member
	case builtin:
		return j.ServerMinor > tableMinor && !f.member && f.items == nil && !f.isMap()
	}
	return false
}

func (j *judge) excuseRemoval(d difference) string {
	if _, isNull := Lookup(j.live, d.path); isNull {
		return ""
	}
	// The server records what a writer sent before it drops any of it, whereas
	// a field that someone removes leaves every entry.
	if slices.ContainsFunc(j.owners, func(o owner) bool { return o.fields.Has(d.path) && !j.mayHaveSentZero(o, d) }) {
		return notStored
	}
	rewriter := func(o owner) bool { return o.class == Unlisted && !isApply(o.Manager) && o.Subresource == "" }
	if d.field.origin == custom && isZero(d.desired) && slices.ContainsFunc(j.owners, rewriter) {
		return roundTrip
	}
	return ""
}

// mayHaveSentZero reports whether an entry could list an absent field because it
// was sent as `paused: false` or `args: []`, by an earlier manifest for example.
func (j *judge) mayHaveSentZero(o owner, d difference) bool {
	f := d.field
	switch {
	case !isApply(o.Manager):
		return false // An Update lists what is left once zeros are dropped.
	case o.class == Person:
		return true
	case d.path[len(d.path)-1].FieldName == nil, d.enclosed, j.isGated(f):
		return false
	}
	return !f.keepsZero || asList(d.desired) != nil || f.mapping == schema.Atomic
}

func (j *judge) isGated(f *field) bool { return j.ServerMinor < f.gatedUntil }

// excusePart returns why a difference inside an atomic value is not drift, or "".
// Ownership stops at the whole value, so there is little else to go by.
func (j *judge) excusePart(r ruling) string {
	switch {
	case r.owner.class == Person:
		return ""
	case r.change == Removed && j.isGated(r.field):
		return gated
	case r.change == Added && j.mayBeDefault(r.difference):
		return unlistedDefault
	case r.field.origin == custom && r.owner.class == Unlisted && r.change != Modified && !r.field.member &&
		isHollow(r.desired) && isHollow(r.live):
		return roundTrip
	}
	return ""
}

// isHollow reports whether v is a zero, or a struct of nothing else.
func isHollow(v any) bool {
	for _, child := range asMap(v) {
		if !isHollow(child) {
			return false
		}
	}
	return asMap(v) != nil || isZero(v)
}
