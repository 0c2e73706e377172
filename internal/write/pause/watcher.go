package pause

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Watcher follows the pauses that may cover the objects it is told of. It is safe for concurrent use.
type Watcher struct {
	client       *informer.Client
	store        *Store
	ownNamespace string
	// selectionChanged is sent when a namespace gains its first object, or loses its last.
	selectionChanged wake.Signal

	mu         sync.Mutex
	namespaces map[string]*namespacePauses
}

type namespacePauses struct {
	users  int
	pauses pausesByKey
	err    error
}

// NewWatcher returns a Watcher for a driftd that runs in ownNamespace.
func NewWatcher(client *informer.Client, store *Store, ownNamespace string) *Watcher {
	return &Watcher{
		client: client, store: store, ownNamespace: ownNamespace,
		selectionChanged: wake.NewSignal(), namespaces: map[string]*namespacePauses{},
	}
}

// Follow starts to follow an object's pauses. It does not block.
func (w *Watcher) Follow(id object.ID) { w.count(id, 1) }

// Unfollow undoes one Follow.
func (w *Watcher) Unfollow(id object.ID) { w.count(id, -1) }

func (w *Watcher) count(id object.ID, users int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, at := range locations(id, w.ownNamespace) {
		s := w.namespaces[at.namespace]
		if s == nil {
			s = &namespacePauses{err: informer.ErrPending}
			w.namespaces[at.namespace] = s
		}
		s.users += users
		if s.users == 0 || s.users == users {
			w.selectionChanged.Send()
		}
	}
}

// Run watches until ctx ends. It calls changed, which must not block, whenever an answer may be different.
func (w *Watcher) Run(ctx context.Context, changed func()) {
	// With this selector, access to the one name is enough.
	watch := w.client.Start(ctx, informer.ConfigMaps, informer.Options{
		FieldSelector: "metadata.name=" + ConfigMap,
		Typed:         &informer.Typed{Example: &corev1.ConfigMap{}},
		Handler: func(event informer.Event) {
			if event.Name != "" {
				w.observe(event)
				changed()
			}
		},
	})
	defer watch.Stop()
	for wake.Wait(ctx, w.selectionChanged) {
		watch.Want(w.selection())
	}
}

func (w *Watcher) selection() informer.Selection {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.namespaces, func(_ string, s *namespacePauses) bool { return s.users == 0 })
	selection := informer.Selection{}
	for namespace := range w.namespaces {
		selection[namespace] = []string{ConfigMap}
	}
	return selection
}

func (w *Watcher) observe(event informer.Event) {
	var data map[string]string
	if event.Err == nil && event.Live != nil {
		// A lister's only error is that the object is absent, and a later event then says so.
		if stored, err := event.Listers.ConfigMaps().ConfigMaps(event.Namespace).Get(ConfigMap); err == nil {
			data = stored.Data
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch s := w.namespaces[event.Namespace]; {
	case s == nil:
	case event.Err != nil:
		s.err = unreadable(event.Namespace, event.Err) // the pauses last seen still show
	default:
		s.pauses, s.err = parseAll(event.Namespace, data), nil
	}
}

// FetchCovering is Covering by the server's answer. The watch may lag behind that of an object.
func (w *Watcher) FetchCovering(ctx context.Context, id object.ID) (*Pause, error) {
	return w.store.NewReader().Covering(ctx, id, w.ownNamespace)
}

// Covering returns the longest pause that covers an object, or nil. If it cannot
// be sure that there is none, it returns why, or informer.ErrPending.
func (w *Watcher) Covering(id object.ID, now time.Time) (*Pause, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return covering(id, w.ownNamespace, now, func(namespace string) (pausesByKey, error) {
		if s := w.namespaces[namespace]; s != nil {
			return s.pauses, s.err
		}
		return nil, informer.ErrPending
	})
}

// List returns all the pauses in force, and why others cannot be read, by namespace.
func (w *Watcher) List(now time.Time) (pauses []Pause, errs []error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, namespace := range slices.Sorted(maps.Keys(w.namespaces)) {
		s := w.namespaces[namespace]
		if s.err != nil && !errors.Is(s.err, informer.ErrPending) {
			errs = append(errs, s.err)
		}
		for _, p := range s.pauses {
			if p.holdsAt(now) {
				pauses = append(pauses, p)
			}
		}
	}
	slices.SortFunc(pauses, func(a, b Pause) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Key, b.Key))
	})
	return pauses, errs
}
