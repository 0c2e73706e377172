package rules

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Purpose is why an object is written. A repair is held to more than an apply, which someone asked for.
type Purpose int

const (
	// ForApply deploys a manifest.
	ForApply Purpose = iota
	// ForRepair takes back a change, as the daemon and `driftd undo` do.
	ForRepair
)

// Left is a finding that a write leaves as it is.
type Left struct {
	compare.Finding
	// Reason says what harm undoing it could do. It holds no Secret value.
	Reason string
}

// Write is a write to one object, as fieldRules and creationRules see it. It is for one goroutine.
type Write struct {
	Subject
	// Declared and Live are the manifest and the object, decoded. Live is nil for an absent object.
	Declared, Live map[string]any
	Owners         fields.Managed
	repair         bool

	// The rest spares each finding a pass over the whole object.
	declaredAt, liveAt, previousAt lookup
	formerAt                       func() lookup
	secretKeys, unfilledMaps       func() sets.Set[string]
	substituted                    func() bool
	suspended                      func() string
}

// lookup returns the value at a path in one version of the object.
type lookup func(fieldpath.Path) (any, bool)

// NewWrite decodes the versions of an object that the rules look at.
func NewWrite(s Subject, purpose Purpose) (w *Write, err error) {
	w = &Write{Subject: s, repair: purpose == ForRepair}
	w.Declared, err = compare.Declared(s.Input)
	if err != nil {
		return nil, err
	}
	w.Live, err = contentOf(s.Input.Live)
	if err != nil {
		return nil, err
	}
	previous, err := contentOf(s.Previous)
	if err != nil {
		return nil, err
	}
	w.declaredAt, w.liveAt = fields.NewFinder(w.Declared).Lookup, fields.NewFinder(w.Live).Lookup
	w.previousAt = fields.NewFinder(previous).Lookup
	w.formerAt = sync.OnceValue(func() lookup {
		former, _ := contentOf(s.Former) // an unreadable version shows nothing to be safe
		return fields.NewFinder(former).Lookup
	})
	// compare.Declared would leave out a key whose value is empty.
	w.secretKeys = sync.OnceValue(func() sets.Set[string] { return references.Keys(w.Input.Desired) })
	w.unfilledMaps = sync.OnceValue(w.mapsWithUnfilledKeys)
	w.substituted = sync.OnceValue(w.mayBeSubstituted)
	w.suspended = sync.OnceValue(w.findSuspension)
	w.Owners, err = fields.ParseManaged(s.Input.Live)
	return w, err
}

func contentOf(live *object.Live) (map[string]any, error) {
	if live == nil {
		return nil, nil
	}
	return object.Decode(live.Body)
}

// Withheld returns the object's findings that one of the fieldRules leaves.
func (s Subject) Withheld(purpose Purpose) ([]Left, error) {
	if s.Input.Live == nil || len(s.Result.Findings) == 0 {
		return nil, nil
	}
	w, err := NewWrite(s, purpose)
	if err != nil {
		return nil, err
	}
	_, left := w.Partition(s.Result.Findings)
	return left, nil
}

// Partition splits findings into those that are safe to undo, and those that one of the fieldRules leaves.
func (w *Write) Partition(findings []compare.Finding) (safe []compare.Finding, left []Left) {
	for _, f := range findings {
		if reason := w.reasonToLeave(f); reason == "" {
			safe = append(safe, f)
		} else {
			left = append(left, Left{f, reason})
		}
	}
	return safe, left
}

func (w *Write) reasonToLeave(f compare.Finding) string {
	for _, rule := range fieldRules {
		if reason := rule(w, f); reason != "" {
			return reason
		}
	}
	return ""
}

// ReasonNotToCreate asks the creationRules about an absent object.
func (w *Write) ReasonNotToCreate() string { return firstReason(creationRules, w) }

// IsEdit reports whether the live value is known to be someone's other than a deployer's.
func IsEdit(f compare.Finding) bool {
	return !slices.Contains([]compare.Class{compare.Deployer, compare.Nobody}, f.Class)
}
