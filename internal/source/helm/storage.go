package helm

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/metadata"

	"github.com/driftd/driftd/pkg/informer"
)

// storage is a kind in which Helm keeps its records.
type storage struct {
	kind, resource string
	example        runtime.Object
	// trim hands a record's data to keep, and removes it.
	trim func(o runtime.Object, keep keepFunc)
	// list visits the cached records of a namespace, or with "" of all.
	list func(f informer.Listers, namespace string, visit visitFunc)
}

type (
	keepFunc  func(meta *metav1.ObjectMeta, encoded []byte)
	visitFunc func(meta *metav1.ObjectMeta)
)

const dataKey = "release"

var secrets = &storage{
	kind: "Secret", resource: "secrets", example: &corev1.Secret{},
	trim: func(o runtime.Object, keep keepFunc) {
		if s, ok := o.(*corev1.Secret); ok {
			keep(&s.ObjectMeta, s.Data[dataKey])
			s.Annotations, s.Data = nil, nil
		}
	},
	list: func(f informer.Listers, namespace string, visit visitFunc) {
		all, _ := f.Secrets().Secrets(namespace).List(labels.Everything()) // a cache cannot fail
		for _, s := range all {
			visit(&s.ObjectMeta)
		}
	},
}

var configMaps = &storage{
	kind: "ConfigMap", resource: "configmaps", example: &corev1.ConfigMap{},
	trim: func(o runtime.Object, keep keepFunc) {
		if c, ok := o.(*corev1.ConfigMap); ok {
			keep(&c.ObjectMeta, []byte(c.Data[dataKey]))
			c.Annotations, c.Data, c.BinaryData = nil, nil, nil
		}
	},
	list: func(f informer.Listers, namespace string, visit visitFunc) {
		all, _ := f.ConfigMaps().ConfigMaps(namespace).List(labels.Everything()) // a cache cannot fail
		for _, c := range all {
			visit(&c.ObjectMeta)
		}
	},
}

func (s *storage) served() informer.Resource {
	return informer.Resource{
		GroupVersionResource: corev1.SchemeGroupVersion.WithResource(s.resource), Kind: s.kind, Namespaced: true,
	}
}

// isCurrent returns a source.Policy's Current: it asks the server whether a release's records are still those versions.
func isCurrent(
	client metadata.Interface, in *storage, id releaseID, versions string,
) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		list, err := client.Resource(in.served().GroupVersionResource).Namespace(id.namespace).
			List(ctx, metav1.ListOptions{LabelSelector: recordSelector + ",name=" + id.name})
		if err != nil {
			return false, err
		}
		var records []record
		for i := range list.Items {
			if r, ok := identify(&list.Items[i].ObjectMeta); ok {
				records = append(records, r)
			}
		}
		slices.SortFunc(records, byRevision)
		return versionsOf(records) == versions, nil
	}
}
