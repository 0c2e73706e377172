package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/applyset"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

const reasonUnreadManifests = "ManifestsUnread"

var configMaps = informer.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), Kind: "ConfigMap", Namespaced: true}

// orphan is a member of the set that no manifest declares. It is replaced, never modified.
type orphan struct {
	resource informer.Resource
	live     *object.Live
	// uncertain is set while a file that might declare it cannot be read.
	uncertain bool
}

// members finds the orphans of the set. It belongs to the planner's goroutine.
type members struct {
	*planner
	set      applyset.Set
	parent   *informer.Informer
	recorded applyset.Record
	watchers map[informer.Resource]*informer.Informer
	orphans  map[object.ID]*orphan
}

func newMembers(p *planner) *members {
	return &members{
		planner:  p,
		set:      applyset.Set{Namespace: p.options.Namespace, Name: p.options.Set},
		watchers: map[informer.Resource]*informer.Informer{},
	}
}

func (m *members) groups() (groups []string) {
	for _, kind := range m.recorded.Kinds {
		groups = append(groups, kind.Group)
	}
	return groups
}

// update follows the parent's record, makes a record of each orphan, and adds to the outline what it cannot see.
func (m *members) update(ctx context.Context, o *outline) {
	complain := func(err error) {
		if errors.Is(err, informer.ErrPending) {
			o.complete = false
			return
		}
		problem := report.Error{Reason: informer.Reason(err), Message: fmt.Sprintf("look for orphans of the set %s: %v", m.set.Name, err)}
		if !slices.Contains(o.errors, problem) {
			o.errors = append(o.errors, problem)
		}
	}
	if m.catalog.discovery == nil {
		complain(m.catalog.err)
		return
	}
	if err := m.readParent(ctx); err != nil {
		complain(err)
	}
	found, used := map[object.ID]*orphan{}, sets.New[informer.Resource]()
	for _, kind := range m.recorded.Kinds {
		resource, err := m.catalog.preferred(kind)
		if err != nil {
			if informer.Reason(err) != informer.ReasonUnknownKind { // a kind that is gone took its objects along
				complain(err)
			}
			continue
		}
		used.Insert(resource)
		var objects []*object.Live
		for namespace := range m.watch(ctx, resource) {
			live, err := m.watchers[resource].List(namespace)
			if err != nil {
				complain(err)
			}
			objects = append(objects, live...)
		}
		m.sift(resource, objects, found)
	}
	for resource, watcher := range m.watchers {
		if !used.Has(resource) {
			watcher.Stop()
			delete(m.watchers, resource)
		}
	}
	m.declare(found)
}

func (m *members) readParent(ctx context.Context) error {
	if m.parent == nil {
		m.parent = m.start(ctx, configMaps, informer.Options{
			FieldSelector: "metadata.name=" + m.set.ParentName(),
			Handler:       func(informer.Event) { m.wake.send() },
		})
		m.parent.Want(informer.Selection{m.set.Namespace: {m.set.ParentName()}})
	}
	live, err := m.parent.Get(m.set.Namespace, m.set.ParentName())
	if err != nil {
		return err
	}
	var parent metav1.PartialObjectMetadata
	if live != nil {
		if err := json.Unmarshal(live.Body, &parent); err != nil {
			return err
		}
	}
	recorded := applyset.Parse(parent.Annotations)
	if !slices.Equal(recorded.Kinds, m.recorded.Kinds) && !m.options.Once {
		m.catalog.doubt()
	}
	m.recorded = recorded
	return nil
}

