package knowntools

import "slices"

// The managers under which driftd itself writes.
const (
	ApplyManager  = "driftd"
	RepairManager = "driftd-repair"
)

func annotation(key string, values ...string) Mark { return Mark{Key: key, Values: values} }

func label(key string, values ...string) Mark { return Mark{Key: key, Values: values, In: Label} }

// FluxMark is a mark as Flux's apply library reads it: in either place, in any case.
func FluxMark(key string, values ...string) Mark {
	return Mark{Key: key, Values: values, In: LabelOrAnnotation, IgnoreCase: true}
}

// FluxSkips are the marks, on a manifest or a live object, for which kustomize-controller writes nothing to it.
var FluxSkips = []Mark{
	FluxMark("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
	FluxMark("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
}

// known has one entry for each tool. A new entry needs a case in test/verdicts/testdata/cases.
var known = slices.Concat(clients, controllers)

// clients has Kubernetes itself, and the tools with which people edit and deploy.
var clients = []Tool{
	// Kubernetes.
	{
		Name: "Kubernetes",
		Controllers: []string{
			"kube-controller-manager", "k3s", "kube-apiserver",
			"kube-scheduler", "kubelet", "clusterrole-aggregation-controller",
		},
		SharedKeys: []string{ManagedBy},
		StatusKeys: []string{
			"autoscaling.alpha.kubernetes.io/conditions", "autoscaling.alpha.kubernetes.io/current-metrics",
			"control-plane.alpha.kubernetes.io/leader", "deployment.kubernetes.io/revision",
			"deprecated.daemonset.template.generation", "endpoints.kubernetes.io/last-change-trigger-time",
		},
		NoteKeys: []string{
			"kubernetes.io/change-cause", "kubernetes.io/limit-ranger", "node.alpha.kubernetes.io/ttl",
			"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller",
			"volume.beta.kubernetes.io/storage-provisioner", "volume.kubernetes.io/selected-node",
			"volume.kubernetes.io/storage-provisioner",
		},
		Changes: []Change{
			{Kinds: []string{
				"Endpoints", "EndpointSlice.discovery.k8s.io", "Lease.coordination.k8s.io",
				"Node", "CSINode.storage.k8s.io", "*.flowcontrol.apiserver.k8s.io",
			}},
			{Kinds: []string{"ClusterRole.rbac.authorization.k8s.io"}, Paths: []string{".rules"}},
			{Kinds: []string{"ConfigMap"}, Paths: []string{".data.ca.crt", ".data.jws-kubeconfig-*"}},
			{Kinds: []string{"Secret"}, Paths: []string{".data.ca.crt", ".data.namespace", ".data.token"}},
			{Kinds: []string{"ServiceAccount"}, Paths: []string{".secrets"}, AdditionsOnly: true},
			{Kinds: []string{"PersistentVolume"}, Paths: []string{".spec.claimRef", ".spec.capacity"}},
			{Kinds: []string{"PersistentVolumeClaim"}, Paths: []string{".spec.volumeName", ".spec.storageClassName"}},
		},
	},
	{
		Name:    "a certificate injector",
		Changes: []Change{{Fields: []string{"caBundle"}, AnyManager: true}},
	},

	// Command lines and consoles.
	{
		Name:         "kubectl",
		People:       []string{"kubectl*", "oc"},
		Deployers:    []string{"kubectl-client-side-apply", "kubectl-last-applied"},
		Appliers:     []string{"kubectl", "oc"},
		Manual:       true,
		TrackingKeys: []string{"applyset.kubernetes.io/part-of"},
		NoteKeys:     []string{"kubectl.kubernetes.io/restartedAt"},
		StatusKeys:   []string{"kubectl.kubernetes.io/last-applied-configuration"},
	},
	{Name: "Flux CLI", People: []string{"flux"}, Appliers: []string{"flux"}, Manual: true},
	{Name: "curl", People: []string{"curl"}},
	{Name: "Google Cloud console", People: []string{"GoogleCloudConsole"}},
	{Name: "Headlamp", People: []string{"Headlamp*"}},
	{Name: "k9s", People: []string{"k9s"}},
	{Name: "Kiali", People: []string{"kiali"}},
	{Name: "kn", People: []string{"kn"}, OwnKeys: []string{"client.knative.dev/*"}},
	{Name: "Kubernetes Dashboard", People: []string{"dashboard", "dashboard-api"}},
	{Name: "KubeSphere", NoteKeys: []string{"kubesphere.io/restartedAt"}, OwnKeys: []string{"kubesphere.io/creator"}},
	{
		Name:   "Lens and Freelens",
		People: []string{"node-fetch", "Freelens"},
		// Their editors leave these behind, even after an edit is undone.
		OwnKeys: []string{"k8slens-edit-resource-version", "freelens.app/resource-version"},
	},
	{Name: "Postman", People: []string{"PostmanRuntime"}},
	// The OpenShift console and the Azure portal pass on the browser's User-Agent.
	{Name: "a web console", People: []string{"Mozilla"}},
	{
		Name:   "Rancher",
		People: []string{"rancher", "agent"},
		NoteKeys: []string{
			"cattle.io/status", "cattle.io/timestamp", "cattle.io/creator", "field.cattle.io/creatorId",
			"field.cattle.io/ingressState", "field.cattle.io/ports", "field.cattle.io/publicEndpoints",
			"field.cattle.io/targetWorkloadIds", "lifecycle.cattle.io/*", "workload.cattle.io/state",
		},
		OwnKeys: []string{"cattle.io/*", "*.cattle.io/*"},
	},

	// Deployers. One that deploys through Helm or kubectl stands before it, so that DeployedBy names it.
	{
		Name:      "Argo CD",
		People:    []string{"argocd-server", "argocd"},
		Deployers: []string{"argocd-controller", "argocd-application-controller"},
		Operators: []string{"argocd-application-controller", "argocd-server", "argocd"},
		OwnGroup:  "argoproj.io",
		TrackingKeys: []string{
			"argocd.argoproj.io/installation-id", "argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id",
		},
		SharedKeys: []string{"app.kubernetes.io/instance"},
		NoteKeys: []string{
			"argocd.argoproj.io/hydrate", "argocd.argoproj.io/hydrate-timestamp", "argocd.argoproj.io/refresh",
			"argocd.argoproj.io/refresh-timestamp", "argocd.argoproj.io/application-set-refresh",
		},
		StatusKeys:   []string{"notified.notifications.argoproj.io"},
		StatusFields: []Field{{Kind: "Application.argoproj.io", Path: ".operation"}},
		Hooks:        []Mark{annotation("argocd.argoproj.io/hook")},
		Keep: []Mark{{
			Key: "argocd.argoproj.io/sync-options", List: true,
			Values: []string{"Prune=false", "Prune=confirm", "Delete=false", "Delete=confirm"},
		}},
		Changes: []Change{{
			Kinds: []string{"Secret"}, Name: "argocd-secret", Manager: "argocd-server",
			Paths: []string{".data.server.secretkey", ".data.tls.*", ".data.admin.*", ".data.accounts.*"},
		}},
	},
	{
		Name:      "Flux",
		Deployers: []string{"kustomize-controller", "helm-controller", "flux-operator"},
		Operators: []string{"kustomize-controller", "helm-controller", "flux-operator"},
		TrackingKeys: []string{
			"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace", "kustomize.toolkit.fluxcd.io/checksum",
			"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
			"resourceset.fluxcd.controlplane.io/name", "resourceset.fluxcd.controlplane.io/namespace",
		},
		NoteKeys: []string{
			"reconcile.fluxcd.io/forceAt", "reconcile.fluxcd.io/requestedAt", "reconcile.fluxcd.io/resetAt",
		},
		Hooks: []Mark{FluxMark("kustomize.toolkit.fluxcd.io/ssa", "Ignore")},
		Keep: []Mark{
			FluxMark("kustomize.toolkit.fluxcd.io/prune", "disabled"),
			FluxMark("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
			FluxMark("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
		},
		CreateOnly: []Mark{FluxMark("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent")},
		Patches:    []Mark{FluxMark("kustomize.toolkit.fluxcd.io/ssa", "Merge")},
	},
	{
		Name:         "Fleet",
		Deployers:    []string{"fleetagent"},
		TrackingKeys: []string{"objectset.rio.cattle.io/hash", "objectset.rio.cattle.io/id"},
		StatusKeys:   []string{"objectset.rio.cattle.io/applied"},
		Keep:         []Mark{label("objectset.rio.cattle.io/prune", "false")},
	},
	{
		Name:      "werf",
		Deployers: []string{"werf*"},
		TrackingKeys: []string{
			"werf.io/version", "werf.io/release-channel", "project.werf.io/*", "ci.werf.io/*", "*.ci.werf.io/*",
		},
		OwnKeys: []string{"werf.io/*"},
	},
	{Name: "Portainer", Appliers: []string{"portainer"}, Manual: true, TrackingKeys: []string{
		"io.portainer.kubernetes.application.*",
	}},
	{
		Name:         "Helm",
		Deployers:    []string{"helm", "helm3", "helm4"},
		TrackingKeys: []string{"meta.helm.sh/*"},
		Stamps:       []Mark{label(ManagedBy, "Helm")},
		// Helm 3 leaves out a crd-install hook, and to whatever else applies one it is an ordinary object.
		Hooks: []Mark{{Key: "helm.sh/hook", Except: []string{"crd-install"}}},
		Keep:  []Mark{{Key: "helm.sh/resource-policy", Values: []string{"keep"}, IgnoreCase: true}},
	},
	{
		Name:      "kapp",
		Deployers: []string{"kapp"},
		TrackingKeys: []string{
			"kapp.k14s.io/app", "kapp.k14s.io/association", "kapp.k14s.io/identity", "kapp.k14s.io/nonce",
		},
		OwnKeys:    []string{"kapp.k14s.io/*"},
		StatusKeys: []string{"kapp.k14s.io/original", "kapp.k14s.io/original-diff-md5"},
		Hooks:      []Mark{annotation("kapp.k14s.io/noop")},
		Documents:  []string{"Config.kapp.k14s.io", "*.kbld.k14s.io", "*.imgpkg.carvel.dev", "*.vendir.k14s.io"},
		Keep:       []Mark{annotation("kapp.k14s.io/delete-strategy", "orphan")},
		CreateOnly: []Mark{annotation("kapp.k14s.io/update-strategy", "skip"), annotation("kapp.k14s.io/exists")},
	},
	{
		Name:         "Config Sync and kpt",
		Deployers:    []string{"configsync.gke.io"},
		TrackingKeys: []string{"config.k8s.io/owning-inventory", "configmanagement.gke.io/*", "configsync.gke.io/*"},
		// A person who sets this key to "disabled" takes the object out of its hands.
		SharedKeys: []string{"configmanagement.gke.io/managed"},
		Stamps: []Mark{
			label(ManagedBy, "configmanagement.gke.io"), annotation("configmanagement.gke.io/managed", "enabled"),
		},
		Documents: []string{"Kptfile.kpt.dev"},
		Keep: []Mark{
			annotation("client.lifecycle.config.k8s.io/deletion", "detach"),
			annotation("cli-utils.sigs.k8s.io/on-remove", "keep"),
		},
		CreateOnly: []Mark{annotation("client.lifecycle.config.k8s.io/mutation", "ignore")},
	},
	{
		Name:         "kustomize",
		TrackingKeys: []string{"config.kubernetes.io/origin"},
		Documents:    []string{"*.kustomize.config.k8s.io"},
	},
	{
		Name:         "Pulumi",
		Deployers:    []string{"pulumi-kubernetes*", "pulumi-resource-kubernetes*"},
		TrackingKeys: []string{"pulumi.com/autonamed"},
		OwnKeys:      []string{"pulumi.com/*"},
		Stamps:       []Mark{label(ManagedBy, "pulumi")},
	},
	{Name: "Terraform", Deployers: []string{"Terraform", "HashiCorp", "terraform-provider-*"}},
	{
		Name:         "Spinnaker",
		TrackingKeys: []string{"artifact.spinnaker.io/*", "moniker.spinnaker.io/*"},
		OwnKeys:      []string{"spinnaker.io/*", "*.spinnaker.io/*"},
		Stamps:       []Mark{label(ManagedBy, "spinnaker", "spinnaker-*")},
		SharedKeys:   []string{"app.kubernetes.io/name"},
	},
	{
		Name: "Tanka", Deployers: []string{"tanka"}, TrackingKeys: []string{"tanka.dev/environment"},
		Documents: []string{"Environment.tanka.dev"},
	},
	{
		Name:         "Timoni",
		Deployers:    []string{"timoni"},
		TrackingKeys: []string{"instance.timoni.sh/*"},
		Keep:         []Mark{FluxMark("action.timoni.sh/prune", "disabled")},
		CreateOnly:   []Mark{FluxMark("action.timoni.sh/one-off", "enabled")},
	},
	{
		Name:         "Skaffold and Cloud Deploy",
		TrackingKeys: []string{"skaffold.dev/run-id", "deploy.cloud.google.com/*"},
		Stamps:       []Mark{label(ManagedBy, "skaffold", "google-cloud-deploy")},
		Documents:    []string{"*.skaffold", "*.deploy.cloud.google.com"},
	},
	{Name: "Azure Pipelines", TrackingKeys: []string{"azure-pipelines/*"}},
	{
		Name:       "the add-on manager",
		Stamps:     []Mark{label("addonmanager.kubernetes.io/mode", "Reconcile", "EnsureExists")},
		CreateOnly: []Mark{label("addonmanager.kubernetes.io/mode", "EnsureExists")},
	},
	{Name: "kind and k3d", Documents: []string{"*.kind.x-k8s.io", "*.kind.sigs.k8s.io", "*.k3d.io"}},
	{
		Name:        "driftd",
		Deployers:   []string{ApplyManager, RepairManager},
		Controllers: []string{"driftd-state"},
		Changes:     []Change{{Kinds: []string{"ConfigMap"}}},
	},
}
