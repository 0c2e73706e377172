package apply

import "github.com/driftd/driftd/pkg/manifest"

const crdKind = "CustomResourceDefinition.apiextensions.k8s.io"

// waves splits the objects into groups that are applied one after another. Within a group, none needs another.
func waves(objects []*manifest.Object) [][]*manifest.Object {
	var all [5][]*manifest.Object
	for _, o := range objects {
		wave := 3
		switch o.GroupVersionKind().GroupKind().String() {
		case "Namespace", crdKind:
			wave = 0
		case "ServiceAccount", "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io",
			"ResourceQuota", "LimitRange", "PriorityClass.scheduling.k8s.io", "StorageClass.storage.k8s.io",
			"RuntimeClass.node.k8s.io", "IngressClass.networking.k8s.io", "NetworkPolicy.networking.k8s.io":
			wave = 1
		case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
			"ConfigMap", "Secret", "Service", "PersistentVolume", "PersistentVolumeClaim":
			wave = 2 // what a pod needs in order to start
		case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "APIService.apiregistration.k8s.io",
			"ValidatingWebhookConfiguration.admissionregistration.k8s.io":
			wave = 4 // these would block the very workloads that serve them
		}
		all[wave] = append(all[wave], o)
	}
	return all[:]
}
