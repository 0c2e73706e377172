package gitops

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// watchKey says which objects a watch is of.
type watchKey struct {
	kind schema.GroupKind
	// name and labels, if set, narrow the watch to one name or to a label selector.
	name, labels string
	clusterWide  bool
}

type watch struct {
	*informer.Informer
	// selected has the namespaces that are watched, and used has those that were read since the last dropUnused.
	selected, used informer.Selection
}

// watch adds namespaces to a watch, which it starts if need be. It returns nil if the kind is not served.
func (c *cluster) watch(key watchKey, namespaces ...string) (*watch, error) {
	resource, err := c.resource(key.kind)
	switch {
	case err != nil && informer.Reason(err) == informer.ReasonUnknownKind:
		return nil, nil
	case err != nil:
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.watches[key]
	if w == nil {
		// An identity that is refused a search by labels, or the whole cluster, goes on with less.
		optional := key.labels != "" || key.clusterWide
		options := informer.Options{LabelSelector: key.labels, Optional: optional, Handler: c.handle}
		if key.name != "" {
			options.FieldSelector = "metadata.name=" + key.name
		}
		w = &watch{c.client.Start(c.ctx, resource, options), informer.Selection{}, informer.Selection{}}
		c.watches[key] = w
	}
	before := len(w.selected)
	for _, namespace := range namespaces {
		w.selected[namespace], w.used[namespace] = nil, nil
	}
	if len(w.selected) != before {
		w.Want(maps.Clone(w.selected))
	}
	return w, nil
}

// handle is each informer's handler.
func (c *cluster) handle(informer.Event) {
	c.eventMu.Lock()
	defer c.eventMu.Unlock()
	close(c.event)
	c.event = make(chan struct{})
	c.changed()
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
		if !wake.Wait(ctx, event) {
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
		for namespace := range w.selected {
			if key.clusterWide {
				namespace = ""
			}
			reads = append(reads, object.NewID(key.kind, namespace, key.name))
		}
	}
	return reads
}

// dropUnused ends the watches that nothing has read since the last call.
func (c *cluster) dropUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, w := range c.watches {
		if len(w.used) == 0 {
			w.Stop()
			delete(c.watches, key)
		} else if len(w.used) != len(w.selected) {
			w.Want(maps.Clone(w.used))
		}
		w.selected, w.used = w.used, informer.Selection{}
	}
}

func (c *cluster) stop() {
	c.kinds.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.watches {
		w.Stop()
	}
}
