package remediate

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/pkg/object"
)

// ErrNotMember says that an object has left the set, or was replaced, since it was found.
var ErrNotMember = errors.New("it is no longer the member of the set that was found")

// Precious reports whether deleting an object destroys more than the object: other objects, or data.
func Precious(id object.ID) bool {
	return slices.Contains([]string{"Namespace", "CustomResourceDefinition.apiextensions.k8s.io",
		"PersistentVolume", "PersistentVolumeClaim"}, id.GroupKind().String())
}

// KeepMark returns the annotation, if any, by which an object asks Helm, Argo CD or Flux never to prune it.
func KeepMark(live *object.Live) string {
	annotations := metadataOf(live).Annotations
	for _, mark := range [][2]string{
		{"helm.sh/resource-policy", "keep"},
		{"argocd.argoproj.io/sync-options", "Prune=false"},
		{"kustomize.toolkit.fluxcd.io/prune", "disabled"},
	} {
		if strings.Contains(annotations[mark[0]], mark[1]) {
			return mark[0] + ": " + mark[1]
		}
	}
	return ""
}

// Prune deletes the very object in t.Input.Live, if it is still a member of the
// set. One that is gone already is no error. Of the target it needs only the
// resource, the ID and the object's metadata.
func (w *Writer) Prune(ctx context.Context, t Target, options ApplyOptions) error {
	live := t.Input.Live
	for range maxConflicts {
		if live.UID != t.Input.Live.UID || !options.Set.Contains(live) {
			return ErrNotMember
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
