// Package inventory finds the members of an ApplySet that no source declares.
package inventory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// ErrNoSet is the error of a single look at a set that was never applied.
var ErrNoSet = errors.New("there is no such set")

// Options sets up an ApplySet.
type Options struct {
	Set       membership.Set
	Client    *informer.Client
	Discovery *discovery.View
	// Declared reports whether a source declares an object. Wake asks for a call
	// of Update. Informers call both, so they must not block.
	Declared func(object.ID) bool
	Wake     func()
}

// ApplySet watches the kinds and namespaces that a set's parent records. One goroutine owns it.
type ApplySet struct {
	options   Options
	parent    *informer.Informer
	record    membership.Record
	informers map[informer.Resource]*informer.Informer
	orphans   map[object.ID]Orphan
}

// Result is the orphans at one moment.
type Result struct {
	Orphans map[object.ID]Orphan
	// Pending is set while a first list is under way.
	Pending bool
	// Errors say where there may be more.
	Errors []error
}

// NewApplySet returns an ApplySet that watches nothing until Update.
func NewApplySet(options Options) *ApplySet {
	return &ApplySet{options: options, informers: map[informer.Resource]*informer.Informer{}}
}

// Groups returns the API groups in which the set has members.
func (a *ApplySet) Groups() (groups []string) {
	for _, kind := range a.record.Kinds {
		groups = append(groups, kind.Group)
	}
	return groups
}

// Update follows the parent's record, and returns the orphans. It sends no request itself.
func (a *ApplySet) Update(ctx context.Context, unjudged Unjudged) Result {
	result := Result{Orphans: map[object.ID]Orphan{}}
	addError := func(err error) {
		if errors.Is(err, informer.ErrPending) {
			result.Pending = true
		} else if err != nil {
			err = fmt.Errorf("look for orphans of the set %s: %w", a.options.Set.Name, err)
			result.Errors = append(result.Errors, err)
		}
	}
	if served, err := a.options.Discovery.Served(); served == nil {
		addError(err)
		return result
	}
	addError(a.readParent(ctx))

	used := sets.New[informer.Resource]()
	for _, kind := range a.record.Kinds {
		resource, err := a.options.Discovery.Preferred(kind)
		if err != nil {
			if informer.Reason(err) != informer.ReasonUnknownKind { // a kind that is gone took its objects along
				addError(err)
			}
			continue
		}
		used.Insert(resource)
		var objects []*object.Live
		for namespace := range a.watch(ctx, resource) {
			live, err := a.informers[resource].List(namespace)
			addError(err)
			if err != nil && !errors.Is(err, informer.ErrPending) {
				carryOver(result.Orphans, a.orphans, resource, namespace, a.options.Declared, err)
			}
			objects = append(objects, live...)
		}
		findOrphans(result.Orphans, a.options.Set, resource, objects, a.options.Declared, unjudged)
	}
	for resource, i := range a.informers {
		if !used.Has(resource) {
			i.Stop()
			delete(a.informers, resource)
		}
	}
	a.orphans = maps.Clone(result.Orphans)
	return result
}

func (a *ApplySet) readParent(ctx context.Context) error {
	set := a.options.Set
	if a.parent == nil {
		a.parent = a.options.Client.Start(ctx, informer.ConfigMaps, informer.Options{
			FieldSelector: "metadata.name=" + set.ParentName(),
			Typed:         &informer.Typed{Example: &corev1.ConfigMap{}},
			Handler:       func(informer.Event) { a.options.Wake() },
		})
		a.parent.Want(informer.Selection{set.Namespace: nil})
	}
	listers, err := a.parent.Listers(set.Namespace)
	if err != nil {
		return err
	}
	var record membership.Record
	if parent, err := listers.ConfigMaps().ConfigMaps(set.Namespace).Get(set.ParentName()); err == nil {
		record = membership.Parse(parent.Annotations)
	} else if a.options.Client.Timing().Once { // whoever watches may be about to see the first apply
		return fmt.Errorf("%w in the namespace %s: driftd apply --set makes it", ErrNoSet, set.Namespace)
	}
	if !slices.Equal(record.Kinds, a.record.Kinds) && !a.options.Client.Timing().Once {
		a.options.Discovery.RefreshSoon()
	}
	a.record = record
	return nil
}

// watch follows the members of one resource, and returns where they may be.
func (a *ApplySet) watch(ctx context.Context, resource informer.Resource) informer.Selection {
	if a.informers[resource] == nil {
		a.informers[resource] = a.options.Client.Start(ctx, resource, informer.Options{
			LabelSelector: a.options.Set.Selector(), MetadataOnly: true,
			OnKindChange: a.options.Discovery.RefreshAfterCRDChange,
			Handler: func(event informer.Event) {
				if !a.options.Declared(resource.ID(event.Namespace, event.Name)) {
					a.options.Wake()
				}
			},
		})
	}
	selection := informer.Selection{"": nil}
	if resource.Namespaced {
		selection = informer.Selection{a.options.Set.Namespace: nil}
		for _, namespace := range a.record.Namespaces {
			selection[namespace] = nil
		}
	}
	a.informers[resource].Want(selection)
	return selection
}

// Stop ends the watches.
func (a *ApplySet) Stop() {
	if a.parent != nil {
		a.parent.Stop()
	}
	for _, i := range a.informers {
		i.Stop()
	}
}
