package remediate

import (
	"context"
	"encoding/json"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/object"
)

// Recreate brings back a deleted object on its deployer's behalf: with t.Tracking, and with fields that
// the deployer's next release will not conflict with. It returns ErrChanged if the object exists.
func (w *Writer) Recreate(ctx context.Context, t Target) (Outcome, error) {
	g, err := rules.NewWrite(t.Subject, rules.ForRepair)
	if err != nil {
		return Outcome{}, err
	}
	content, err := object.Decode(t.Input.Desired)
	if err != nil {
		return Outcome{}, err
	}
	tracked := t
	tracked.Input.Desired, err = json.Marshal(put(content, nil, absentTracking(g, t.Tracking)...))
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

// absentTracking returns those of the deployer's labels and annotations that neither the object nor its manifest has.
func absentTracking(g *rules.Write, tracking knowntools.Metadata) (values []assignment) {
	for part, marks := range map[string]map[string]string{"labels": tracking.Labels, "annotations": tracking.Annotations} {
		for key, value := range marks {
			path := fieldpath.MakePathOrDie("metadata", part, key)
			_, isLive := fields.Lookup(g.Live, path)
			if _, isDeclared := fields.Lookup(g.Declared, path); !isLive && !isDeclared {
				values = append(values, assignment{path, value})
			}
		}
	}
	return values
}
