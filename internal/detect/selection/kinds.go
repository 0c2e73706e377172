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

// builtInShortNames has kubectl's short names for the built-in kinds.
var builtInShortNames = map[string]string{
	"cj": "cronjob", "cm": "configmap", "crd": "customresourcedefinition", "crds": "customresourcedefinition",
	"deploy": "deployment", "ds": "daemonset", "hpa": "horizontalpodautoscaler", "ing": "ingress",
	"limits": "limitrange", "netpol": "networkpolicy", "no": "node", "ns": "namespace", "pc": "priorityclass",
	"pdb": "poddisruptionbudget", "po": "pod", "pv": "persistentvolume", "pvc": "persistentvolumeclaim",
	"quota": "resourcequota", "rs": "replicaset", "sa": "serviceaccount", "sc": "storageclass",
	"sts": "statefulset", "svc": "service",
}

// NamesKind reports whether a word names a kind, as Deployment, deployments.apps and deploy do. It asks no server.
func NamesKind(word string, kind schema.GroupKind) bool {
	word, group, qualified := strings.Cut(strings.ToLower(word), ".")
	name := strings.ToLower(kind.Kind)
	spellings := []string{name, name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies"}
	return (!qualified || group == kind.Group) && (slices.Contains(spellings, word) || builtInShortNames[word] == name)
}

// KindsOf knows the kinds of these objects, for when there is no server to ask.
func KindsOf(objects []*report.Object) Kinds {
	seen := sets.New[schema.GroupKind]()
	for _, o := range objects {
		seen.Insert(o.ID().GroupKind())
	}
	kinds := seen.UnsortedList()
	coreFirst := func(a, b schema.GroupKind) int { return strings.Compare(a.Group, b.Group) }
	slices.SortFunc(kinds, coreFirst)
	return &reportedKinds{kinds}
}

type reportedKinds struct{ kinds []schema.GroupKind }

func (k *reportedKinds) Find(name string) (informer.Resource, error) {
	for _, kind := range k.kinds {
		if NamesKind(name, kind) {
			plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
			return informer.Resource{GroupVersionResource: plural, Kind: kind.Kind}, nil
		}
	}
	return informer.Resource{}, fmt.Errorf("no object is of the kind %q", name)
}
