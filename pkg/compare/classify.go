package compare

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// decision is the verdict on one difference. With no reason to tolerate it, it is drift.
type decision struct {
	difference
	owner  owner
	reason string
	// rule is where the ignore rule stands, if one is the reason.
	rule string
	// handedOver is set if the live value is rightly another writer's.
	handedOver bool
	// undecided is set if only the autoscalers, which cannot be read, could tell.
	undecided bool
}

func (dec decision) isDrift() bool { return dec.reason == "" }

// classifier decides which of one object's differences are drift.
type classifier struct {
	Input
	*comparison
	tools    *knowntools.Table
	settings *settings
	rules    ruleIndex
	owners   owners

	// metadata is the manifest's. createOnly is its mark of that sort, and
	// patchTool the tool whose mark makes it a patch, if it has them.
	metadata              knowntools.Metadata
	createOnly, patchTool string
	// expected returns the changes that tools may make to this object.
	expected func() []expectation
	// elsewhere remembers the answers of ownsElsewhere.
	elsewhere map[*fieldpath.Set]bool
}

func (cl *classifier) decideAbsence() decision {
	dec := decision{difference: difference{change: Removed}}
	if cl.ignore(&dec) {
		return dec
	}
	if path, ok := selfDeleting[cl.ID.GroupKind()]; ok && fields.Nested(cl.declared.content, path...) != nil {
		dec.reason = finished
	}
	return dec
}

// decide appends the verdict on a difference to decisions. A default or bookkeeping gets none, and
// a value of which only some parts are tolerated gets one for each of those too.
func (cl *classifier) decide(decisions []decision, d difference) []decision {
	if len(d.parts) > 0 && !d.atomic {
		return append(decisions, cl.decideParts(d)...)
	}
	owners := cl.ownersOf(d)
	dec := decision{difference: d, owner: cl.author(d, owners)}
	if d.opaque {
		editor, edited := cl.editor(d.path)
		if !edited {
			dec.reason, dec.handedOver = notKnown, true
			return append(decisions, dec)
		}
		dec.owner = editor
	}
	if d.maybeDefaulted && !cl.setExplicitly(dec) || cl.isOwnersBookkeeping(dec) {
		return decisions
	}
	if cl.ignore(&dec) || cl.tolerateExpected(&dec, owners) {
		return append(decisions, dec)
	}
	if cl.createOnly != "" {
		dec.reason, dec.handedOver = "the manifest is only for creating the object: "+cl.createOnly, true
		return append(decisions, dec)
	}
	tolerated := cl.toleratedParts(dec, owners)
	decisions = append(decisions, tolerated...)
	if len(tolerated) > 0 && len(tolerated) == len(d.parts) {
		return decisions
	}
	if isReplicaCount(d, owners) {
		cl.decideReplicas(&dec, owners)
	} else {
		dec.reason = cl.toleration(dec)
	}
	dec.handedOver = dec.reason == unknownHash
	return append(decisions, dec)
}

// decideParts handles a struct that only one side has. It is one finding, unless
// that would sweep in, and a repair then delete, something that is tolerated.
func (cl *classifier) decideParts(d difference) []decision {
	var decisions []decision
	var authors owners
	for _, part := range d.parts {
		decisions = cl.decide(decisions, part)
	}
	for _, dec := range decisions {
		if dec.isDrift() {
			authors = append(authors, dec.owner)
		}
	}
	if len(decisions) > 1 && len(authors) == 0 && allAlike(decisions) {
		whole := decisions[0]
		whole.difference = d
		return []decision{whole}
	}
	if len(authors) == 0 || len(authors) < len(decisions) && d.change == Added {
		return decisions
	}
	return []decision{{difference: d, owner: authors.latest()}}
}

// allAlike reports whether decisions can be listed as one. A rule's are listed one by one, as it names them.
func allAlike(decisions []decision) bool {
	return !slices.ContainsFunc(decisions, func(dec decision) bool {
		return dec.rule != "" || dec.undecided ||
			dec.reason != decisions[0].reason || dec.owner.Name != decisions[0].owner.Name
	})
}

func (cl *classifier) ownersOf(d difference) owners {
	if d.change == Removed {
		return nil
	}
	owners := cl.owners.of(d.path)
	if len(owners) > 0 || d.maybeDefaulted {
		return owners
	}
	// Versions of an API may name one field differently. A plain addition is
	// blamed on such evidence only on a person, for a webhook's has no owner either.
	replaced := d.change == Modified || d.field.staticDefault != nil || isConvertedField(d.path)
	return cl.owners.where(func(o owner) bool {
		return (o.class == Person || o.class != Controller && replaced) && cl.ownsElsewhere(o)
	})
}

