package remediate

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/pkg/object"
)

const (
	helmRelease   = "meta.helm.sh/release-name"
	helmNamespace = "meta.helm.sh/release-namespace"
)

// HelmSibling returns a stand-in for the Former of a missing object that was never seen.
// Given the other declared objects of its namespace, that is one of them if they
// all come from one Helm release, and otherwise nil.
func HelmSibling(neighbours []*object.Live) *object.Live {
	if len(neighbours) == 0 {
		return nil
	}
	first := releaseOf(neighbours[0])
	for _, live := range neighbours {
		if first.Name == "" || releaseOf(live) != first {
			return nil
		}
	}
	return neighbours[0]
}

// releaseOf returns an object's Helm release, which has no name if there is none.
func releaseOf(live *object.Live) types.NamespacedName {
	annotations := live.Metadata().Annotations
	return types.NamespacedName{Name: annotations[helmRelease], Namespace: annotations[helmNamespace]}
}

// markForHelm restores the marks without which the next `helm upgrade` refuses the object.
func markForHelm(metadata map[string]any, release types.NamespacedName) {
	if release.Name == "" {
		return
	}
	fill := func(part, key, value string) {
		if fields := section(metadata, part); fields[key] == nil {
			fields[key] = value
		}
	}
	fill("labels", "app.kubernetes.io/managed-by", "Helm")
	fill("annotations", helmRelease, release.Name)
	fill("annotations", helmNamespace, release.Namespace)
}
