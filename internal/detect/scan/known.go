package scan

// unwatchedKinds are records that machines keep, in great numbers or with constant
// churn, and kinds that only mirror others. Each is KIND.GROUP, with * for any text.
var unwatchedKinds = []string{
	"Event.", "Event.events.k8s.io", "*.coordination.k8s.io",
	"Node.", "ComponentStatus.", "CSINode.storage.k8s.io", "CSIStorageCapacity.storage.k8s.io",
	"VolumeAttachment.storage.k8s.io", "ResourceSlice.resource.k8s.io", "IPAddress.networking.k8s.io",
	"ControllerRevision.apps", "*Request.certificates.k8s.io", "*.internal.apiserver.k8s.io", "*.metrics.k8s.io",
	"CiliumEndpoint*.cilium.io", "CiliumIdentity.cilium.io", "CiliumNode.cilium.io", "NodeClaim.karpenter.sh",
	"*.wgpolicyk8s.io", "*.reports.kyverno.io", "*Report.aquasecurity.github.io", "*.status.gatekeeper.sh",
	// Rancher's controllers write these under the same manager's name as its UI.
	"*.management.cattle.io", "*.cluster.cattle.io",
	// OpenShift's other names for roles, bindings and namespaces.
	"*.authorization.openshift.io", "Project.project.openshift.io", "*.oauth.openshift.io",
}

// derivedKinds are made by controllers, in great numbers, so only their metadata is read. Each is KIND.GROUP.
var derivedKinds = []string{"Pod.", "ReplicaSet.apps", "Job.batch", "Endpoints.", "EndpointSlice.discovery.k8s.io"}

// platformKeys are labels and annotations, with * for any text, of objects that
// a managed cluster or an operator installs with kubectl, or under a console's name.
var platformKeys = []string{
	"addonmanager.kubernetes.io/mode", // GKE, AKS, minikube
	"components.gke.io/*", "kubernetes.azure.com/managedby", "eks.amazonaws.com/component",
	"doks.digitalocean.com/managed", "addon.kops.k8s.io/name", "resources.gardener.cloud/managed-by",
	"include.release.openshift.io/*", "olm.managed",
	"objectset.rio.cattle.io/*", "authz.cluster.cattle.io/*", "authz.management.cattle.io/*", // k3s, RKE2, Rancher
}

// platformObjects are what a platform installs under a name that people use too, and marks in no way.
// Each is KIND/NAMESPACE/NAME, with * for any text. They are narrow, since whatever fits one is not reported.
var platformObjects = []struct{ makers, objects []string }{
	{ // EKS
		makers: []string{clientSideApply, "kubectl"},
		objects: []string{
			"*Role/*/eks:*", "*RoleBinding/*/eks:*", "Role*/kube-system/eks-vpc-resource-controller-role*",
			"ClusterRole*//vpc-resource-controller-role*", "ClusterRole*//aws-node", "*/kube-system/aws-node",
			"ConfigMap/kube-system/amazon-vpc-cni", "ConfigMap/kube-system/eks-*", "Service/kube-system/eks-*",
			"Endpoint*/kube-system/eks-*", "*WebhookConfiguration//vpc-resource-*",
			"*WebhookConfiguration//pod-identity-webhook", "*WebhookConfiguration//eks-*",
			"ValidatingAdmissionPolicy*//eks-*", "FlowSchema//eks-*", "PriorityLevelConfiguration//eks-*",
			"CustomResourceDefinition//*.amazonaws.com", "CustomResourceDefinition//*.k8s.aws",
			"APIService//*.amazonaws.com", "CSIDriver//efs.csi.aws.com", "StorageClass//gp2",
		},
	},
	{ // kind and minikube
		makers: []string{clientSideApply, "kubectl", "kubectl-create"},
		objects: []string{
			"ClusterRole*//kindnet", "*/kube-system/kindnet", "ClusterRoleBinding//minikube-rbac",
			"StorageClass//standard", "Namespace//local-path-storage",
			"*/local-path-storage/local-path-*", "ClusterRole*//local-path-provisioner-*",
		},
	},
	{ // the manifest that registers a cluster with Rancher
		makers: []string{clientSideApply, "kubectl"},
		objects: []string{
			"Namespace//cattle-system", "ServiceAccount/cattle-system/cattle",
			"Secret/cattle-system/cattle-credentials-*", "*/cattle-system/cattle-cluster-agent*",
			"DaemonSet/cattle-system/kube-api-auth", "PriorityClass//cattle-cluster-agent-*",
			"ClusterRole//cattle-admin", "ClusterRoleBinding//cattle-admin-binding",
			"ClusterRole//proxy-clusterrole-kubeapiserver", "ClusterRoleBinding//proxy-role-binding-kubernetes-master",
		},
	},
	{ // what Argo CD makes at its first start
		makers: []string{"argocd-server", "argocd"},
		objects: []string{
			"Secret/*/argocd-secret", "Secret/*/argocd-initial-admin-secret",
			"Secret/*/argocd-redis", "AppProject/*/default",
		},
	},
	{ // Rancher's controllers
		makers: []string{"rancher", "agent"},
		objects: []string{
			"Namespace//cattle-*", "Namespace//fleet-default", "Namespace//fleet-local", "Namespace//local",
			"CustomResourceDefinition//*.cattle.io", "ClusterRepo//rancher-*",
			"Secret/cattle-*/*", "ConfigMap/cattle-*/*",
		},
	},
}

// ability is what a manager's name says of how an object came to have its entry.
type ability int

const (
	createsOrEdits ability = iota
	createsOnly
	editsOnly
)

var abilities = map[string]ability{
	"kubectl-create": createsOnly, "kubectl-run": createsOnly,
	"kubectl-expose": createsOnly, "kubectl-autoscale": createsOnly,

	"kubectl-edit": editsOnly, "kubectl-patch": editsOnly, "kubectl-set": editsOnly, "kubectl-label": editsOnly,
	"kubectl-annotate": editsOnly, "kubectl-rollout": editsOnly, "kubectl-taint": editsOnly, "k9s": editsOnly,
	"kubectl-last-applied": editsOnly, "before-first-apply": editsOnly,
	"ancient-changes": editsOnly, "driftd-repair": editsOnly,
}
