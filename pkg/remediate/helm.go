package remediate

import "github.com/driftd/driftd/pkg/object"

const (
	helmRelease   = "meta.helm.sh/release-name"
	helmNamespace = "meta.helm.sh/release-namespace"
)

// Kin returns a stand-in for the Former of a missing object that was never seen.
// Given the other declared objects of its namespace, that is one of them if they
// all come from one Helm release, and otherwise nil.
func Kin(neighbours []*object.Live) *object.Live {
	if len(neighbours) == 0 {
		return nil
	}
	first := releaseOf(neighbours[0])
	for _, live := range neighbours {
		if first[0] == "" || releaseOf(live) != first {
			return nil
		}
	}
	return neighbours[0]
}

// releaseOf returns the name and namespace of an object's Helm release, if it has one.
func releaseOf(live *object.Live) [2]string {
	annotations := metadataOf(live).Annotations
	return [2]string{annotations[helmRelease], annotations[helmNamespace]}
}

// markForHelm restores the marks without which the next `helm upgrade` refuses the object.
func markForHelm(metadata map[string]any, former *object.Live) {
	release := releaseOf(former)
	if release[0] == "" {
		return
	}
	fill := func(part, key, value string) {
		if fields := section(metadata, part); fields[key] == nil {
			fields[key] = value
		}
	}
	fill("labels", "app.kubernetes.io/managed-by", "Helm")
	fill("annotations", helmRelease, release[0])
	fill("annotations", helmNamespace, release[1])
}
