package compare

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/knowntools"
)

// decision is what a difference comes to. With no reason to tolerate it, it is drift.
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

func (r decision) isDrift() bool { return r.reason == "" }

// classifier decides which of one object's differences are drift.
type classifier struct {
	Input
	*comparison
	tools  *knowntools.Table
	strict bool
	rules  ruleIndex
	owners owners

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
	r := decision{difference: difference{change: Removed}}
	if path, ok := selfDeleting[cl.ID.GroupKind()]; !cl.ignore(&r) && ok && dig(cl.declared.content, path...) != nil {
		r.reason = finished
	}
	return r
}

// decide appends nothing to decisions for a difference that is not worth a mention, and
// several decisions for one whose parts fare differently.
func (cl *classifier) decide(decisions []decision, d difference) []decision {
	if len(d.parts) > 0 && !d.atomic {
		return append(decisions, cl.decideParts(d)...)
	}
	owners := cl.ownersOf(d)
	r := decision{difference: d, owner: cl.author(d, owners)}
	if d.opaque {
		editor, edited := cl.editor(d.path)
		if !edited {
			r.reason, r.handedOver = notKnown, true
			return append(decisions, r)
		}
		r.owner = editor
	}
	if d.maybeDefaulted && !cl.setExplicitly(r) || cl.isOwnersBookkeeping(r) {
		return decisions
	}
	if cl.ignore(&r) || cl.tolerateExpected(&r, owners) {
		return append(decisions, r)
	}
	if cl.createOnly != "" {
		r.reason, r.handedOver = "the manifest is only for creating the object: "+cl.createOnly, true
		return append(decisions, r)
	}
	tolerated := cl.toleratedParts(r, owners)
	if decisions = append(decisions, tolerated...); len(tolerated) > 0 && len(tolerated) == len(d.parts) {
		return decisions
	}
	if isReplicaCount(d, owners) {
		cl.decideReplicas(&r, owners)
	} else {
		r.reason = cl.toleration(r)
	}
	r.handedOver = r.reason == unknownHash
	return append(decisions, r)
}

// decideParts handles a struct that only one side has. It is one finding, unless
// that would sweep in, and a repair then delete, something that is tolerated.
func (cl *classifier) decideParts(d difference) []decision {
	var decisions []decision
	var authors owners
	for _, part := range d.parts {
		decisions = cl.decide(decisions, part)
	}
	for _, r := range decisions {
		if r.isDrift() {
			authors = append(authors, r.owner)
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
	return !slices.ContainsFunc(decisions, func(r decision) bool {
		return r.rule != "" || r.undecided || r.reason != decisions[0].reason || r.owner.Name != decisions[0].owner.Name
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

// author picks, among a field's owners, the one that decides what it comes to.
func (cl *classifier) author(d difference, owners owners) owner {
	if len(owners) > 1 && d.change == Added {
		// Whoever applies an export comes to co-own what others added.
		if others := owners.where(func(o owner) bool { return !cl.appliedExport(o) }); len(others) > 0 {
			owners = others
		}
	}
	switch {
	case d.reordered:
		return owners.latest(Person, Deployer, Unlisted)
	case (d.change == Added || owners.include(Controller)) && (owners.include(Person) || owners.include(Deployer)):
		return owners.latest(Person, Deployer)
	}
	return owners.latest()
}

// appliedExport reports whether an owner applied what `kubectl get` printed: it
// then owns undeclared fields that only the server sets.
func (cl *classifier) appliedExport(o owner) bool {
	for _, path := range serverSetFields {
		if isApply(o.Manager) && o.fields.Has(path) && !cl.declared.has(path) {
			return true
		}
	}
	return false
}

// setExplicitly reports whether someone wrote a value that the server might have
// filled in. An Apply owns only what it sent. An Update also owns the defaults of
// whatever it created, so only a later one, by a person, is sure to be a choice.
func (cl *classifier) setExplicitly(r decision) bool {
	o, parent := r.owner, r.path[:len(r.path)-1]
	if isApply(o.Manager) {
		return !cl.appliedExport(o) && (o.class == Person || o.class == Deployer && !r.mentioned)
	}
	if source, ok := defaultedFrom[nameAt(r.path, 0)]; ok && o.Name == "kubectl-replace" {
		// A replace gets fresh defaults, which outlive the value that they came from.
		if cl.owners.of(withName(parent, source)).latest().Unix > o.Unix {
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
		r := decision{difference: part, owner: whole.owner}
		if !cl.ignore(&r) && !cl.tolerateExpected(&r, owners) && whole.change == Modified {
			r.reason = cl.partToleration(r)
			r.handedOver = r.reason == unknownHash || r.reason == notKnown
		}
		if r.isDrift() {
			rest = append(rest, r)
		} else {
			tolerated = append(tolerated, r)
		}
	}
	// If all that is declared survives, the rest is an addition like any other.
	if whole.change != Modified || whole.owner.class != Unlisted || cl.strict || slices.ContainsFunc(rest, cl.isMoreThanExtra) {
		return tolerated
	}
	for _, r := range rest {
		r.reason = byUnlisted
		tolerated = append(tolerated, r)
	}
	return tolerated
}

func (cl *classifier) isMoreThanExtra(part decision) bool {
	return part.change != Added || cl.changesMeaning(part.difference) || cl.widensPrivilege(part.difference)
}

// isReplicaCount also finds a count that a custom kind keeps under another name.
func isReplicaCount(d difference, owners owners) bool {
	return d.change != Removed && len(d.path) == 2 && under(d.path, "spec", "replicas") ||
		slices.ContainsFunc(owners, func(o owner) bool { return o.Subresource == "scale" })
}

// decideReplicas goes by value, for scaling often records no owner. A count that
// a controller set passes only while an autoscaler targets the object.
func (cl *classifier) decideReplicas(r *decision, owners owners) {
	count, _ := r.live.(int64)
	byController := owners.include(Controller)
	for _, a := range cl.Autoscalers {
		if a.AnyCount || a.Min <= count && count <= a.Max || byController {
			r.reason = "scaled by " + a.Kind + " " + a.Name
			return
		}
	}
	switch {
	case r.change == Added && cl.isPatch():
		r.reason = cl.toleration(*r)
	case byController:
	case isKeptCount(*r, count, owners):
		r.reason = keptByApply
	case r.change == Modified || len(owners) > 0 || count == 1:
		// A lone replica with no owner is what a custom kind's webhook defaults to.
		r.reason = cl.toleration(*r)
	}
	if r.isDrift() && cl.AutoscalersUnreadable && !owners.include(Person) {
		r.reason, r.undecided = "the autoscalers cannot be read", true
	}
}
