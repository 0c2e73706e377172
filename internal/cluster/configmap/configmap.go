// Package configmap reads and writes the ConfigMaps that driftd keeps, which need not exist yet.
package configmap

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// Get reads a ConfigMap. If there is none, it returns an empty one with no resourceVersion.
func Get(ctx context.Context, client corev1client.ConfigMapInterface, name string) (*corev1.ConfigMap, error) {
	stored, err := client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
	}
	return stored, err
}

// Put creates or updates what Get returned. It fails if somebody else has written since.
func Put(
	ctx context.Context, client corev1client.ConfigMapInterface, next *corev1.ConfigMap, manager string,
) (*corev1.ConfigMap, error) {
	if next.ResourceVersion == "" {
		return client.Create(ctx, next, metav1.CreateOptions{FieldManager: manager})
	}
	return client.Update(ctx, next, metav1.UpdateOptions{FieldManager: manager})
}

// IsRace reports whether Put failed because somebody else wrote first.
func IsRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// RetryOnRace repeats a Get and a Put while somebody else writes between them.
func RetryOnRace(edit func() error) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 30
	return retry.OnError(backoff, IsRace, edit)
}
