package app

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// LastOfEach keeps the last declaration of each object, as Argo CD does. It changes the slice.
func LastOfEach(objects []*manifest.Object, namespace string) []*manifest.Object {
	last := map[object.ID]*manifest.Object{}
	for _, o := range objects {
		last[o.IDIn(namespace)] = o
	}
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool { return last[o.IDIn(namespace)] != o })
}

// IsLastingHook reports whether each sync makes the object, and leaves it in the cluster until the next.
// A hook that runs is not one: it is cleaned up after it has finished.
func IsLastingHook(kind string, annotations map[string]string) bool {
	has := func(list string, words ...string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool {
			return slices.Contains(words, strings.TrimSpace(item))
		})
	}
	phases := cmp.Or(annotations["argocd.argoproj.io/hook"], annotations["helm.sh/hook"])
	policies := annotations["argocd.argoproj.io/hook-delete-policy"] + "," + annotations["helm.sh/hook-delete-policy"]
	return !slices.Contains([]string{"Job", "Pod", "Workflow"}, kind) &&
		has(phases, "PreSync", "Sync", "PostSync", "pre-install", "pre-upgrade", "post-install", "post-upgrade") &&
		!has(policies, "HookSucceeded", "hook-succeeded")
}
