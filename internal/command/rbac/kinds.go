package rbac

import (
	"encoding/json"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// Discovery tells what a server serves, as *informer.Discovery does.
type Discovery interface {
	Preferred(schema.GroupKind) (informer.Resource, error)
}

// kinds knows what the server serves, and what it will once the declared CRDs are installed.
type kinds struct {
	served   Discovery
	declared map[schema.GroupKind]informer.Resource
}

func newKinds(served Discovery, objects []*manifest.Object) kinds {
	k := kinds{served: served, declared: map[schema.GroupKind]informer.Resource{}}
	for _, o := range objects {
		kind, crd, ok := o.CRD()
		if !ok || crd.Names.Plural == "" {
			continue // a malformed CRD defines nothing, and its objects are then reported
		}
		resource := informer.Resource{Kind: crd.Names.Kind, Namespaced: crd.Scope == "Namespaced"}
		resource.Group, resource.Resource = crd.Group, crd.Names.Plural
		for _, version := range crd.Versions {
			resource.Scalable = resource.Scalable || version.Subresources.Scale != nil
		}
		k.declared[kind] = resource
	}
	return k
}

// find returns a kind's resource. It ignores versions, as RBAC does.
func (k kinds) find(kind schema.GroupKind) (informer.Resource, error) {
	resource, err := k.served.Preferred(kind)
	declared, ok := k.declared[kind]
	if err != nil && ok {
		return declared, nil
	}
	resource.Scalable = resource.Scalable || declared.Scalable
	return resource, err
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
})

// hasDuplicateKeys reports whether server-side apply would refuse an object for list items that
// share a key. Only built-in kinds can have those: a CRD's validation refuses them in any write.
func hasDuplicateKeys(o *manifest.Object) bool {
	// The compiled type drops newer fields, at which validation would stop before it had seen every list.
	known, err := scheme.Scheme.New(o.GroupVersionKind())
	if err != nil || json.Unmarshal(o.JSON(), known) != nil {
		return false
	}
	_, err = builtInTypes().ObjectToTyped(known)
	if err == nil {
		return false
	}
	_, err = builtInTypes().ObjectToTyped(known, typed.AllowDuplicates)
	return err == nil
}
