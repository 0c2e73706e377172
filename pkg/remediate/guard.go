package remediate

import (
	"cmp"
	"slices"
	"sync"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Left is a finding that a write leaves as it is.
type Left struct {
	Path fieldpath.Path
	// Reason says what harm undoing it could do. It holds no Secret value.
	Reason string
}

// Withheld returns the findings that Apply leaves, since undoing them could
// destroy the only copy of something or take capacity away. It sends no request.
//
// These are: a placeholder over a real value; the keys of a Secret that declares
// none; an undeclared replica count, or one below an autoscaler's minimum; and
// what someone added to a CRD's schema, or did to protect the object from deletion.
func (w *Writer) Withheld(t Target) ([]Left, error) { return w.withheld(t, false) }

// WithheldFromRepair is [Writer.Withheld] for a repair. It also leaves anything that would
// narrow a CRD's schema, any keep mark, and an object whose deployer someone has suspended.
func WithheldFromRepair(comparator *compare.Comparator, t Target) ([]Left, error) {
	return (&Writer{comparator: comparator}).withheld(t, true)
}

func (w *Writer) withheld(t Target, repair bool) ([]Left, error) {
	if t.Input.Live == nil || len(t.Result.Findings) == 0 {
		return nil, nil
	}
	g, err := w.newGuard(t, repair)
	if err != nil {
		return nil, err
	}
	_, left := g.partition(t.Result.Findings)
	return left, nil
}

// guard decides which findings of one object are safe to undo.
type guard struct {
	Target
	comparator *compare.Comparator
	// repair is false for Apply, which someone asked for.
	repair bool
	// live and previous are nil if there is no such version.
	declared, live, previous map[string]any
	owners                   owners

	// The rest spares each finding a pass over the whole object.
	declaredAt, liveAt, previousAt lookup
	formerAt                       func() lookup
	secretKeys                     func() map[string]bool
	substituted                    func() bool
}

// lookup returns the value at a path in one version.
type lookup func(fieldpath.Path) (any, bool)

func (w *Writer) newGuard(t Target, repair bool) (g *guard, err error) {
	g = &guard{Target: t, comparator: w.comparator, repair: repair}
	if g.declared, err = compare.Declared(t.Input); err != nil {
		return nil, err
	}
	if g.live, err = contentOf(t.Input.Live); err != nil {
		return nil, err
	}
	if g.previous, err = contentOf(t.Previous); err != nil {
		return nil, err
	}
	g.index()
	g.owners, err = ownersOf(t.Input.Live)
	return g, err
}

func (g *guard) index() {
	g.declaredAt, g.liveAt, g.previousAt = fields.NewFinder(g.declared).Lookup, fields.NewFinder(g.live).Lookup, fields.NewFinder(g.previous).Lookup
	g.formerAt = sync.OnceValue(func() lookup {
		former, _ := contentOf(g.Former) // an unreadable version shows nothing to be safe
		return fields.NewFinder(former).Lookup
	})
	g.secretKeys, g.substituted = sync.OnceValue(g.readSecretKeys), sync.OnceValue(g.mayBeSubstituted)
}

func contentOf(live *object.Live) (map[string]any, error) {
	if live == nil {
		return nil, nil
	}
	return object.Decode(live.Body)
}

// partition splits findings into those that are safe to undo, and the rest.
func (g *guard) partition(findings []compare.Finding) (safe []compare.Finding, left []Left) {
	// A placeholder in a key shows as a removal, beside an addition that has the real key.
	realKeys := map[string]string{}
	reasons, suspension := make([]string, len(findings)), g.suspension()
	for i, f := range findings {
		var unfilled string
		if f.Change != compare.Added {
			unfilled = g.unsubstituted(f.Path)
		}
		if unfilled != "" && f.Change == compare.Removed {
			realKeys[fields.Parent(f.Path).String()] = unfilled
		}
		_, capacity := g.restoredCount(f)
		reasons[i] = cmp.Or(suspension, g.secretLoss(f), g.placeholderLoss(f), unfilled, g.schemaLoss(f),
			g.keepMarkLoss(f), g.controllersPart(f), capacity, g.claimLoss(f))
	}
	for i, f := range findings {
		if reasons[i] == "" && f.Change == compare.Added && len(realKeys) > 0 {
			reasons[i] = realKeys[fields.Parent(f.Path).String()]
		}
		if reasons[i] == "" {
			safe = append(safe, f)
		} else {
			left = append(left, Left{f.Path, reasons[i]})
		}
	}
	return safe, left
}

// controllersPart says why a repair leaves an atomic value in which a controller manages something, or
// returns "". Writing it takes it from that controller, whose part would then be drift for the next repair.
func (g *guard) controllersPart(f compare.Finding) string {
	for _, t := range g.Result.Tolerated {
		if g.repair && t.HandedOver && len(t.Path) > len(f.Path) && fields.Within(t.Path, f.Path) {
			return "it can be written only as a whole, and a controller manages " + t.Path.String()
		}
	}
	return ""
}

// is reports whether the object is of a kind, written as "Secret" or "StatefulSet.apps".
func (g *guard) is(kind string) bool { return g.Input.ID.GroupKind().String() == kind }

// isEdit reports whether the live value is known to be someone's other than a deployer's.
func isEdit(f compare.Finding) bool {
	return !slices.Contains([]compare.Class{compare.Deployer, compare.Nobody}, f.Class)
}