// author picks, among a field's owners, the one by whose class the difference is judged.
func (cl *classifier) author(d difference, owners owners) owner {
	if len(owners) > 1 && d.change == Added {
		// Whoever applies an export comes to co-own what others added.
		if others := owners.where(func(o owner) bool { return !cl.appliedExport(o) }); len(others) > 0 {
			owners = others
		}
	}
	switch {
	case d.reordered:
		return cl.reorderer(owners)
	case (d.change == Added || owners.include(Controller)) && (owners.include(Person) || owners.include(Deployer)):
		return owners.latest(Person, Deployer)
	}
	return owners.latest()
}

// reorderer picks who may have put a list's items in their order, for which the server records no owner.
// That a deployer wrote the items shows nothing: it is only named, and not even that if its record has another order.
func (cl *classifier) reorderer(owners owners) owner {
	switch last := owners.latest(Person, Deployer, Unlisted); {
	case last.reportedClass() != Deployer:
		return last
	case cl.Deployed:
		return owner{}
	default:
		return owner{Manager: object.Manager{Name: last.Name}}
	}
}

// appliedExport reports whether an owner applied what `kubectl get` printed: it
// then owns undeclared fields that only the server sets.
func (cl *classifier) appliedExport(o owner) bool {
	for _, path := range serverSetFields {
		if o.IsApply() && o.fields.Has(path) && !cl.declared.has(path) {
			return true
		}
	}
	return false
}

// setExplicitly reports whether someone wrote a value that the server might have
// filled in. An Apply owns only what it sent. An Update also owns the defaults of
// whatever it created, so only a later one, by a person, is sure to be a choice.
func (cl *classifier) setExplicitly(dec decision) bool {
	o, parent := dec.owner, dec.path[:len(dec.path)-1]
	if o.IsApply() {
		return !cl.appliedExport(o) && (o.class == Person || o.class == Deployer && !dec.mentioned)
	}
	if source, ok := defaultedFrom[fields.LastName(dec.path)]; ok && o.Name == "kubectl-replace" {
		// A replace gets fresh defaults, which outlive the value that they came from.
		if cl.owners.of(fields.Child(parent, source)).latest().Unix > o.Unix {
			return false
		}
	}
	return o.class == Person && o.Name != "kubectl-create" && !o.fields.Has(parent)
}

// toleratedParts returns what can pass of all that differs inside an atomic value.
// It is reported even if the rest cannot, so that a repair leaves it alone.
func (cl *classifier) toleratedParts(whole decision, owners owners) []decision {
	var tolerated, rest []decision
	for _, part := range whole.parts {
		dec := decision{difference: part, owner: whole.owner}
		if !cl.ignore(&dec) && !cl.tolerateExpected(&dec, owners) && whole.change == Modified {
			dec.reason = cl.partToleration(dec)
			dec.handedOver = dec.reason == unknownHash || dec.reason == notKnown
		}
		if dec.isDrift() {
			rest = append(rest, dec)
		} else {
			tolerated = append(tolerated, dec)
		}
	}
	// If all that is declared survives, the rest is an addition like any other.
	if whole.change != Modified || whole.owner.class != Unlisted ||
		cl.settings.Strict || slices.ContainsFunc(rest, cl.isMoreThanExtra) {
		return tolerated
	}
	for _, dec := range rest {
		dec.reason = byUnlisted
		tolerated = append(tolerated, dec)
	}
	return tolerated
}

func (cl *classifier) isMoreThanExtra(part decision) bool {
	return part.change != Added || cl.changesMeaning(part.difference) || cl.widensPrivilege(part.difference)
}

// isReplicaCount reports whether a difference is in spec.replicas, or in the field that a custom kind scales instead.
func isReplicaCount(d difference, owners owners) bool {
	isSpecReplicas := d.change != Removed && len(d.path) == 2 && under(d.path, "spec", "replicas")
	wasScaled := slices.ContainsFunc(owners, func(o owner) bool { return o.Subresource == "scale" })
	return isSpecReplicas || wasScaled
}

// decideReplicas goes by value, for scaling often records no owner. A count that
// a controller set passes only while an autoscaler targets the object.
func (cl *classifier) decideReplicas(dec *decision, owners owners) {
	count, _ := dec.live.(int64)
	byController := owners.include(Controller)
	for _, a := range cl.Autoscalers {
		if a.Min <= count && count <= a.Max || byController {
			dec.reason = "scaled by " + a.Kind + " " + a.Name
			return
		}
	}
	switch {
	case dec.change == Added && cl.isPatch():
		dec.reason = cl.toleration(*dec)
	case byController:
	case isKeptCount(*dec, count, owners):
		dec.reason = keptByApply
	case dec.change == Modified || len(owners) > 0 || count == 1:
		// An undeclared count with no owner comes from a scaling, and stays drift. Only
		// 1 does not, as a custom kind's webhook may default to it. The rest go by their owner.
		dec.reason = cl.toleration(*dec)
	}
	if dec.isDrift() && cl.AutoscalersUnreadable && !owners.include(Person) {
		dec.reason, dec.undecided = "the autoscalers cannot be read", true
	}
}
