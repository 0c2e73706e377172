package app

import (
	"cmp"
	"slices"
	"strings"
)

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
