package engine

import (
	"errors"
	"time"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Verdict is what a writer needs to know of one object. Nothing in it may be modified.
type Verdict struct {
	Object *report.Object
	// Manifest and Policy are nil for an orphan.
	Manifest *manifest.Object
	Policy   *source.Policy
	Resource informer.Resource
	// Input has the latest version seen. An orphan's has only ID, APIVersion and the Live's metadata.
	Input compare.Input
	// Result is empty for an object that could not be compared.
	Result compare.Result
	// History has an entry for each of Result.Findings. It is nil for an object that is in sync or unknown.
	History *attribution.History
	// Current is false while the watch of the object or of its autoscalers reconnects, or while a change
	// awaits its verdict. Nothing may be written then. Unless the object is in sync, a Change follows.
	Current bool
}

// Verdict returns the verdict on an object, or false if it has had none.
func (e *Engine) Verdict(id object.ID) (Verdict, bool) {
	e.table.mu.Lock()
	var r record
	if found := e.table.records[id]; found != nil {
		r = *found
	}
	overdue := e.table.overdueSince(&r, time.Since(e.table.started)) != 0
	e.table.mu.Unlock()
	s, d := r.state, r.declaration
	if s.object == nil || d.isZero() {
		return Verdict{}, false
	}
	v := Verdict{Object: s.object, Current: !r.queued && !s.pending && !overdue}
	if d.orphan != nil {
		v.Resource = d.orphan.Resource
		v.Input = compare.Input{ID: id, APIVersion: s.object.APIVersion, Live: d.orphan.Live}
		return v, true
	}

	v.Manifest, v.Policy, v.Resource = d.manifest, d.application.policy, d.kind.Resource
	v.Input, _ = e.worker.evaluator.input(id, d, s.live)
	v.Current = v.Current && d.watch() != nil && d.watch().informer.Connected(id.Namespace) &&
		(!d.kind.scalable() || e.autoscalers.Connected(id.Namespace))
	if outcome := s.last.outcome; outcome != nil && s.object.State != report.Unknown {
		v.Result, v.History = outcome.result, outcome.history
		if outcome.dryRun != nil {
			v.Input.DryRun = outcome.dryRun.answer
		}
	}
	return v, true
}

// Compare judges another version of a verdict's object, such as the answer to a write.
func (e *Engine) Compare(v Verdict, live *object.Live) (compare.Result, error) {
	if v.Manifest == nil {
		return compare.Result{}, errors.New("an orphan has no manifest to compare with")
	}
	v.Input.Live = live
	return e.worker.evaluator.judge(v.Input)
}