// watch follows the members of one resource, and returns where they may be.
func (m *members) watch(ctx context.Context, resource informer.Resource) informer.Selection {
	if m.watchers[resource] == nil {
		m.watchers[resource] = m.start(ctx, resource, informer.Options{
			LabelSelector: m.set.Selector(), MetadataOnly: true, Upset: m.catalog.upset,
			Handler: func(event informer.Event) {
				m.mu.Lock()
				r := m.records[object.ID{Group: resource.Group, Kind: resource.Kind, Namespace: event.Namespace, Name: event.Name}]
				declared := r != nil && r.declaration.manifest != nil
				m.mu.Unlock()
				if !declared {
					m.wake.send()
				}
			},
		})
	}
	selection := informer.Selection{"": nil}
	if resource.Namespaced {
		selection = informer.Selection{m.set.Namespace: nil}
		for _, namespace := range m.recorded.Namespaces {
			selection[namespace] = nil
		}
	}
	m.watchers[resource].Want(selection)
	return selection
}

// sift adds the orphans among these objects to found.
func (m *members) sift(resource informer.Resource, objects []*object.Live, found map[object.ID]*orphan) {
	mentioned, unread := m.mentioned(resource), m.unread()
	for _, live := range objects {
		id := object.ID{Group: resource.Group, Kind: resource.Kind, Namespace: live.Namespace, Name: live.Name}
		m.mu.Lock()
		r := m.records[id]
		m.mu.Unlock()
		if r != nil && r.declaration.manifest != nil || live.Terminating || !m.set.Contains(live) || mentioned.Has(id) {
			continue
		}
		o := orphan{resource: resource, live: live, uncertain: unread}
		if found[id] = m.orphans[id]; found[id] == nil || *found[id] != o {
			found[id] = &o
		}
	}
}

// unread reports whether the manifests may declare objects that cannot be named.
func (m *members) unread() bool {
	return len(m.snapshot.Errors) > 0 || slices.ContainsFunc(m.snapshot.Skipped, func(s manifest.Skipped) bool { return s.Unread })
}

// mentioned returns the objects of a resource that the manifests hold after all: skipped, or in a version that is not served.
func (m *members) mentioned(resource informer.Resource) sets.Set[object.ID] {
	k := kind{gvk: schema.GroupVersionKind{Group: resource.Group}, entry: entry{resource: resource}, scoped: true}
	ids := sets.New[object.ID]()
	for _, skipped := range m.snapshot.Skipped {
		if o := skipped.Object; o != nil && o.Kind == resource.Kind && o.GroupVersionKind().Group == resource.Group {
			ids.Insert(k.identify(o, m.options.Namespace))
		}
	}
	for name, declared := range m.kinds {
		if declared.scoped || name.kind != resource.Kind {
			continue
		}
		for _, o := range m.snapshot.Objects {
			if typeOf(o) == name {
				ids.Insert(k.identify(o, m.options.Namespace))
			}
		}
	}
	return ids
}

func (m *members) declare(found map[object.ID]*orphan) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var entered []*record
	left := false
	for id := range m.orphans {
		if r := m.records[id]; found[id] == nil && r != nil && r.declaration.orphan != nil {
			r.declaration, left = declaration{}, true
			m.enqueue(r)
		}
	}
	for id, o := range found {
		r := m.record(id)
		if r.declaration == (declaration{}) {
			entered = append(entered, r)
		}
		if r.declaration.orphan != o {
			r.declaration = declaration{orphan: o}
			m.enqueue(r)
		}
	}
	m.orphans = found
	m.reorder(entered, left)
}

func (m *members) stop() {
	if m.parent != nil {
		m.parent.Stop()
	}
	for _, watcher := range m.watchers {
		watcher.Stop()
	}
}

func (j *judge) describeOrphan() *report.Object {
	orphan := j.declaration.orphan
	o := &report.Object{
		APIVersion: orphan.resource.GroupVersion().String(), Kind: j.id.Kind, Namespace: j.id.Namespace, Name: j.id.Name,
		State: report.Orphaned, Cause: report.Release, Since: j.since(),
	}
	if orphan.uncertain {
		o.State, o.Cause, o.Reason = report.Unknown, "", reasonUnreadManifests
		o.Message = "it is in the set, and may be declared in a file that cannot be read"
	}
	return o
}
