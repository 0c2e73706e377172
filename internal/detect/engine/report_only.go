package engine

import (
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// largeBody is the size from which a live object is worth comparing twice if it has findings.
const largeBody = 8 << 10

// bodyDropper serves Options.ReportOnly. An informer delivers a list only once it is whole, so
// this compares each large object as it is read, and drops the Body of one with nothing to report.
type bodyDropper struct {
	evaluator *evaluator
	table     *table
	watch     *watch
}

// Listing implements informer.Filter.
func (bodyDropper) Listing(string) {}

// Keep implements informer.Filter.
func (b bodyDropper) Keep(live *object.Live, _ informer.Arrival) *object.Live {
	id := object.ID{Group: b.watch.resource.Group, Kind: b.watch.resource.Kind, Namespace: live.Namespace, Name: live.Name}
	if len(live.Body) < largeBody || secret.Is(id) { // a Secret's values are needed to mask other objects
		return live
	}
	d := b.table.declarationOf(id)
	if d.watch() != b.watch || d.kind.Err != nil || d.kind.scalable() { // the autoscalers may not have been read yet
		return live
	}
	input, _ := b.evaluator.input(id, d, live)
	result, err := b.evaluator.options.Comparator.Compare(input)
	if err != nil || result.Missing || len(result.Findings)+len(result.Tolerated)+len(result.Problems)+len(result.UnusedRules) > 0 {
		return live
	}
	inSync := *live
	inSync.Body = nil
	return &inSync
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
