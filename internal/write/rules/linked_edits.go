package rules

import (
	"slices"

	"github.com/driftd/driftd/pkg/object"
)

// Neighbours is what is left in other objects, as far as an edit may go with it. For each
// reference that a left difference makes or satisfies, it says where that difference is.
type Neighbours map[reference]string

// NewNeighbours takes in the objects that stay missing, the findings that
// will not be undone, and the edits that must stay because they go with those.
func NewNeighbours(missing []object.ID, selections []Selection) Neighbours {
	n := Neighbours{}
	for _, id := range missing {
		n.add(reference{namespace: id.Namespace, kind: id.Kind, name: id.Name}, "the missing "+id.String())
	}
	for _, s := range selections {
		n.addLeft(s)
	}
	for grown := len(n) > 0; grown; {
		more := Neighbours{}
		for _, s := range selections {
			if among := s.Among(n); !slices.Equal(among.reasons, s.reasons) {
				more.addLeft(among)
			}
		}
		grown = false
		for r, where := range more {
			// What is known already stays, as it is nearer to the cause.
			if n[r] == "" {
				n[r], grown = where, true
			}
		}
	}
	return n
}

func (n Neighbours) addLeft(s Selection) {
	for i, reason := range s.reasons {
		if reason == "" {
			continue
		}
		for _, r := range s.of.referencesIn(i) {
			n.add(r, s.of.result.Findings[i].Path.String()+" of "+s.of.id.String())
		}
	}
}

// add keeps the first of several places by name, so that the report does not depend on the order of a map.
func (n Neighbours) add(r reference, where string) {
	if n[r] == "" || where < n[r] {
		n[r] = where
	}
}

// Among also leaves the edits that go with something that is left.
func (s Selection) Among(n Neighbours) Selection {
	if !s.wholeWrites || len(n) == 0 {
		return s
	}
	return s.leave(func(i int) string {
		for _, r := range s.of.referencesIn(i) {
			if where := n[r.counterpart()]; where != "" {
				return "it goes with " + where + ", which is left"
			}
		}
		return ""
	})
}

// HasReferences reports whether an edit to undo changes a name by which objects refer to one another.
func (s Selection) HasReferences() bool { return len(s.references()) > 0 }

// GoesWith reports whether an edit to undo may be one change with an edit that another selection undoes.
func (s Selection) GoesWith(other Selection) bool {
	own := s.references()
	isCounterpart := func(r reference) bool { return slices.Contains(own, r.counterpart()) }
	return slices.ContainsFunc(other.references(), isCounterpart)
}

func (s Selection) references() (all []reference) {
	for i, reason := range s.reasons {
		if reason == "" && s.wholeWrites {
			all = append(all, s.of.referencesIn(i)...)
		}
	}
	return all
}
