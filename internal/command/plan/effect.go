package plan

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// side is one manifest of an object, and how the live object differs from it.
type side struct {
	input  compare.Input
	result compare.Result
	// content is the manifest as it is compared.
	content func() *fields.Finder
}

// update works out what deploying one manifest does to an object that exists. It does no I/O.
type update struct {
	deployed, proposed side
	method             method
	live               func() *fields.Finder
	owners             func() fields.Managed
	// differing has where the live object is not as proposed, and written those of
	// them that the proposal has a value for.
	differing, written *fieldpath.Set
	// patched is the live object after the deployer's patch, or nil if that cannot be made.
	patched func() *fields.Finder
}

// newUpdate pairs two sides that were compared without error, so nothing in them can fail to decode.
// Most objects have no edit, and need little of what it decodes on demand.
func newUpdate(deployed, proposed side, m method) *update {
	u := &update{deployed: deployed, proposed: proposed, method: m}
	u.differing, u.written = fieldpath.NewSet(), fieldpath.NewSet()
	for _, s := range []*side{&u.deployed, &u.proposed} {
		s.content = sync.OnceValue(func() *fields.Finder {
			content, _ := compare.Declared(s.input)
			return fields.NewFinder(content)
		})
	}
	u.live = sync.OnceValue(func() *fields.Finder {
		content, _ := object.Decode(proposed.input.Live.Body)
		return fields.NewFinder(content)
	})
	u.owners = sync.OnceValue(func() fields.Managed {
		owners, _ := fields.ParseManaged(proposed.input.Live)
		return owners
	})
	note := func(path fieldpath.Path, change compare.Change) {
		u.differing.Insert(path)
		if change != compare.Added {
			u.written.Insert(path)
		}
	}
	for _, f := range proposed.result.Findings {
		note(f.Path, f.Change)
	}
	for _, t := range proposed.result.Tolerated {
		if t.Unlisted {
			note(t.Path, t.Change)
		}
	}
	u.patched = sync.OnceValue(u.patch)
	return u
}

func (u *update) patch() *fields.Finder {
	in := u.proposed.input
	patched, err := u.method.patch(schema.FromAPIVersionAndKind(in.APIVersion, in.ID.Kind),
		u.deployed.sent(), u.proposed.sent(), in.Live.Body)
	if err != nil {
		return nil // the deployer would fail on it too, so no edit is safe
	}
	return fields.NewFinder(patched)
}

// sent returns the manifest as it takes effect, which for a Secret is with stringData folded into data.
func (s side) sent() []byte {
	if !secret.Is(s.input.ID) {
		return s.input.Desired
	}
	content, _ := s.content().Lookup(nil)
	text, _ := json.Marshal(content) // it was decoded from JSON
	return text
}

// isEdit reports whether a difference from what was deployed is anyone's but the deployer's.
func isEdit(f compare.Finding) bool { return f.Class != compare.Deployer }

// effects returns what would happen to each edit, and the proposal's own changes.
func (u *update) effects() (planned []report.PlannedField) {
	edited, before := &fieldpath.Set{}, map[string]compare.Finding{}
	for _, f := range u.deployed.result.Findings {
		before[f.Path.String()] = f
		if !isEdit(f) {
			continue
		}
		edited.Insert(f.Path)
		field := fieldOf(f, u.effectOn(f))
		field.Proposed, field.Masked = u.show(u.proposed, f.Path, f.Masked)
		planned = append(planned, field)
	}

	for _, f := range u.proposed.result.Findings {
		was, differed := before[f.Path.String()]
		// What a webhook rewrites, or an old release left behind, differs from both manifests alike.
		if fields.Covers(edited, f.Path) || differed && was.DesiredSum == f.DesiredSum {
			continue
		}
		field := report.PlannedField{
			Path: f.Path.String(), Effect: report.EffectChange, Live: f.Live, Proposed: f.Desired,
		}
		field.Deployed, field.Masked = u.show(u.deployed, f.Path, f.Masked)
		if other, conflicts := u.conflictAt(f.Path); conflicts && f.Change == compare.Modified {
			field.Effect, field.Manager, field.Time = report.EffectConflict, other.Name, other.Time()
		}
		planned = append(planned, field)
	}
	return append(planned, u.toleratedConflicts()...)
}

func fieldOf(edit compare.Finding, effect report.Effect) report.PlannedField {
	return report.PlannedField{
		Path: edit.Path.String(), Effect: effect, Deployed: edit.Desired, Live: edit.Live, Masked: edit.Masked,
		Manager: edit.Manager, Time: edit.Time,
	}
}

