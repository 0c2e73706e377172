package engine

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/discovery"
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
	discovery.Kind
	// scopeKnown is set if Resource.Namespaced is known. It stays so when the kind
	// is no longer served, so that its objects keep their identity.
	scopeKnown bool
	// watch is nil while the kind is not served.
	watch *watch
}

// watch is the informer of a kind. It outlasts a change of schema.
type watch struct {
	resource informer.Resource
	informer *informer.Informer
}

// identify gives a manifest its namespace as kubectl would.
func (k *kind) identify(c candidate) object.ID {
	m := c.manifest
	id := object.ID{Group: k.gvk.Group, Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}
	switch {
	case !k.scopeKnown:
	case k.Resource.Namespaced:
		id.Namespace = cmp.Or(m.Namespace, c.application.policy.Namespace)
	default:
		id.Namespace = ""
	}
	return id
}

// scalable reports whether an autoscaler can target the kind's objects.
func (k *kind) scalable() bool { return k.Served && k.Resource.Scalable && k.Resource.Namespaced }

// updatedKind returns a kind as discovery now has it: old itself, which may be nil,
// if nothing has changed. The result has old's watch if that still serves, and else none.
func updatedKind(old *kind, gvk schema.GroupVersionKind, found discovery.Kind) *kind {
	k := &kind{gvk: gvk, Kind: found, scopeKnown: found.Served}
	if old == nil {
		return k
	}
	if !k.Served {
		k.Resource, k.scopeKnown = old.Resource, old.scopeKnown
	}
	if old.Resource != k.Resource || old.Served != k.Served {
		return k
	}
	if old.Schema == k.Schema && old.ServerMinor == k.ServerMinor && sameError(old.Err, k.Err) {
		return old
	}
	k.watch = old.watch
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
