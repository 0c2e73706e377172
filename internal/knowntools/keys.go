package knowntools

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The label and the annotations that Helm puts on each object as it sends it, and leaves out of its record.
const (
	ManagedBy            = "app.kubernetes.io/managed-by"
	HelmReleaseName      = "meta.helm.sh/release-name"
	HelmReleaseNamespace = "meta.helm.sh/release-namespace"
)

// Flux applies each object as FluxManager, and labels it with its Kustomization.
const (
	FluxManager   = "kustomize-controller"
	FluxName      = "kustomize.toolkit.fluxcd.io/name"
	FluxNamespace = "kustomize.toolkit.fluxcd.io/namespace"
)

// HelmReleaseOf returns an object's Helm release, which has no name if there is none.
func HelmReleaseOf(meta metav1.ObjectMeta) types.NamespacedName {
	annotations := meta.Annotations
	return types.NamespacedName{Name: annotations[HelmReleaseName], Namespace: annotations[HelmReleaseNamespace]}
}

// HelmTracking returns the label and the annotations without which the next `helm upgrade` refuses an object.
func HelmTracking(release types.NamespacedName) Metadata {
	return Metadata{
		Labels:      map[string]string{ManagedBy: "Helm"},
		Annotations: map[string]string{HelmReleaseName: release.Name, HelmReleaseNamespace: release.Namespace},
	}
}