// effectOn returns what the deploy does to an edit.
func (u *update) effectOn(edit compare.Finding) report.Effect {
	survives := false
	switch u.method.style {
	case skip:
		survives = true
	case threeWay, helmUpdate:
		survives = u.patched() != nil && !u.isInLastApplied(edit) &&
			isKept(valueAt(u.deployed.content, edit.Path), valueAt(u.live, edit.Path), valueAt(u.patched, edit.Path))
	case serverSide:
		absorbed := u.method.absorbs != "" && strings.HasPrefix(edit.Manager, u.method.absorbs)
		survives = !fields.Overlaps(u.written, edit.Path) && !u.dropsItemAround(edit.Path) && !absorbed
	}
	_, conflicts := u.conflictAt(edit.Path)
	switch {
	case !fields.Overlaps(u.differing, edit.Path):
		return report.EffectAdopt
	case survives:
		return report.EffectSurvive
	case conflicts && u.changesValueAt(edit.Path):
		return report.EffectConflict
	}
	return report.EffectOverwrite
}

// isInLastApplied reports whether an edit's manager also wrote the last-applied annotation, as kubectl apply
// and replace do. The next client-side apply then takes the edit for its own, and drops it.
func (u *update) isInLastApplied(edit compare.Finding) bool {
	isEditor := func(m object.Manager) bool { return m.Name == edit.Manager }
	return u.method.style == threeWay && slices.ContainsFunc(u.owners().Owners(fields.LastApplied), isEditor)
}

// isKept reports whether all in which a live value departs from the deployed one is still so after a patch.
func isKept(deployed, live, patched any) bool {
	was, is, will := fields.AsMap(deployed), fields.AsMap(live), fields.AsMap(patched)
	if was == nil || is == nil || will == nil {
		return reflect.DeepEqual(live, patched)
	}
	for _, side := range []map[string]any{was, is} {
		for key := range side {
			if !reflect.DeepEqual(was[key], is[key]) && !isKept(was[key], is[key], will[key]) {
				return false
			}
		}
	}
	return true
}

// dropsItemAround reports whether the proposal lacks a deployed list item that the path lies in.
// A server-side apply then deletes the item, whoever owns fields in it.
func (u *update) dropsItemAround(path fieldpath.Path) bool {
	for i, step := range path[:len(path)-1] {
		item := path[:i+1]
		if step.Key != nil && valueAt(u.deployed.content, item) != nil && valueAt(u.proposed.content, item) == nil {
			return true
		}
	}
	return false
}

// changesValueAt reports whether the proposal has another value for something that the live object has.
func (u *update) changesValueAt(path fieldpath.Path) bool {
	if u.written.Has(path) {
		return valueAt(u.live, path) != nil
	}
	changes := false
	fields.Beneath(u.written, path).Iterate(func(rest fieldpath.Path) {
		changes = changes || valueAt(u.live, slices.Concat(path, rest)) != nil
	})
	return changes
}

// conflictAt returns a manager on whose account the deployer could not give a field another value.
func (u *update) conflictAt(path fieldpath.Path) (object.Manager, bool) {
	if u.method.style != serverSide || u.method.forces {
		return object.Manager{}, false
	}
	if len(u.owners()) == 0 { // the server then gives all that the object has to a manager that it makes up
		return object.Manager{}, true
	}
	for _, m := range u.owners().Owners(path) {
		// Both tools take over what they wrote client-side. `kubectl scale` has the name of kubectl's apply.
		isOwn := m.Name == u.method.manager && m.Subresource == "" && (m.Operation == "Apply" || m.Name == "helm") ||
			m.Name == "kubectl-client-side-apply" && u.method.manager == "kubectl"
		if !isOwn {
			return m, true
		}
	}
	return object.Manager{}, false
}

// toleratedConflicts returns the differences that are no drift, such as an
// autoscaler's count, and fail the apply all the same.
func (u *update) toleratedConflicts() (planned []report.PlannedField) {
	for _, t := range u.proposed.result.Tolerated {
		other, conflicts := u.conflictAt(t.Path)
		if t.Change != compare.Modified || len(t.Path) == 0 || !conflicts {
			continue
		}
		field := report.PlannedField{
			Path: t.Path.String(), Effect: report.EffectConflict, Manager: other.Name, Time: other.Time(),
		}
		var masked [3]bool
		field.Deployed, masked[0] = u.show(u.deployed, t.Path, false)
		field.Live, masked[1] = u.show(side{input: u.proposed.input, content: u.live}, t.Path, false)
		field.Proposed, masked[2] = u.show(u.proposed, t.Path, false)
		field.Masked = slices.Contains(masked[:], true)
		planned = append(planned, field)
	}
	return planned
}

// show returns a side's value as it may be shown. If another side's value is masked, so is all of this one.
func (u *update) show(s side, path fieldpath.Path, masked bool) (json.RawMessage, bool) {
	value := valueAt(s.content, path)
	if value == nil {
		return nil, masked
	}
	if i, found := slices.BinarySearchFunc(s.result.Findings, path,
		func(f compare.Finding, p fieldpath.Path) int { return f.Path.Compare(p) }); found {
		return s.result.Findings[i].Desired, masked || s.result.Findings[i].Masked
	}
	if masked || secret.Overlaps(s.input.Sensitive, s.content().Steps(path)...) {
		return secret.HiddenJSON(), true
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return s.input.Secrets.Mask(s.input.ID, path, text)
}

func valueAt(content func() *fields.Finder, path fieldpath.Path) any {
	value, _ := content().Lookup(path)
	return value
}
