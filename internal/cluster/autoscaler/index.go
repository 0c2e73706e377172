// Package autoscaler knows which autoscalers may scale which objects, whether a manifest declares them or not.
package autoscaler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// Discovery is what an Index needs to know of the server's kinds.
type Discovery interface {
	Preferred(schema.GroupKind) (informer.Resource, error)
	RefreshAfterCRDChange()
}

// Listener hears when Of may have another answer. Its methods must not block or call the Index.
type Listener interface {
	AutoscalersChanged(target object.ID)
	AutoscalersChangedIn(namespace string)
}

// Index finds the autoscalers of an object. One goroutine calls Follow and Stop; the rest is safe for concurrent use.
type Index struct {
	client     *informer.Client
	discovery  Discovery
	listener   Listener
	namespaces sets.Set[string]

	// mu guards the elements of byKind, and the targets that they point to.
	mu sync.Mutex
	// byKind has one element for each of kinds.
	byKind []kindIndex
}

// kindIndex is one kind of autoscaler. It is zero if the server does not have the kind.
type kindIndex struct {
	resource informer.Resource
	informer *informer.Informer
	targets  *targets
	// discoveryErr is set instead if it is not known whether the server has the kind.
	discoveryErr error
}

// NewIndex returns an Index that follows no namespace.
func NewIndex(client *informer.Client, discovery Discovery, listener Listener) *Index {
	return &Index{client: client, discovery: discovery, listener: listener, byKind: make([]kindIndex, len(kinds))}
}

// Follow watches the autoscalers in these namespaces, of each kind that is served.
// Call it again when discovery changes.
func (ix *Index) Follow(ctx context.Context, namespaces sets.Set[string]) {
	moved := !namespaces.Equal(ix.namespaces)
	ix.namespaces = namespaces
	for i, k := range kinds {
		old := ix.byKind[i]
		next := ix.resolve(k)
		if next.resource == old.resource && (next.discoveryErr == nil) == (old.discoveryErr == nil) {
			if moved {
				ix.selectNamespaces(old)
			}
			continue
		}
		if old.informer != nil {
			old.informer.Stop()
		}
		if next.resource != (informer.Resource{}) {
			next.targets = newTargets()
			next.informer = ix.client.Start(ctx, next.resource, informer.Options{
				Optional: true, Typed: k.typed, OnKindChange: ix.discovery.RefreshAfterCRDChange,
				Handler: func(event informer.Event) { ix.observe(k, next.targets, event) },
			})
		}
		ix.mu.Lock()
		ix.byKind[i] = next
		ix.mu.Unlock()
		ix.selectNamespaces(next)
		if old != (kindIndex{}) || next.discoveryErr != nil {
			for namespace := range namespaces {
				ix.listener.AutoscalersChangedIn(namespace)
			}
		}
	}
}

func (ix *Index) resolve(k kind) kindIndex {
	resource, err := ix.discovery.Preferred(k.GroupKind)
	switch {
	case len(ix.namespaces) == 0:
	case err == nil:
		return kindIndex{resource: resource}
	case informer.Reason(err) != informer.ReasonUnknownKind:
		return kindIndex{discoveryErr: fmt.Errorf("look for the kind %s: %w", k.GroupKind, err)}
	}
	return kindIndex{}
}

func (ix *Index) selectNamespaces(k kindIndex) {
	if k.informer == nil {
		return
	}
	selection := informer.Selection{}
	for namespace := range ix.namespaces {
		selection[namespace] = nil
	}
	k.informer.Want(selection)
	ix.mu.Lock()
	defer ix.mu.Unlock()
	k.targets.forgetOutside(ix.namespaces)
}

func (ix *Index) observe(k kind, t *targets, event informer.Event) {
	if event.Name == "" {
		ix.mu.Lock()
		t.health[event.Namespace] = event.Err
		ix.mu.Unlock()
		ix.listener.AutoscalersChangedIn(event.Namespace)
		return
	}
	key := types.NamespacedName{Namespace: event.Namespace, Name: event.Name}
	target, autoscaler, present := k.parse(event)
	var changed []object.ID
	ix.mu.Lock()
	if present {
		changed = t.set(key, target, autoscaler)
	} else {
		changed = t.remove(key)
	}
	ix.mu.Unlock()
	for _, id := range changed {
		ix.listener.AutoscalersChanged(id)
	}
}

// Of returns the autoscalers that are known to target an object, and why there
// may be more. That is informer.ErrPending until each kind has been listed.
func (ix *Index) Of(id object.ID) (found []compare.Autoscaler, err error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	for _, k := range ix.byKind {
		failure := k.discoveryErr
		if k.targets != nil {
			var autoscalers []compare.Autoscaler
			autoscalers, failure = k.targets.of(id)
			found = append(found, autoscalers...)
		}
		if failure != nil && !errors.Is(err, informer.ErrPending) {
			err = failure
		}
	}
	return found, err
}

// Connected reports whether all that was readable of a namespace's autoscalers is
// being watched at this moment. If not, the Listener will hear when it is.
func (ix *Index) Connected(namespace string) bool {
	readable := ix.informers(func(t *targets) bool { return t.health[namespace] == nil })
	return !slices.ContainsFunc(readable, func(i *informer.Informer) bool { return !i.Connected(namespace) })
}

// RetryForbidden keeps asking for autoscalers that the identity may not read, now that a verdict depends on them.
func (ix *Index) RetryForbidden() {
	for _, i := range ix.informers(nil) {
		i.RetryForbidden()
	}
}

// Stop ends the watches.
func (ix *Index) Stop() {
	for _, i := range ix.informers(nil) {
		i.Stop()
	}
}

// informers returns the informers that keep selects, or all. They must be called
// without mu, since their handlers take it while the informer's own lock is held.
func (ix *Index) informers(keep func(*targets) bool) (all []*informer.Informer) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	for _, k := range ix.byKind {
		if k.informer != nil && (keep == nil || keep(k.targets)) {
			all = append(all, k.informer)
		}
	}
	return all
}
