package remediate

import (
	"context"
	"slices"

	"github.com/driftd/driftd/internal/fields"
)

// Protect stores a Protection on the object in place of any other. An empty one
// removes the entry. The content does not change, and it takes only the right to patch.
func (w *Writer) Protect(ctx context.Context, t Target, p fields.Protection) error {
	op, err := w.begin(t, nil, fields.ProtectManager)
	if err != nil {
		return err
	}
	build := op.asOwners(func(all owners) (owners, bool) {
		others := slices.DeleteFunc(all, func(o fields.Entry) bool { return o.Name == fields.ProtectManager })
		return others.grant(op.entry, p.Encode()), len(others) > 0 // a first entry would turn tracking on
	})
	// A mutating webhook sees this write too, and must not get to start a rollout by it.
	result, err := op.send(ctx, asDryRun(build), op.sameContent)
	if err != nil {
		return err
	}
	ownership, err := fields.ParseManaged(result)
	if err != nil {
		return err
	}
	if stored, _ := ownership.Protection(); !stored.Equal(p) || !op.plan.reachedBy(result) {
		return unprocessable("the server would not store the entry as it is, or would change the object")
	}
	return op.store(ctx, build)
}
