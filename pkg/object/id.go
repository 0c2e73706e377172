// Package object holds the two values that every other package passes around:
// an object's identity, and its live state in a compact form.
package object

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ID names an object regardless of the API version it is read in.
// Namespace is empty for a cluster-scoped object.
type ID struct {
	Group, Kind, Namespace, Name string
}

// NewID returns the ID of an object of a kind.
func NewID(kind schema.GroupKind, namespace, name string) ID {
	return ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// GroupKind returns the object's group and kind.
func (id ID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// WithoutNamespace returns the ID that the object would have if its kind were cluster-scoped.
func (id ID) WithoutNamespace() ID { return ID{Group: id.Group, Kind: id.Kind, Name: id.Name} }

// String reads "Service shop/web", or "ClusterRole view".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Compare orders IDs by namespace, kind, name and group.
func (id ID) Compare(other ID) int {
	if id.Namespace != other.Namespace {
		return cmp.Compare(id.Namespace, other.Namespace)
	}
	if id.Kind != other.Kind {
		return cmp.Compare(id.Kind, other.Kind)
	}
	return cmp.Or(cmp.Compare(id.Name, other.Name), cmp.Compare(id.Group, other.Group))
}
