package attribution

import (
	"cmp"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// Selection says which of an object's findings to undo, and why each of the others is left. It is never modified.
type Selection struct {
	of *Edits
	// reasons has one element for each finding, which is "" for one to undo.
	reasons []string
	// wholeWrites is set if a write is undone whole or not at all.
	wholeWrites bool
}

// Revertible selects people's edits. It leaves all of a write if it leaves any of it.
func (e *Edits) Revertible() Selection {
	s := Selection{of: e, reasons: make([]string, len(e.edits)), wholeWrites: true}
	return s.leave(func(i int) string {
		if reason := e.edits[i].protection.reason; reason != "" {
			return reason
		}
		return e.unseenSecretEdit(i)
	})
}

// Everything selects all findings, but for those that could cost a Secret its only copy of a value.
func (e *Edits) Everything() Selection {
	return Selection{of: e, reasons: make([]string, len(e.edits))}.leave(e.unseenSecretEdit)
}

func (e *Edits) unseenSecretEdit(i int) string {
	f := e.result.Findings[i]
	if e.id.GroupKind().String() != "Secret" || f.Path[0].String() != ".data" || f.Change != compare.Modified ||
		!e.edits[i].unseen || f.Class == compare.Deployer {
		return ""
	}
	return "driftd did not see this value arrive, and it may be the only copy of a password that is in use"
}

// Leave also leaves each finding for which reason returns one.
func (s Selection) Leave(reason func(compare.Finding) string) Selection {
	return s.leave(func(i int) string { return reason(s.of.result.Findings[i]) })
}

func (s Selection) leave(reason func(i int) string) Selection {
	s.reasons = slices.Clone(s.reasons)
	left := map[int]int{} // a finding that is left, by group
	for i := range s.reasons {
		if s.reasons[i] == "" {
			if s.reasons[i] = reason(i); s.reasons[i] != "" {
				left[s.group(i)] = i
			}
		}
	}
	for i := range s.reasons {
		if other, ok := left[s.group(i)]; ok && s.wholeWrites && s.reasons[i] == "" {
			together := "it came in one write with "
			if s.of.edits[i].unseen {
				together = "driftd did not see it arrive, and it may be one change with "
			}
			s.reasons[i] = together + s.of.result.Findings[other].Path.String() + ", which is left"
		}
	}
	return s
}

// claimSize can be raised and hardly ever lowered, and nothing else depends on it.
var claimSize = fieldpath.MakePathOrDie("spec", "resources", "requests", "storage")

// The groups of the findings that did not come in a write of their own.
const (
	unseenGroup = -1 - iota
	claimSizeGroup
)

// group is the same for findings that are, or may be, parts of one change.
func (s Selection) group(i int) int {
	switch ed := s.of.edits[i]; {
	case !ed.unseen:
		return ed.write
	case s.of.id.Kind == "PersistentVolumeClaim" && s.of.result.Findings[i].Path.Equals(claimSize):
		return claimSizeGroup
	}
	return unseenGroup
}

// Findings returns those to undo.
func (s Selection) Findings() (findings []compare.Finding) {
	for i, reason := range s.reasons {
		if reason == "" {
			findings = append(findings, s.of.result.Findings[i])
		}
	}
	return findings
}

// Groups returns the findings to undo, in groups that can each be undone without the others.
func (s Selection) Groups() (groups [][]compare.Finding) {
	if !s.wholeWrites {
		return remediate.Sections(s.Findings())
	}
	positions := map[int]int{}
	for i, reason := range s.reasons {
		if reason != "" {
			continue
		}
		at, ok := positions[s.group(i)]
		if !ok {
			at, positions[s.group(i)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], s.of.result.Findings[i])
	}
	return groups
}

// Left returns the findings that are not to be undone, for the report.
func (s Selection) Left() (left []report.Left) {
	for i, reason := range s.reasons {
		if reason != "" {
			left = append(left, report.Left{Path: s.of.result.Findings[i].Path.String(), Reason: reason})
		}
	}
	return left
}

// HasUnseen reports whether it undoes an edit that driftd did not see arrive, and that may so be part of a wider change.
func (s Selection) HasUnseen() bool {
	for i, reason := range s.reasons {
		if reason == "" && s.wholeWrites && s.group(i) == unseenGroup {
			return true
		}
	}
	return false
}

// Neighbours is what is left in one namespace, as far as that bears on the edits there. The zero value is empty.
type Neighbours struct {
	// unseen names something left that driftd did not see arrive, and that may be a person's.
	unseen string
	// references names, for each reference that a left difference makes or satisfies, where that is.
	references map[reference]string
}

// Add records the findings that will not be undone, and the related edits that must therefore stay too.
// Call it once, after AddMissing.
func (n *Neighbours) Add(selections ...Selection) {
	for _, s := range selections {
		n.addLeft(s)
	}
	for grown := n.unseen != "" || len(n.references) > 0; grown; {
		var more Neighbours
		for _, s := range selections {
			if among := s.Among(n); !slices.Equal(among.reasons, s.reasons) {
				more.addLeft(among)
			}
		}
		// What is known already stays, as it is nearer to the cause.
		grown, n.unseen = n.unseen == "" && more.unseen != "", cmp.Or(n.unseen, more.unseen)
		for r, where := range more.references {
			if n.references[r] == "" {
				n.addReference(r, where)
				grown = true
			}
		}
	}
}

func (n *Neighbours) addLeft(s Selection) {
	for i, reason := range s.reasons {
		if reason == "" {
			continue
		}
		f, ed := s.of.result.Findings[i], s.of.edits[i]
		where := f.Path.String() + " of " + s.of.id.String()
		isRelease := f.Class == compare.Deployer || f.Class == compare.Controller || f.Class == compare.Nobody && ed.protection.kind == byRelease
		if s.group(i) == unseenGroup && (ed.byPerson || !isRelease) {
			n.addUnseen(where)
		}
		for _, r := range s.of.referencesIn(i) {
			n.addReference(r, where)
		}
	}
}

// AddMissing takes in a declared object that is absent.
func (n *Neighbours) AddMissing(id object.ID, history *History) {
	where := "the missing " + id.String()
	if history == nil || history.Absence == nil || history.Absence.Author == Unseen && history.Absence.ResourceVersion == "" {
		n.addUnseen(where)
	}
	n.addReference(reference{kind: id.Kind, name: id.Name}, where)
}

// Of several places, the first by name is kept, so that the report does not depend on the order of a map.
func first(a, b string) string {
	if a == "" {
		return b
	}
	return min(a, b)
}

func (n *Neighbours) addUnseen(where string) { n.unseen = first(n.unseen, where) }

func (n *Neighbours) addReference(r reference, where string) {
	if n.references == nil {
		n.references = map[reference]string{}
	}
	n.references[r] = first(n.references[r], where)
}

// Among also leaves the edits that may be one change with something that is left in the namespace.
func (s Selection) Among(n *Neighbours) Selection {
	if !s.wholeWrites {
		return s
	}
	return s.leave(func(i int) string {
		if n.unseen != "" && s.group(i) == unseenGroup {
			return "driftd did not see it arrive, and it may be one change with " + n.unseen + ", which is left"
		}
		if len(n.references) == 0 {
			return ""
		}
		for _, r := range s.of.referencesIn(i) {
			if where := n.references[r.counterpart()]; where != "" {
				return "it goes with " + where + ", which is left"
			}
		}
		return ""
	})
}
