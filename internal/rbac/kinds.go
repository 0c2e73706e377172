package rbac

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// kinds knows what the server serves, and what it will once the declared CRDs are installed.
type kinds struct {
	served   *informer.Discovery
	declared map[schema.GroupKind]informer.Resource
}

type definition struct {
	Spec struct {
		Group, Scope string
		Names        struct{ Kind, Plural string }
		Versions     []struct {
			Subresources struct{ Scale *struct{} }
		}
	}
}

func newKinds(served *informer.Discovery, objects []*manifest.Object) kinds {
	k := kinds{served: served, declared: map[schema.GroupKind]informer.Resource{}}
	for _, o := range objects {
		var crd definition
		if o.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}) ||
			json.Unmarshal(o.JSON, &crd) != nil || crd.Spec.Names.Plural == "" {
			continue // a malformed CRD defines nothing, and its objects are then reported
		}
		resource := informer.Resource{Kind: crd.Spec.Names.Kind, Namespaced: crd.Spec.Scope == "Namespaced"}
		resource.Group, resource.Resource = crd.Spec.Group, crd.Spec.Names.Plural
		for _, version := range crd.Spec.Versions {
			resource.Scalable = resource.Scalable || version.Subresources.Scale != nil
		}
		k.declared[schema.GroupKind{Group: resource.Group, Kind: resource.Kind}] = resource
	}
	return k
}

// find ignores versions, as RBAC does.
func (k kinds) find(kind schema.GroupKind) (informer.Resource, error) {
	resource, err := k.served.Preferred(kind)
	declared, ok := k.declared[kind]
	if err != nil && ok {
		return declared, nil
	}
	resource.Scalable = resource.Scalable || declared.Scalable
	return resource, err
}
