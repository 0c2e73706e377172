package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// ErrNotMember says that an object has left the set, or was replaced, since it was found.
var ErrNotMember = errors.New("it is no longer the member of the set that was found")

// KeptError says that an object was not pruned, since that would do harm.
type KeptError struct {
	Reason string
	// InUse is set if something still uses the object, which a rollout may end.
	InUse bool
}

func (e *KeptError) Error() string { return e.Reason }

// KeepMark returns the label or annotation, if any, by which an object asks its deployer never to prune it.
func KeepMark(live *object.Live) string { return keepMark(nil, metadataOf(live)) }

// keepMark reads the built-in tools' marks if known is nil.
func keepMark(known *knowntools.Table, meta metav1.ObjectMeta) string {
	return known.KeepMark(knowntools.Metadata{Labels: meta.Labels, Annotations: meta.Annotations})
}

// successor returns the manager of a deployer that has written the object since driftd last did, or "".
// A team that moves an object to Helm or Flux drops its manifest too, and does not mean to delete it.
func successor(known *knowntools.Table, live *object.Live) string {
	var last int64
	for _, m := range live.Managers {
		if m.Name == ApplyManager {
			last = max(last, m.Unix)
		}
	}
	for _, m := range live.Managers {
		writer := known.Manager(m.Name, m.Operation == opApply)
		if m.Unix > last && m.Subresource == "" && m.Name != RepairManager && writer.Class == knowntools.Deployer && (writer.Tool == nil || !writer.Tool.Manual) {
			return m.Name
		}
	}
	return ""
}

func (w *Writer) knownTools() *knowntools.Table {
	if w.comparator == nil {
		return nil
	}
	return w.comparator.Tools()
}

// deleteMember deletes an object, by a request that holds only for a version that it has checked.
func (w *Writer) deleteMember(ctx context.Context, t Target, options ApplyOptions) error {
	live := t.Input.Live
	for range maxConflicts {
		if live.UID != t.Input.Live.UID || !options.Set.Contains(live) {
			return ErrNotMember
		}
		if mark := keepMark(w.knownTools(), metadataOf(live)); mark != "" {
			return &KeptError{Reason: "it is marked " + mark}
		}
		err := w.delete(ctx, t, live, options.DryRun)
		if apierrors.IsNotFound(err) {
			return nil
		}
		if !apierrors.IsConflict(err) {
			return explain(err, t.Input)
		}
		if live, err = w.get(ctx, t); err != nil || live == nil || live.Terminating {
			return explain(err, t.Input)
		}
	}
	return ErrChanged
}

func (w *Writer) delete(ctx context.Context, t Target, live *object.Live, dryRun bool) error {
	// Without a policy, a Job's pods would outlive it.
	options := metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     &metav1.Preconditions{UID: new(types.UID(live.UID)), ResourceVersion: &live.ResourceVersion},
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	return w.request(http.MethodDelete, t).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}
