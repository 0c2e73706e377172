package remediate

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// Protect stores a Protection on the object in place of any other. An empty one
// removes the entry. The content does not change, and it takes only the right to patch.
func (w *Writer) Protect(ctx context.Context, t Target, p fields.Protection) error {
	op, err := w.begin(t, nil, fields.ProtectManager)
	if err != nil {
		return err
	}
	build := func() (write, error) {
		all, err := ownersOf(op.live)
		if err != nil {
			return write{}, err
		}
		others := slices.DeleteFunc(all, func(o fields.Entry) bool { return o.Name == fields.ProtectManager })
		if len(others) == 0 {
			return write{}, &Error{Code: http.StatusUnprocessableEntity, Message: "the object has no other managed fields"}
		}
		entry := object.Manager{
			Name: fields.ProtectManager, Operation: opApply, APIVersion: t.Input.APIVersion, Unix: time.Now().Unix(),
		}
		return op.asOwners(others.grant(entry, p.Encode()))
	}
	// A mutating webhook sees this write too, and must not get to start a rollout by it.
	result, err := op.send(ctx, dry(build), op.sameContent)
	if err != nil {
		return err
	}
	ownership, err := fields.ParseManaged(result)
	if err != nil {
		return err
	}
	if stored, _ := ownership.Protection(); !stored.Equal(p) || !op.plan.reachedBy(result) {
		return &Error{Code: http.StatusUnprocessableEntity, Message: "the server would not store the entry as it is, or would change the object"}
	}
	return op.store(ctx, build)
}
