package remediate

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/pkg/object"
)

const (
	helmRelease   = "meta.helm.sh/release-name"
	helmNamespace = "meta.helm.sh/release-namespace"
)

// HelmReleaseOf returns an object's Helm release, which has no name if there is none.
func HelmReleaseOf(live *object.Live) types.NamespacedName {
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
