package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// typeName is a manifest's apiVersion and kind, as written.
type typeName struct{ apiVersion, kind string }

func typeOf(m *manifest.Object) typeName { return typeName{m.APIVersion, m.Kind} }

func (t typeName) gvk() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(t.apiVersion, t.kind)
}

// kind is how the objects of one declared type are read. It is replaced, never modified.
type kind struct {
	gvk schema.GroupVersionKind
	entry
	// scoped is set if resource.Namespaced is known. It stays so when the kind
	// is no longer served, so that its objects keep their identity.
	scoped bool
	// watch is nil while the kind is not served.
	watch *watch
}

// watch is the informer of a kind. It outlasts a change of schema.
type watch struct {
	resource informer.Resource
	informer *informer.Informer
}

// identify gives a manifest its namespace as kubectl would.
func (k *kind) identify(m *manifest.Object, defaultNamespace string) object.ID {
	id := object.ID{Group: k.gvk.Group, Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}
	switch {
	case !k.scoped:
	case !k.resource.Namespaced:
		id.Namespace = ""
	case id.Namespace == "":
		id.Namespace = defaultNamespace
	}
	return id
}

// bind returns the kind as the catalog now has it: old itself, which may be nil, if nothing has changed.
func (p *planner) bind(ctx context.Context, gvk schema.GroupVersionKind, old *kind) *kind {
	k := &kind{gvk: gvk, entry: p.catalog.lookup(gvk)}
	k.scoped = k.served
	if old != nil && !k.served {
		k.resource, k.scoped = old.resource, old.scoped
	}
	if old != nil && old.resource == k.resource && old.served == k.served {
		if old.schema == k.schema && old.serverMinor == k.serverMinor && sameError(old.err, k.err) {
			return old
		}
		if k.watch = old.watch; k.watch != nil && old.schema != nil && old.schema != k.schema {
			k.watch.informer.Relist()
		}
		return k
	}
	if k.served {
		w := &watch{resource: k.resource}
		w.informer = p.start(ctx, k.resource, informer.Options{
			Handler: func(event informer.Event) { p.observe(w, event) },
			Upset:   p.catalog.upset,
		})
		k.watch = w
	}
	return k
}

// sameError overlooks the port numbers and the like that differ between two tries.
func sameError(a, b error) bool {
	if a == nil || b == nil {
		return a == b //nolint:errorlint // one is nil
	}
	reason := informer.Reason(a)
	return reason == informer.Reason(b) && (reason == informer.ReasonUnreachable || a.Error() == b.Error())
}

// scalable reports whether an autoscaler can target the kind's objects.
func (k *kind) scalable() bool { return k.served && k.resource.Scalable && k.resource.Namespaced }
