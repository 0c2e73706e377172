package prune

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

const (
	namespaceKind = "Namespace"
	crdKind       = "CustomResourceDefinition.apiextensions.k8s.io"
	claimKind     = "PersistentVolumeClaim"
	volumeKind    = "PersistentVolume"
)

func kindOf(id object.ID) string { return id.GroupKind().String() }

// holdsData reports whether deleting an object destroys more than the object:
// other objects, or a volume's data. A prune deletes one only if it is named.
func holdsData(id object.ID) bool {
	return slices.Contains([]string{namespaceKind, crdKind, claimKind, volumeKind}, kindOf(id))
}

// uninstallers have the finalizer by which a GitOps controller deletes all that an object deployed.
var uninstallers = map[string]string{
	"Kustomization.kustomize.toolkit.fluxcd.io": "finalizers.fluxcd.io",
	"HelmRelease.helm.toolkit.fluxcd.io":        "finalizers.fluxcd.io",
	"Application.argoproj.io":                   "resources-finalizer.argocd.argoproj.io",
}

func uninstalls(id object.ID, finalizers []string) bool {
	prefix, ok := uninstallers[kindOf(id)]
	return ok && slices.ContainsFunc(finalizers, func(f string) bool { return strings.HasPrefix(f, prefix) })
}

// isGenerated reports whether the control plane makes an object by itself, and gives it no owner.
func isGenerated(id object.ID) bool {
	switch kindOf(id) {
	case "Endpoints", "Lease.coordination.k8s.io":
		return true
	case "ServiceAccount":
		return id.Name == "default"
	case "ConfigMap":
		return id.Name == "kube-root-ca.crt"
	}
	return false
}

// DeletionPhases is the number of values that DeletionPhase returns.
const DeletionPhases = 3

// DeletionPhase puts workloads before what they use, and containers after what they hold.
func DeletionPhase(id object.ID) int {
	switch kindOf(id) {
	case "ConfigMap", "Secret", "ServiceAccount", claimKind:
		return 1
	case namespaceKind, crdKind, volumeKind:
		return 2
	}
	return 0
}

// consumers are the kinds that use other objects of their namespace. Each
// function reports whether an object runs pods or serves traffic, or may yet.
var consumers = map[string]func(content map[string]any) bool{
	"Pod": func(content map[string]any) bool {
		phase := fields.At[string](content, "status.phase")
		return phase != "Succeeded" && phase != "Failed"
	},
	"Job.batch": func(content map[string]any) bool {
		return !slices.ContainsFunc(fields.At[[]any](content, "status.conditions"), func(item any) bool {
			c, _ := item.(map[string]any)
			return (c["type"] == "Complete" || c["type"] == "Failed") && c["status"] == "True"
		})
	},
	// A Deployment keeps its old ReplicaSets, at zero.
	"ReplicaSet.apps": func(content map[string]any) bool {
		hasNoOwner := fields.At[[]any](content, "metadata.ownerReferences") == nil
		return hasNoOwner || fields.At[int64](content, "spec.replicas") > 0
	},
	"ReplicationController": always, "Deployment.apps": always, "StatefulSet.apps": always, "DaemonSet.apps": always,
	"CronJob.batch": always, "Ingress.networking.k8s.io": always, "ServiceAccount": always,
}

// ConsumerKinds returns the kinds that a prune lists to learn what is still in use, sorted.
func ConsumerKinds() (kinds []schema.GroupKind) {
	for _, name := range slices.Sorted(maps.Keys(consumers)) {
		kinds = append(kinds, schema.ParseGroupKind(name))
	}
	return kinds
}

func always(map[string]any) bool { return true }
