package informer

import (
	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/object"
)

// item lets a compact object pass through a shared informer.
type item object.Live

func (*item) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject need not copy what is never modified.
func (i *item) DeepCopyObject() runtime.Object { return i }

// GetObjectMeta gives the informer its key and its place in the stream.
func (i *item) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.Namespace, Name: i.Name, ResourceVersion: i.ResourceVersion}
}

// liveOf returns an object of a store as events carry it: whole if it is an item, and else its identity and version.
func liveOf(obj any) *object.Live {
	switch obj := obj.(type) {
	case *item:
		return (*object.Live)(obj)
	case metav1.Object:
		return &object.Live{
			Namespace: obj.GetNamespace(), Name: obj.GetName(),
			UID: string(obj.GetUID()), ResourceVersion: obj.GetResourceVersion(),
		}
	}
	return nil
}

func (t *Typed) decode(data []byte) (runtime.Object, error) {
	obj := t.Example.DeepCopyObject()
	if err := json.Unmarshal(data, obj); err != nil {
		return nil, err
	}
	metadata, err := meta.Accessor(obj)
	if err != nil {
		return nil, err
	}
	metadata.SetManagedFields(nil)
	if t.Trim != nil {
		t.Trim(obj)
	}
	return obj, nil
}

// bookmark returns an object of the store's type that has only a resourceVersion.
func (o *Options) bookmark(resourceVersion string) runtime.Object {
	if o.Typed == nil {
		return &item{ResourceVersion: resourceVersion}
	}
	obj := o.Typed.Example.DeepCopyObject()
	if metadata, ok := obj.(metav1.Object); ok {
		metadata.SetResourceVersion(resourceVersion)
	}
	return obj
}
