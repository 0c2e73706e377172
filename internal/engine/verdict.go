package engine

import (
	"errors"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Verdict is what a writer needs to know of one object. Nothing in it may be modified.
type Verdict struct {
	Object *report.Object
	// Manifest is nil for an orphan.
	Manifest *manifest.Object
	Resource informer.Resource
	// Input has the latest version seen. An orphan's has only ID, APIVersion and the Live's metadata.
	Input compare.Input
	// Result is empty for an object that could not be compared.
	Result compare.Result
	// Origins has one element for each of Result.Findings.
	Origins []Origin
	// Current is false while the watch of the object or of its autoscalers reconnects, or while a change
	// awaits its verdict. Nothing may be written then. Unless the object is in sync, a Change follows.
	Current bool
}

// Verdict returns the verdict on an object, or false if it has had none.
func (e *Engine) Verdict(id object.ID) (Verdict, bool) {
	e.mu.Lock()
	var r record
	if found := e.records[id]; found != nil {
		r = *found
	}
	e.mu.Unlock()
	v, d := r.verdict, r.declaration
	if v.object == nil || d == (declaration{}) {
		return Verdict{}, false
	}
	verdict := Verdict{Object: v.object, Current: !r.queued && !v.pending}
	if d.orphan != nil {
		verdict.Resource = d.orphan.resource
		verdict.Input = compare.Input{ID: id, APIVersion: v.object.APIVersion, Live: d.orphan.live}
		return verdict, true
	}

	verdict.Manifest, verdict.Resource = d.manifest, d.kind.resource
	verdict.Input, _ = e.input(id, d.manifest, d.kind, v.live)
	verdict.Current = verdict.Current && d.watch() != nil && d.watch().informer.Current(id.Namespace) &&
		(!d.kind.scalable() || e.autoscalers.current(id.Namespace))
	if b := v.basis; b.detail != nil && v.object.State != report.Unknown {
		verdict.Result = b.result
		for _, s := range b.stories {
			verdict.Origins = append(verdict.Origins, s.origin)
		}
		if b.dryRun != nil {
			verdict.Input.DryRun = b.dryRun.answer
		}
	}
	return verdict, true
}

// Compare judges another version of a verdict's object, such as the answer to a write.
func (e *Engine) Compare(v Verdict, live *object.Live) (compare.Result, error) {
	if v.Manifest == nil {
		return compare.Result{}, errors.New("an orphan has no manifest to compare with")
	}
	v.Input.Live = live
	return e.options.Comparator.Compare(v.Input)
}

// Comparator returns the comparator that the engine judges with.
func (e *Engine) Comparator() *compare.Comparator { return e.options.Comparator }
