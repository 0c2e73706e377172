package pause

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/configmap"
	"github.com/driftd/driftd/pkg/object"
)

const (
	manager        = "driftd-pause"
	requestTimeout = 30 * time.Second
)

// Store reads and writes pauses on the API server.
type Store struct {
	client corev1client.ConfigMapsGetter
}

// NewStore returns a Store. It sends no request.
func NewStore(config *rest.Config) (*Store, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS, config.RateLimiter = requestTimeout, -1, nil
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("set up a client for pauses: %w", err)
	}
	return &Store{client}, nil
}

// Put adds a pause, or replaces the one with its key.
func (s *Store) Put(ctx context.Context, p Pause) error {
	return s.edit(ctx, p.Namespace, func(data map[string]string) {
		forget(data, p.Key)
		data[p.Key] = p.value()
	})
}

// Remove ends a pause, and reports whether one was in force.
func (s *Store) Remove(ctx context.Context, namespace, key string) (found bool, err error) {
	err = s.edit(ctx, namespace, func(data map[string]string) { found = forget(data, key) })
	return found, err
}

func forget(data map[string]string, key string) bool {
	before := len(data)
	maps.DeleteFunc(data, func(other, _ string) bool { return strings.EqualFold(other, key) })
	return len(data) < before
}

// edit changes a namespace's entries, and clears out those that have expired.
func (s *Store) edit(ctx context.Context, namespace string, change func(data map[string]string)) error {
	client := s.client.ConfigMaps(namespace)
	err := configmap.RetryOnRace(func() error {
		stored, err := configmap.Get(ctx, client, ConfigMap)
		if err != nil {
			return err
		}
		data := map[string]string{}
		for key, value := range stored.Data {
			if parse(namespace, key, value).holdsAt(time.Now()) {
				data[key] = value
			}
		}
		change(data)
		if maps.Equal(data, stored.Data) {
			return nil
		}
		stored.Data = data
		_, err = configmap.Put(ctx, client, stored, manager)
		return err
	})
	if err != nil {
		return fmt.Errorf("write ConfigMap %s/%s: %w", namespace, ConfigMap, err)
	}
	return nil
}

func unreadable(namespace string, err error) error {
	return fmt.Errorf("read the pauses in ConfigMap %s/%s: %w", namespace, ConfigMap, err)
}

// Reader asks the server for pauses, once for each namespace. It is for one goroutine.
type Reader struct {
	store   *Store
	answers map[string]namespacePauses
}

// NewReader returns a Reader. It sends no request.
func (s *Store) NewReader() *Reader { return &Reader{store: s, answers: map[string]namespacePauses{}} }

// Covering returns the longest pause that covers an object, or nil. OwnNamespace is driftd's.
func (r *Reader) Covering(ctx context.Context, id object.ID, ownNamespace string) (*Pause, error) {
	return covering(id, ownNamespace, time.Now(), func(namespace string) (pausesByKey, error) {
		if _, asked := r.answers[namespace]; !asked {
			r.answers[namespace] = r.store.read(ctx, namespace)
		}
		return r.answers[namespace].pauses, r.answers[namespace].err
	})
}

func (s *Store) read(ctx context.Context, namespace string) namespacePauses {
	stored, err := configmap.Get(ctx, s.client.ConfigMaps(namespace), ConfigMap)
	if err != nil {
		return namespacePauses{err: unreadable(namespace, err)}
	}
	return namespacePauses{pauses: parseAll(namespace, stored.Data)}
}
