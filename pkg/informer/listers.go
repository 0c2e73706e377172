package informer

import (
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	autoscalingv2 "k8s.io/client-go/listers/autoscaling/v2"
	corev1 "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Listers gives the typed listers of client-go's shared factory. Only that of
// Options.Typed's kind has any objects. The factory itself is not exposed: its
// generic types would be compiled again in every package that imports this one.
type Listers interface {
	ConfigMaps() corev1.ConfigMapLister
	Secrets() corev1.SecretLister
	HorizontalPodAutoscalers() autoscalingv2.HorizontalPodAutoscalerLister
}

type factoryListers struct {
	factory informers.SharedInformerFactory
}

func (l factoryListers) ConfigMaps() corev1.ConfigMapLister {
	return l.factory.Core().V1().ConfigMaps().Lister()
}

func (l factoryListers) Secrets() corev1.SecretLister {
	return l.factory.Core().V1().Secrets().Lister()
}

func (l factoryListers) HorizontalPodAutoscalers() autoscalingv2.HorizontalPodAutoscalerLister {
	return l.factory.Autoscaling().V2().HorizontalPodAutoscalers().Lister()
}

// newInformer registers an informer with this List and Watch in a factory of its own.
func (t *Typed) newInformer(listWatch cache.ListerWatcher) (cache.SharedIndexInformer, Listers) {
	// The factory would use its client only to run a kind that is not registered here.
	factory := informers.NewSharedInformerFactory(nil, 0)
	shared := factory.InformerFor(t.Example, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		return cache.NewSharedIndexInformer(listWatch, t.Example, 0, cache.Indexers{
			cache.NamespaceIndex: cache.MetaNamespaceIndexFunc,
		})
	})
	return shared, factoryListers{factory}
}
