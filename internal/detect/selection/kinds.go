package selection

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
)

// builtInShortNames has kubectl's names for the built-in kinds that people deploy.
var builtInShortNames = map[string]string{
	"ConfigMap": "cm", "CronJob": "cj", "CustomResourceDefinition": "crd", "DaemonSet": "ds", "Deployment": "deploy",
	"HorizontalPodAutoscaler": "hpa", "Ingress": "ing", "LimitRange": "limits", "Namespace": "ns", "NetworkPolicy": "netpol",
	"PersistentVolume": "pv", "PersistentVolumeClaim": "pvc", "Pod": "po", "PodDisruptionBudget": "pdb", "PriorityClass": "pc",
	"ReplicaSet": "rs", "ResourceQuota": "quota", "Service": "svc", "ServiceAccount": "sa", "StatefulSet": "sts", "StorageClass": "sc",
}

// KindsOf knows the kinds of these objects, for when there is no server to ask.
func KindsOf(objects []*report.Object) Kinds {
	seen := sets.New[schema.GroupKind]()
	for _, o := range objects {
		seen.Insert(o.ID().GroupKind())
	}
	kinds := seen.UnsortedList()
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return strings.Compare(a.Group, b.Group) }) // the core group first
	return &reportedKinds{kinds}
}

type reportedKinds struct{ kinds []schema.GroupKind }

func (k *reportedKinds) Find(name string) (informer.Resource, error) {
	alias, group, grouped := strings.Cut(name, ".")
	for _, kind := range k.kinds {
		plural, singular := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		aliases := []string{plural.Resource, singular.Resource, builtInShortNames[kind.Kind]}
		if alias != "" && slices.Contains(aliases, alias) && (!grouped || group == kind.Group) {
			return informer.Resource{GroupVersionResource: plural, Kind: kind.Kind}, nil
		}
	}
	return informer.Resource{}, fmt.Errorf("no object is of the kind %q", name)
}
