// Package applyset keeps an ApplySet: it records the members in the set's parent,
// locks the set against other applies, and prunes what is no longer declared.
package applyset

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// ObjectWriter is what a Writer needs of a [remediate.Writer].
type ObjectWriter interface {
	Apply(context.Context, remediate.Target, remediate.ApplyOptions) (remediate.Outcome, error)
	Get(context.Context, schema.GroupVersionResource, object.ID) (*object.Live, error)
	Client() rest.Interface
}

// Writer orders the writes to one ApplySet, so that no member is ever out of
// a prune's reach. For a set with no name it only applies.
//
// It remembers what it has recorded, so make a new one for each run. Record and
// Apply are safe for concurrent use.
type Writer struct {
	objects ObjectWriter
	set     membership.Set
	// lock is nil unless it is held.
	lock *lock
	// parentVersion is the parent's resourceVersion at Observe, or "" if it was absent.
	parentVersion string

	mu sync.Mutex
	// recorded holds IDs without their names.
	recorded map[object.ID]bool
}

// NewWriter returns a Writer for one set. It sends no request.
func NewWriter(objects ObjectWriter, set membership.Set) *Writer {
	return &Writer{objects: objects, set: set, recorded: map[object.ID]bool{}}
}

// Record lists the kinds and namespaces of these objects in the parent. Apply
// does so too, but one call for many objects saves writes.
func (w *Writer) Record(ctx context.Context, ids ...object.ID) error {
	if w.set.Name == "" {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	ids = slices.DeleteFunc(slices.Clone(ids), func(id object.ID) bool { return w.recorded[unnamed(id)] })
	if len(ids) == 0 {
		return nil
	}
	if err := w.parent().record(ctx, ids, true); err != nil {
		return err
	}
	for _, id := range ids {
		w.recorded[unnamed(id)] = true
	}
	return nil
}

func unnamed(id object.ID) object.ID {
	id.Name = ""
	return id
}

// MustPrecedeParent reports whether the target is the absent Namespace that is
// to hold the parent. Nothing can be recorded or locked until it is applied.
func (w *Writer) MustPrecedeParent(t remediate.Target) bool {
	return w.set.Name != "" && t.Input.Live == nil && t.Input.ID == object.ID{Kind: "Namespace", Name: w.set.Namespace}
}

// Apply records an object and then applies it as a member. It ignores options.Set.
func (w *Writer) Apply(
	ctx context.Context, t remediate.Target, options remediate.ApplyOptions,
) (remediate.Outcome, error) {
	options.Set = w.set
	if options.DryRun {
		return w.objects.Apply(ctx, t, options)
	}
	if w.MustPrecedeParent(t) {
		outcome, err := w.objects.Apply(ctx, t, options)
		if err != nil {
			return outcome, err
		}
		return outcome, w.Record(ctx, t.Input.ID)
	}
	if err := w.lock.check(ctx); err != nil {
		return remediate.Outcome{}, err
	}
	if err := w.Record(ctx, t.Input.ID); err != nil {
		return remediate.Outcome{}, err
	}
	return w.objects.Apply(ctx, t, options)
}
