// Package undo takes back what was done by hand to some objects. It decides
// by the rules of the daemon's repairs, and writes as they do.
package undo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// Options says what to undo, and how.
type Options struct {
	// Fields, if there are any, are the only paths to undo, with all beneath them. They are written as in the report.
	Fields []string
	// ByPattern is set if globs or labels chose the objects. A missing object of
	// plain files is then not created, since it may never have been deployed.
	ByPattern bool
	// Writer is nil for a dry run.
	Writer *remediate.Writer
}

// Result is what became of one object, or would in a dry run.
type Result struct {
	Object *report.Object
	// Undone has the fields that were taken back, and Recreated is set if the whole object was.
	Undone    []report.Field
	Recreated bool
	// Left is what was done by hand and stays. NotByHand is whatever else differs.
	Left, NotByHand []report.Left
	// Err is from the last step of a write that has otherwise succeeded.
	Err error
}

// task is the decision on one object.
type task struct {
	Result
	target remediate.Target
	// selection is empty unless the object has findings.
	selection rules.Selection
	// tracking has the deployer's labels and annotations that were removed. They come back with any
	// finding that is undone, or else by a write of their own, unless trackingStays has a reason.
	tracking      []rules.Mark
	trackingStays string
}

// Possible reports whether undo would take anything back in an object. It sends no request.
func Possible(e *engine.Engine, id object.ID) bool {
	v, ok := e.Verdict(id)
	if !ok {
		return false
	}
	return newTask(e, v.Object, Options{}).hasWork()
}

// Run undoes what was done by hand to these objects, and returns a Result for each.
func Run(ctx context.Context, e *engine.Engine, objects []*report.Object, options Options) []Result {
	tasks := make([]*task, len(objects))
	for i, o := range objects {
		tasks[i] = newTask(e, o, options)
		tasks[i].leaveIfHeld(ctx)
	}
	// The others may refer to a deleted object, or be in a deleted Namespace.
	for _, t := range slices.SortedStableFunc(slices.Values(tasks), clusterScopedFirst) {
		if t.Recreated && options.Writer != nil {
			t.record(options.Writer.Recreate(ctx, t.target))
		}
	}
	for _, t := range tasks {
		if len(t.selection.Findings()) > 0 && options.Writer != nil {
			t.leaveRefused(ctx, options.Writer)
		}
	}
	if len(options.Fields) == 0 {
		leaveHalves(tasks)
	}
	results := make([]Result, len(tasks))
	for i, t := range tasks {
		if !t.Recreated && t.hasWork() && options.Writer != nil {
			t.repair(ctx, options.Writer)
		}
		results[i] = t.result()
	}
	return results
}

func clusterScopedFirst(a, b *task) int { return cmp.Compare(a.Object.Namespace, b.Object.Namespace) }

func newTask(e *engine.Engine, o *report.Object, options Options) *task {
	t := &task{Result: Result{Object: o}}
	v, ok := e.Verdict(o.ID())
	switch {
	case o.State == report.InSync && (!ok || v.Manifest == nil):
		return t
	case o.State == report.Unknown:
		t.Left = []report.Left{{Reason: "it cannot be compared: " + o.Message}}
		return t
	case o.State == report.Orphaned:
		t.NotByHand = []report.Left{{Reason: "it is no longer declared, and undo deletes nothing"}}
		return t
	case o.State == report.Undeclared:
		t.Left = []report.Left{{Reason: "it was made by hand, and undo deletes nothing"}}
		return t
	case !ok || v.Manifest == nil:
		t.Left = []report.Left{{Reason: "no source says what was deployed; name its manifests"}}
		return t
	}

	t.target = remediate.NewTarget(e, v)
	if v.Result.Missing {
		t.Recreated = true
		t.leaveAll(t.target.UndoRefusal())
		if len(options.Fields) > 0 {
			t.leaveAll("it is missing, and --field narrows undo to fields")
		}
		t.leaveAll(t.target.ReasonNotToRecreate(options.ByPattern))
		return t
	}
	if len(options.Fields) == 0 {
		t.tracking, t.trackingStays = t.target.RemovedTracking()
	}
	if len(v.Result.Findings) == 0 {
		return t
	}
	// A daemon's engine knows more than the one that a pasted command will start.
	t.target.History = nil
	t.selection = (*rules.Edits)(nil).Next(t.target.Subject, time.Now()).ByHand(options.named())
	t.leaveAll(t.target.UndoRefusal())
	t.selection = t.selection.WithoutHarm(t.target.Subject)
	if options.Writer == nil {
		t.selection = t.selection.Leave(t.target.ExpectedRefusal())
	}
	return t
}

