package rules

import (
	"encoding/json"
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// ByHand selects what `driftd undo` takes back. Since a person asks for it, a doubt that would
// stop the daemon does not count. Named, if it is not nil, narrows it to the fields that it accepts.
func (e *Edits) ByHand(named func(fieldpath.Path) bool) Selection {
	s := e.newSelection(true)
	s.notByHand = make([]bool, len(e.edits))
	deployer := differingDeployer(e.result.Findings)
	// Once the files are known to differ from the release, none of their values is known to have been deployed.
	filesDiffer := e.basis == fromFiles && named == nil && deployer != ""
	mayBeUndeployed := func(f compare.Finding) bool { return filesDiffer && f.Change == compare.Removed }
	undeployed := "the manifest differs from what " + deployer + " deployed, so it may never have been deployed; " +
		"if it was, name it with --field"

	for i, f := range e.result.Findings {
		switch {
		case named != nil && !named(f.Path):
			s.reasons[i] = "--field does not name it"
		case !e.mayBeByHand(i):
			s.reasons[i] = e.edits[i].protection.reason
		case mayBeUndeployed(f) && !e.wasReplaced(f):
			s.reasons[i] = undeployed
		}
		s.notByHand[i] = s.reasons[i] != ""
	}
	return s.leave(func(i int) string {
		f, p := e.result.Findings[i], e.edits[i].protection
		isWaived := p.kind == byDoubt && e.stored != nil || p.kind == byRollback || f.Class == compare.Unlisted
		if f.Reordered && f.Class == compare.Nobody {
			return e.reasonNotToReorder(f, named != nil)
		}
		switch {
		case f.Class == compare.Nobody && !leavesNoOwner(f):
			return "it has no owner, so nothing shows whether a person wrote it"
		case p.kind != "" && !isWaived:
			return p.reason
		case e.basis == fromCheckout:
			return notDeployed
		case filesDiffer && f.Change != compare.Added:
			return undeployed
		}
		return ""
	})
}

// mayBeByHand is false for what a deployer or a controller is known to have written, and for what came with the object.
func (e *Edits) mayBeByHand(i int) bool {
	switch f := e.result.Findings[i]; f.Class {
	case compare.Deployer:
		return attribution.IsBeingRemoved(f)
	case compare.Controller:
		return false
	case compare.Nobody:
		return true
	}
	return e.edits[i].protection.kind != byCreation
}

// reasonNotToReorder says why undo leaves a list in an order that nobody owns, or returns "".
// Named is set if --field names it.
func (e *Edits) reasonNotToReorder(f compare.Finding, named bool) string {
	switch stored := e.stored.Reason(f.Path); {
	case e.stored == nil:
		return reasonsByKind[byDoubt]
	case e.basis == fromRecord:
		return ""
	case e.basis == fromCheckout:
		return notDeployed
	case stored != "":
		return protectedBy(stored).reason
	case !named:
		return "nothing shows who changed the order; if the manifest's was deployed, name it with --field"
	}
	return ""
}

// freeForm are the maps and lists whose entries have nothing to do with one another.
var freeForm = []string{".env", ".data", ".labels", ".annotations"}

// wasReplaced reports whether a person has added something in place of a field that is absent,
// as in a rename or a change of a volume's type. Undoing the addition alone would leave neither.
func (e *Edits) wasReplaced(removed compare.Finding) bool {
	parent := removed.Path[:len(removed.Path)-1]
	isFreeForm := len(parent) > 0 && slices.Contains(freeForm, parent[len(parent)-1].String())
	return slices.ContainsFunc(e.result.Findings, func(f compare.Finding) bool {
		isSibling := f.Change == compare.Added && f.Class == compare.Person && f.Path[:len(f.Path)-1].Equals(parent)
		return isSibling && (!isFreeForm || reflect.DeepEqual(withoutName(f.Live), withoutName(removed.Desired)))
	})
}

func withoutName(text json.RawMessage) (value any) {
	_ = json.Unmarshal(text, &value) // the comparator encoded it
	delete(fields.AsMap(value), "name")
	return value
}
