package engine

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/inventory"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// redeclaration is a change to what is declared.
type redeclaration struct {
	// The removed are identified by oldKinds, and the added by kinds.
	removed, added  []candidate
	oldKinds, kinds map[typeName]*kind
	selects         func(id object.ID, metadata func() metav1.ObjectMeta) bool
	// afterStart is false for the objects that driftd starts with.
	afterStart bool
}

// redeclare updates the records, and returns the watches that gained or lost an object.
func (t *table) redeclare(change redeclaration) sets.Set[*watch] {
	t.mu.Lock()
	defer t.mu.Unlock()
	touched := t.moveCandidates(change)
	// A manifest that is both removed and added has only moved to another ID, as its kind's scope became known.
	removed := sets.New[*manifest.Object]()
	for _, c := range change.removed {
		removed.Insert(c.manifest)
	}

	watches := sets.New[*watch]()
	var entered []*record
	left := false
	seen := sets.New[*record]() // only those with several candidates, which are touched once for each
	for _, r := range touched {
		if len(r.candidates) > 1 {
			if seen.Has(r) {
				continue
			}
			seen.Insert(r)
		}
		old, d := r.declaration, declarationOf(r.id, r.candidates, change.kinds)
		if d.manifest != nil {
			d.addedAfterStart = old.addedAfterStart ||
				old.manifest == nil && change.afterStart && !removed.Has(d.manifest)
		}
		if d == old {
			continue
		}
		if old.watch() != d.watch() {
			watches.Insert(old.watch(), d.watch())
			r.changes.backlog = nil
			if r.state.object != nil {
				// What was last seen is out of date, even if this same watch brought it.
				r.changes.add(observation{err: informer.ErrPending, arrived: time.Now()})
			}
		}
		if old.isZero() {
			entered = append(entered, r)
		}
		left = left || d.isZero()
		r.declaration = d
		// A new record has nothing to be judged by before its first event.
		if !old.isZero() || r.state.object != nil || d.watch() == nil || d.duplicate != nil || d.kind.Err != nil {
			t.enqueueChange(r)
		}
	}
	t.reorder(entered, left)
	return watches.Delete(nil)
}

// moveCandidates returns the records that gained or lost one. It is called with mu held.
func (t *table) moveCandidates(change redeclaration) []*record {
	touched := make([]*record, 0, len(change.removed)+len(change.added))
	for _, c := range change.removed {
		id := change.oldKinds[typeOf(c.manifest)].identify(c)
		if r := t.records[id]; r != nil {
			r.candidates = slices.DeleteFunc(r.candidates, func(other candidate) bool { return other == c })
			touched = append(touched, r)
		}
		if t.unselected[id].Delete(c.manifest).Len() == 0 {
			delete(t.unselected, id)
		}
	}
	for _, c := range change.added {
		id := change.kinds[typeOf(c.manifest)].identify(c)
		if !change.selects(id, c.manifest.Metadata) {
			t.unselected[id] = sets.New(c.manifest).Union(t.unselected[id])
			continue
		}
		r := t.record(id)
		r.candidates = append(r.candidates, c)
		touched = append(touched, r)
	}
	return touched
}

// rankSecondary is below that of every source.
const rankSecondary = source.RankRecord - 1

func (c candidate) rank() source.Rank {
	if p := c.application.policy; p.Secondary.Has(c.manifest) || p.Unmanaged[c.manifest] != "" {
		return rankSecondary
	}
	return c.application.policy.Rank
}

// declarationOf picks the candidate that counts. It sorts them.
func declarationOf(id object.ID, candidates []candidate, kinds map[typeName]*kind) declaration {
	if len(candidates) == 0 {
		return declaration{}
	}
	// By rank and then by place, so that the result does not depend on which file changed last.
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()),
			cmp.Compare(a.manifest.Source.File, b.manifest.Source.File),
			cmp.Compare(a.manifest.Source.Line, b.manifest.Source.Line),
			cmp.Compare(a.application.name, b.application.name))
	})
	first := candidates[0]
	d := declaration{candidate: first, kind: kinds[typeOf(first.manifest)]}
	d.invalidName = invalidName(id, first.manifest)
	for _, other := range candidates[1:] {
		if other.rank() == first.rank() && other.rank() != rankSecondary && !identical(first.manifest, other.manifest) {
			d.duplicate = other.manifest
			break
		}
	}
	return d
}

// invalidName returns an error if the name or the namespace is not valid in a URL.
func invalidName(id object.ID, m *manifest.Object) *manifestError {
	field, faults := "name", content.IsPathSegmentName(id.Name)
	if len(faults) == 0 && id.Namespace != "" {
		field, faults = "namespace", content.IsDNS1123Label(id.Namespace)
	}
	if len(faults) == 0 {
		return nil
	}
	message := fmt.Sprintf("%s: its %s is not valid: %s", id, field, faults[0])
	return &manifestError{manifest.ReasonInvalid, m.Locate([]string{"metadata", field}), message}
}

// identical compares two manifests of one object, of which one may leave its namespace unsaid.
func identical(a, b *manifest.Object) bool {
	if a.Namespace == b.Namespace {
		return a.SameJSON(b)
	}
	x, errX := object.Decode(a.JSON())
	y, errY := object.Decode(b.JSON())
	unstructured.RemoveNestedField(x, "metadata", "namespace")
	unstructured.RemoveNestedField(y, "metadata", "namespace")
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}

// declareOrphans replaces the records of the former orphans with those of the present ones.
func (t *table) declareOrphans(former []object.ID, present map[object.ID]inventory.Orphan) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var entered []*record
	left := false
	for _, id := range former {
		if _, stays := present[id]; !stays && t.records[id] != nil && t.records[id].declaration.orphan != nil {
			t.records[id].declaration, left = declaration{}, true
			t.enqueue(t.records[id])
		}
	}
	for id, orphan := range present {
		r := t.record(id)
		if r.declaration.isZero() {
			entered = append(entered, r)
		}
		if old := r.declaration.orphan; old == nil || *old != orphan {
			r.declaration = declaration{orphan: &orphan}
			t.enqueue(r)
		}
	}
	t.reorder(entered, left)
}

// record returns an object's record, which it adds if need be. It is called with mu held.
func (t *table) record(id object.ID) *record {
	r := t.records[id]
	if r == nil {
		r = &record{id: id}
		t.records[id] = r
		t.unjudged++
		t.expectSecret(r)
	}
	return r
}

// reorder merges new records into order, and drops those that are no longer declared. It is called with mu held.
func (t *table) reorder(entered []*record, left bool) {
	if len(entered) == 0 && !left {
		return
	}
	byID := func(a, b *record) int { return a.id.Compare(b.id) }
	slices.SortFunc(entered, byID)
	order := make([]*record, 0, len(t.order)+len(entered))
	for _, r := range t.order {
		for len(entered) > 0 && byID(entered[0], r) < 0 {
			order, entered = append(order, entered[0]), entered[1:]
		}
		if !r.declaration.isZero() {
			order = append(order, r)
		}
	}
	t.order = append(order, entered...)
}
