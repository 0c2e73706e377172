package gitops

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// watchKey is a kind, and a name if the watch is of the objects with that name alone.
// The name informer.AllNamespaces stands for a watch of the whole cluster.
type watchKey struct {
	kind     schema.GroupKind
	name     string
	metadata bool
	// labels is the selector of a Query.
	labels string
}

type watch struct {
	*informer.Informer
	// namespaces are those selected. Each is true if it has been used since the last dropUnused.
	namespaces map[string]bool
}

// watchKind watches all objects of a kind in the namespaces. It returns nil if the kind is not served.
func (c *cluster) watchKind(kind schema.GroupKind, namespaces ...string) (*watch, error) {
	resource, err := c.resource(kind)
	switch {
	case err != nil && informer.Reason(err) == informer.ReasonUnknownKind:
		return nil, nil
	case err != nil:
		return nil, err
	case namespaces[0] == informer.AllNamespaces: // an identity that is refused goes on with less
		key := watchKey{kind: kind, name: informer.AllNamespaces}
		return c.watch(key, resource, informer.Options{Optional: true}, namespaces...), nil
	}
	return c.watch(watchKey{kind: kind}, resource, informer.Options{}, namespaces...), nil
}

func (c *cluster) watch(key watchKey, resource informer.Resource, options informer.Options, namespaces ...string) *watch {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.watches[key]
	if w == nil {
		options.Handler = c.handle
		w = &watch{Informer: c.client.Start(c.ctx, resource, options), namespaces: map[string]bool{}}
		c.watches[key] = w
	}
	before := len(w.namespaces)
	for _, namespace := range namespaces {
		w.namespaces[namespace] = true
	}
	if len(w.namespaces) != before {
		w.Want(w.selection())
	}
	return w
}

func (w *watch) selection() informer.Selection {
	selection := informer.Selection{}
	for namespace := range w.namespaces {
		selection[namespace] = nil
	}
	return selection
}

// handle is each informer's handler.
func (c *cluster) handle(informer.Event) {
	c.eventMu.Lock()
	defer c.eventMu.Unlock()
	close(c.event)
	c.event = make(chan struct{})
	c.changed.Send()
}

// await repeats a read after each event, until it has an answer.
func await[T any](ctx context.Context, c *cluster, read func() (T, error)) (T, error) {
	for {
		c.eventMu.Lock()
		event := c.event
		c.eventMu.Unlock()
		value, err := read()
		if !errors.Is(err, informer.ErrPending) {
			return value, err
		}
		select {
		case <-event:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}

// reads returns what is being watched, in the form of source.Snapshot.Reads.
func (c *cluster) reads() (reads []object.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, w := range c.watches {
		if key.labels != "" && key.kind.Kind == "Secret" { // RBAC knows no labels, and a build does without them
			continue
		}
		for namespace := range w.namespaces {
			if namespace == informer.AllNamespaces {
				reads = append(reads, build.NewID(key.kind, "", ""))
			} else {
				reads = append(reads, build.NewID(key.kind, namespace, key.name))
			}
		}
	}
	return reads
}

// dropUnused ends the watches that nothing has read since the last call.
func (c *cluster) dropUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, w := range c.watches {
		before := len(w.namespaces)
		maps.DeleteFunc(w.namespaces, func(_ string, used bool) bool { return !used })
		for namespace := range w.namespaces {
			w.namespaces[namespace] = false
		}
		if len(w.namespaces) == 0 {
			w.Stop()
			delete(c.watches, key)
		} else if len(w.namespaces) != before {
			w.Want(w.selection())
		}
	}
}

func (c *cluster) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.watches {
		w.Stop()
	}
}
