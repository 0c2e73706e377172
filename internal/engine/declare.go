package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// redeclare updates the records, and returns the watches that gained or lost an object.
func (p *planner) redeclare(gone, come []*manifest.Object, oldKinds map[typeName]*kind) sets.Set[*watch] {
	p.mu.Lock()
	defer p.mu.Unlock()
	touched := make([]*record, 0, len(gone)+len(come))
	for _, m := range gone {
		r := p.records[oldKinds[typeOf(m)].identify(m, p.options.Namespace)]
		r.manifests = slices.DeleteFunc(r.manifests, func(other *manifest.Object) bool { return other == m })
		touched = append(touched, r)
	}
	for _, m := range come {
		r := p.record(p.kinds[typeOf(m)].identify(m, p.options.Namespace))
		r.manifests = append(r.manifests, m)
		touched = append(touched, r)
	}

	changed, moved := sets.New[*watch](), sets.New(gone...)
	var entered []*record
	left := false
	for _, r := range touched {
		old, d := r.declaration, p.declarationOf(r, moved)
		if d == old {
			continue
		}
		if old.watch() != d.watch() {
			changed.Insert(old.watch(), d.watch())
			r.backlog = nil
			if r.verdict.object != nil {
				// What was last seen is out of date, even if this same watch brought it.
				r.backlog = []sighting{{err: informer.ErrPending}}
			}
		}
		if old == (declaration{}) {
			entered = append(entered, r)
		}
		left = left || d == declaration{}
		r.declaration = d
		// A new record has nothing to be judged by before its first event.
		if old != (declaration{}) || r.verdict.object != nil || d.watch() == nil || d.rival != nil || d.kind.err != nil {
			p.enqueue(r)
		}
	}
	p.reorder(entered, left)
	return changed.Delete(nil)
}

func (d declaration) watch() *watch {
	if d.kind == nil || d.misnamed != nil {
		return nil
	}
	return d.kind.watch
}

// record is called with mu held.
func (p *planner) record(id object.ID) *record {
	r := p.records[id]
	if r == nil {
		r = &record{id: id}
		p.records[id] = r
		p.unjudged++
	}
	return r
}

// declarationOf is told which manifests only moved to another ID, as their kind's scope became known.
func (p *planner) declarationOf(r *record, moved sets.Set[*manifest.Object]) declaration {
	if len(r.manifests) == 0 {
		return declaration{}
	}
	// By place, so that the result does not depend on which file changed last.
	slices.SortStableFunc(r.manifests, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line))
	})
	m := r.manifests[0]
	d := declaration{manifest: m, kind: p.kinds[typeOf(m)], misnamed: misnamed(r.id, m), late: r.declaration.late}
	if r.declaration.manifest == nil {
		d.late = p.underway && !moved.Has(m)
	}
	for _, other := range r.manifests[1:] {
		if d.rival == nil && !identical(m, other) {
			d.rival = other
		}
	}
	return d
}

// misnamed objects to a name or a namespace that cannot be part of a request.
func misnamed(id object.ID, m *manifest.Object) *problem {
	field, faults := "name", content.IsPathSegmentName(id.Name)
	if len(faults) == 0 && id.Namespace != "" {
		field, faults = "namespace", content.IsDNS1123Label(id.Namespace)
	}
	if len(faults) == 0 {
		return nil
	}
	return &problem{manifest.ReasonInvalid, m.Locate([]string{"metadata", field}), fmt.Sprintf("%s: its %s is not valid: %s", id, field, faults[0])}
}

// reorder is called with mu held.
func (p *planner) reorder(entered []*record, left bool) {
	if len(entered) == 0 && !left {
		return
	}
	byID := func(a, b *record) int { return a.id.Compare(b.id) }
	slices.SortFunc(entered, byID)
	order := make([]*record, 0, len(p.order)+len(entered))
	for _, r := range p.order {
		for len(entered) > 0 && byID(entered[0], r) < 0 {
			order, entered = append(order, entered[0]), entered[1:]
		}
		if r.declaration != (declaration{}) {
			order = append(order, r)
		}
	}
	order = append(order, entered...)
	p.order = order
}

// identical compares two manifests of one object, of which one may leave its namespace unsaid.
func identical(a, b *manifest.Object) bool {
	if a.Namespace == b.Namespace {
		return bytes.Equal(a.JSON, b.JSON)
	}
	x, errX := object.Decode(a.JSON)
	y, errY := object.Decode(b.JSON)
	unstructured.RemoveNestedField(x, "metadata", "namespace")
	unstructured.RemoveNestedField(y, "metadata", "namespace")
	return errX == nil && errY == nil && reflect.DeepEqual(x, y)
}
