package manifest

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CRDKind is the kind of a CustomResourceDefinition.
var CRDKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// CRD is the part of a CustomResourceDefinition's spec that says what the server will serve.
type CRD struct {
	Group, Scope string
	Names        struct{ Kind, Plural string }
	Versions     []struct {
		Subresources struct{ Scale *struct{} }
	}
}

// CRD returns the kind that the object defines, and how, if it is a CustomResourceDefinition that can be read.
func (o *Object) CRD() (kind schema.GroupKind, crd CRD, ok bool) {
	ok = o.GroupVersionKind().GroupKind() == CRDKind && json.Unmarshal(o.JSON(), &struct{ Spec *CRD }{&crd}) == nil
	return schema.GroupKind{Group: crd.Group, Kind: crd.Names.Kind}, crd, ok
}
