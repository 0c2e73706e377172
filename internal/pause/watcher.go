package pause

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Watcher follows the pauses that may cover the objects it is told of. It is safe for concurrent use.
type Watcher struct {
	client  *informer.Client
	home    string
	changed func()
	// reselect is signalled when a namespace gains its first object, or loses its last.
	reselect chan struct{}

	mu     sync.Mutex
	spaces map[string]*space
}

type space struct {
	users int
	sheet sheet
	err   error
}

// NewWatcher returns a Watcher for a driftd whose own namespace is home. It
// calls changed, which must not block, whenever an answer may be different.
func NewWatcher(client *informer.Client, home string, changed func()) *Watcher {
	return &Watcher{client: client, home: home, changed: changed, reselect: make(chan struct{}, 1), spaces: map[string]*space{}}
}

// Follow starts to follow an object's pauses. It does not block.
func (w *Watcher) Follow(id object.ID) { w.count(id, 1) }

// Unfollow undoes one Follow.
func (w *Watcher) Unfollow(id object.ID) { w.count(id, -1) }

func (w *Watcher) count(id object.ID, users int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, at := range places(id, w.home) {
		s := w.spaces[at.namespace]
		if s == nil {
			s = &space{err: informer.ErrPending}
			w.spaces[at.namespace] = s
		}
		if s.users += users; s.users == 0 || s.users == users {
			select {
			case w.reselect <- struct{}{}:
			default:
			}
		}
	}
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	configMaps := informer.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), Kind: "ConfigMap", Namespaced: true}
	// With this selector, access to the one name is enough.
	watch := w.client.Start(ctx, configMaps, informer.Options{FieldSelector: "metadata.name=" + ConfigMap, Handler: w.observe})
	defer watch.Stop()
	for {
		select {
		case <-w.reselect:
			watch.Want(w.selection())
		case <-ctx.Done():
			return
		}
	}
}

func (w *Watcher) selection() informer.Selection {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.spaces, func(_ string, s *space) bool { return s.users == 0 })
	selection := informer.Selection{}
	for namespace := range w.spaces {
		selection[namespace] = []string{ConfigMap}
	}
	return selection
}

func (w *Watcher) observe(event informer.Event) {
	if event.Name == "" {
		return
	}
	var stored struct{ Data map[string]string }
	err := event.Err
	if event.Live != nil {
		err = json.Unmarshal(event.Live.Body, &stored)
	}
	w.mu.Lock()
	if s := w.spaces[event.Namespace]; s != nil {
		if s.err = nil; err != nil {
			s.err = unreadable(event.Namespace, err) // the pauses last seen still show
		} else {
			s.sheet = newSheet(event.Namespace, stored.Data)
		}
	}
	w.mu.Unlock()
	w.changed()
}

// Covering returns the longest pause that covers an object, or nil. If it cannot
// be sure that there is none, it returns why, or informer.ErrPending.
func (w *Watcher) Covering(id object.ID, now time.Time) (*Pause, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return covering(id, w.home, now, func(namespace string) (sheet, error) {
		if s := w.spaces[namespace]; s != nil {
			return s.sheet, s.err
		}
		return nil, informer.ErrPending
	})
}

// Survey returns all the pauses in force, and why others cannot be read, by namespace.
func (w *Watcher) Survey(now time.Time) (pauses []Pause, errs []error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, namespace := range slices.Sorted(maps.Keys(w.spaces)) {
		s := w.spaces[namespace]
		if s.err != nil && !errors.Is(s.err, informer.ErrPending) {
			errs = append(errs, s.err)
		}
		for _, p := range s.sheet {
			if p.holdsAt(now) {
				pauses = append(pauses, p)
			}
		}
	}
	slices.SortFunc(pauses, func(a, b Pause) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Key, b.Key)) })
	return pauses, errs
}
