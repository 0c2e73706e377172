package informer

import (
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
