package pause

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/pkg/object"
)

// Reader answers for many objects in one run of a command. It asks the server once
// for each namespace, and is for one goroutine.
type Reader struct {
	store   *Store
	answers map[string]answer
}

type answer struct {
	pauses pausesByKey
	err    error
}

// NewReader returns a Reader. It sends no request.
func (s *Store) NewReader() *Reader { return &Reader{store: s, answers: map[string]answer{}} }

// Covering returns the longest pause that covers an object, or nil. OwnNamespace is driftd's.
func (r *Reader) Covering(ctx context.Context, id object.ID, ownNamespace string) (*Pause, error) {
	return covering(id, ownNamespace, time.Now(), func(namespace string) (pausesByKey, error) {
		if _, asked := r.answers[namespace]; !asked {
			r.answers[namespace] = r.read(ctx, namespace)
		}
		return r.answers[namespace].pauses, r.answers[namespace].err
	})
}

func (r *Reader) read(ctx context.Context, namespace string) answer {
	stored, err := r.store.client.ConfigMaps(namespace).Get(ctx, ConfigMap, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return answer{}
	case err != nil:
		return answer{err: unreadable(namespace, err)}
	}
	return answer{pauses: parseAll(namespace, stored.Data)}
}
