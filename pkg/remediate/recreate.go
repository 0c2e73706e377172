package remediate

import (
	"cmp"
	"context"
	"encoding/json"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Recreate brings back a deleted object on its deployer's behalf: with t.Tracking, and with fields that
// the deployer's next release will not conflict with. It returns ErrChanged if the object exists.
func (w *Writer) Recreate(ctx context.Context, t Target) (Outcome, error) {
	g, err := w.newGuard(t, true)
	if err != nil {
		return Outcome{}, err
	}
	content, err := object.Decode(t.Input.Desired)
	if err != nil {
		return Outcome{}, err
	}
	tracked := t
	tracked.Input.Desired, err = json.Marshal(put(content, nil, g.absentTracking()...))
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := w.create(ctx, tracked, ApplyOptions{Restore: true})
	if err != nil {
		return outcome, err
	}
	t.Input.Live = outcome.Live
	op, err := w.begin(t, nil, ApplyManager)
	if err != nil {
		return outcome, err
	}
	return outcome, op.disown(ctx)
}

// ReasonNotToRecreate says why [Writer.Recreate] would refuse a manifest, or returns "". It sends no request.
func ReasonNotToRecreate(comparator *compare.Comparator, t Target) string {
	g, err := (&Writer{comparator: comparator}).newGuard(t, true)
	if err != nil {
		return err.Error()
	}
	return cmp.Or(g.unsubstituted(nil), g.placeholderSecret())
}

// absentTracking returns those of the deployer's labels and annotations that neither the object nor its manifest has.
func (g *guard) absentTracking() (values []assignment) {
	for part, marks := range map[string]map[string]string{"labels": g.Tracking.Labels, "annotations": g.Tracking.Annotations} {
		for key, value := range marks {
			path := fieldpath.MakePathOrDie("metadata", part, key)
			_, isLive := g.liveAt(path)
			if _, isDeclared := g.declaredAt(path); !isLive && !isDeclared {
				values = append(values, assignment{path, value})
			}
		}
	}
	return values
}
