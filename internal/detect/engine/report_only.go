package engine

import (
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// bodyDropper serves Options.ReportOnly. An informer delivers a list only once it is whole, so this
// compares each object as it is read, and keeps only the name of one that has nothing to report.
type bodyDropper struct {
	evaluator *evaluator
	table     *table
	watch     *watch
}

// Listing implements informer.Filter.
func (bodyDropper) Listing(string) {}

// Keep implements informer.Filter. It need not wait for the autoscalers, as those only explain differences.
func (b bodyDropper) Keep(live *object.Live, _ informer.Arrival) *object.Live {
	id := b.watch.resource.ID(live.Namespace, live.Name)
	d := b.table.declarationOf(id)
	if d.watch() != b.watch || d.kind.Err != nil {
		return live
	}
	input, _ := b.evaluator.input(id, d, live)
	if result, err := b.evaluator.options.Comparator.Compare(input); err != nil || !result.IsEmpty() {
		return live
	}
	b.table.readLive(id, live)
	return &object.Live{
		Namespace: live.Namespace, Name: live.Name, UID: live.UID, ResourceVersion: live.ResourceVersion,
	}
}

// wasDropped reports whether a bodyDropper has found an object to be in sync.
func (e *evaluator) wasDropped(live *object.Live) bool {
	return e.options.ReportOnly && live != nil && live.Body == nil
}

func (t *table) declarationOf(id object.ID) declaration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.records[id]; r != nil {
		return r.declaration
	}
	return declaration{}
}
