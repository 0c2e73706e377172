package remediate

import (
	"context"
	"slices"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// splitResizes parts the findings on a Pod's CPU and memory, which only its
// resize subresource may change, from the rest.
func splitResizes(t Target, findings []compare.Finding) (resizes, rest []compare.Finding) {
	if t.Input.ID.GroupKind().String() != "Pod" {
		return nil, findings
	}
	for _, f := range findings {
		// The path is .spec.containers[name].resources, or that of an init container.
		if len(f.Path) > 3 && slices.Contains([]string{"resources", "resizePolicy"}, fields.LastName(f.Path[:4])) {
			resizes = append(resizes, f)
		} else {
			rest = append(rest, f)
		}
	}
	return resizes, rest
}

// tryResize plans a resize, and returns an error if the server would refuse it.
func (w *Writer) tryResize(ctx context.Context, t Target, findings []compare.Finding) (*operation, error) {
	t.subresource = "resize"
	op, err := w.begin(t, findings, RepairManager)
	if err != nil {
		return nil, err
	}
	return op, op.dryRunPatch(ctx)
}

// resize undoes findings on a Pod's resources, and returns the target as it is afterwards.
func (w *Writer) resize(ctx context.Context, t Target, findings []compare.Finding) (Target, Outcome, error) {
	op, err := w.tryResize(ctx, t, findings)
	if err == nil {
		err = op.store(ctx, op.asPatch)
	}
	if err != nil {
		return t, Outcome{}, err
	}
	outcome, err := op.outcome(op.live)
	if err != nil {
		return t, outcome, err
	}
	t.Input.Live = op.live
	t.Result, err = t.Judge(op.live)
	return t, outcome, err
}