// named returns the test of whether Fields names a path, or nil if there are no Fields.
func (o Options) named() func(fieldpath.Path) bool {
	if len(o.Fields) == 0 {
		return nil
	}
	return func(path fieldpath.Path) bool {
		return slices.ContainsFunc(o.Fields, func(field string) bool { return names(field, path.String()) })
	}
}

func (t *task) hasWork() bool {
	return t.Recreated || len(t.selection.Findings()) > 0 || t.restoresTracking()
}

func (t *task) restoresTracking() bool { return len(t.tracking) > 0 && t.reasonToLeaveTracking() == "" }

// reasonToLeaveTracking keeps a person's write whole: the removal may have come with an edit that stays.
func (t *task) reasonToLeaveTracking() string {
	if len(t.selection.Findings()) > 0 {
		return ""
	}
	if left := t.selection.Left(); len(left) > 0 {
		return cmp.Or(t.trackingStays, "it may be one change with "+left[0].Path+", which is left")
	}
	return t.trackingStays
}

// leaveAll gives up on the object, unless the reason is "".
func (t *task) leaveAll(reason string) {
	t.selection, t.trackingStays = t.selection.LeaveAll(reason), cmp.Or(t.trackingStays, reason)
	if t.Recreated && reason != "" {
		t.Recreated, t.Left = false, []report.Left{{Reason: reason}}
	}
}

func (t *task) leaveIfHeld(ctx context.Context) {
	if !t.hasWork() {
		return
	}
	reason, err := t.target.ReasonToWait(ctx)
	if err != nil {
		reason = err.Error()
	}
	t.leaveAll(reason)
}

// leaveRefused finds by dry runs which writes the server would not let it undo, so that the others can go ahead.
func (t *task) leaveRefused(ctx context.Context, writer *remediate.Writer) {
	writes := t.selection.Writes()
	refusals, err := writer.Refusals(ctx, t.target, writes)
	if err != nil {
		t.fail(err)
		return
	}
	reasons := map[string]string{}
	for i, refusal := range refusals {
		for _, f := range writes[i] {
			if refusal != nil {
				reasons[f.Path.String()] = "the server refused: " + refusal.Error()
			}
		}
	}
	t.selection = t.selection.Leave(func(f compare.Finding) string { return reasons[f.Path.String()] })
}

// leaveHalves leaves the edits that go with something that is left in another of the objects.
func leaveHalves(tasks []*task) {
	var missing []object.ID
	var selections []rules.Selection
	for _, t := range tasks {
		selections = append(selections, t.selection)
		if t.Object.State == report.Missing && !t.Recreated {
			missing = append(missing, t.Object.ID())
		}
	}
	neighbours := rules.NewNeighbours(missing, selections)
	for _, t := range tasks {
		t.selection = t.selection.Among(neighbours)
	}
}

func (t *task) repair(ctx context.Context, writer *remediate.Writer) {
	// The dry runs, and the writes to other objects, have taken time.
	t.leaveIfHeld(ctx)
	if findings := t.selection.Findings(); len(findings) > 0 {
		t.record(writer.Repair(ctx, t.target, findings))
	} else if t.restoresTracking() {
		t.record(writer.RestoreTracking(ctx, t.target))
	}
}

func (t *task) record(outcome remediate.Outcome, err error) {
	if outcome.Live == nil {
		t.fail(err)
		return
	}
	t.Err = err
	for _, f := range outcome.Remaining {
		const reason = "the server accepted the write and stored something else; a mutating webhook may be rewriting it"
		t.Left = append(t.Left, report.Left{Path: f.Path.String(), Reason: reason})
	}
}

func (t *task) fail(err error) {
	if errors.Is(err, remediate.ErrChanged) {
		t.leaveAll("someone has just changed the object; run undo again")
	} else if err != nil {
		t.leaveAll(err.Error())
	}
}

func (t *task) result() Result {
	t.Left, t.NotByHand = append(t.Left, t.selection.Left()...), append(t.NotByHand, t.selection.NotByHand()...)
	stays := map[string]bool{}
	for _, left := range slices.Concat(t.Left, t.NotByHand) {
		stays[left.Path] = true
	}
	if len(t.target.Result.Findings) > 0 {
		isLeft := func(f report.Field) bool { return stays[f.Path] }
		t.Undone = slices.DeleteFunc(slices.Clone(t.target.Object.Fields), isLeft)
	}
	for _, mark := range t.tracking {
		if reason := t.reasonToLeaveTracking(); reason != "" {
			t.Left = append(t.Left, report.Left{Path: mark.Path.String(), Reason: reason})
		} else {
			value := strconv.AppendQuote(nil, mark.Value)
			t.Undone = append(t.Undone, report.Field{Path: mark.Path.String(), Desired: value})
		}
	}
	return t.Result
}
