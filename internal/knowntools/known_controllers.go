package knowntools

const (
	trafficRouting = ".spec.strategy.canary.trafficRouting"
	gatewayPlugin  = trafficRouting + ".plugins.argoproj-labs/gatewayAPI"
)

// routeWeights are the weights of routes and of their backends. They go by path and
// not by kind, because routers share these shapes.
func routeWeights() []string {
	paths := []string{
		".spec.backends[*].weight",                           // SMI
		".spec.routes[*].*.action.weightedTargets[*].weight", // App Mesh
		".spec.to.weight",                                    // OpenShift
		".spec.weighted.services[*].weight",                  // Traefik
	}
	for _, routes := range []string{".spec.http", ".spec.routes", ".spec.rules", ".spec.tcp", ".spec.tls"} {
		paths = append(paths, routes+"[*].weight", routes+"[*].*[*].weight")
	}
	return paths
}

// ownWebhooks is what Knative's library rewrites in the webhook configurations of these applications.
func ownWebhooks(applications ...string) Change {
	return Change{
		Kinds: webhookConfigurations, Fields: []string{"rules", "namespaceSelector", "path"}, AnyManager: true,
		When: []Mark{label("app.kubernetes.io/name", applications...)},
	}
}

const autopilotAdjustment = "autopilot.gke.io/resource-adjustment"

var (
	webhookConfigurations = []string{"*WebhookConfiguration.admissionregistration.k8s.io"}
	downscalerSchedule    = []Mark{
		annotation("downscaler/uptime"), annotation("downscaler/downtime"),
		annotation("downscaler/upscale-period"), annotation("downscaler/downscale-period"),
		{Key: "downscaler/force-downtime", Except: []string{"false"}},
	}
	downscaledFields = []string{
		".spec.replicas", ".spec.suspend", ".spec.minReplicas", ".spec.minAvailable", ".spec.maxUnavailable",
		".spec.template.spec.nodeSelector.kube-downscaler-non-existent",
	}
	canaryTarget  = Reference{Kind: "Canary.flagger.app", Names: []string{".spec.targetRef.name"}}
	canaryService = Reference{Kind: "Canary.flagger.app", Names: []string{".spec.service.name", ".spec.targetRef.name"}}
)

// controllers has the tools that rewrite declared values or keep keys of their own.
// One that only adds needs no entry: what an unlisted manager adds passes anyway.
var controllers = []Tool{
	{
		Name:         "Argo Rollouts",
		Controllers:  []string{"rollouts-controller"},
		StatusKeys:   []string{"rollout.argoproj.io/revision", "rollout.argoproj.io/workload-generation"},
		StatusFields: []Field{{Kind: "Rollout.argoproj.io", Path: ".spec.restartAt"}},
		Changes: []Change{
			{Paths: routeWeights(), Fields: []string{"rollouts-pod-template-hash"}},
			{Kinds: []string{"Mapping.*getambassador.io"}, Paths: []string{".spec.weight"}},
			{Kinds: []string{"Rollout.argoproj.io"}, Paths: []string{".spec.paused"}},
			{Kinds: []string{"Rollout.argoproj.io"}, Paths: []string{".spec.selector"}, AdditionsOnly: true},
			// A Deployment that a Rollout refers to is scaled down.
			{Kinds: []string{"Deployment.apps"}, Paths: []string{".spec.replicas"}},
			{Kinds: []string{"Ingress.networking.k8s.io"}, Paths: []string{".metadata.annotations.*/actions.*"}},
			{Kinds: []string{"Route.route.openshift.io"}, Paths: []string{".spec.alternateBackends"}},
			// Header and mirror routes.
			{
				Kinds: []string{"VirtualService.networking.istio.io"}, Paths: []string{".spec.http"},
				TargetedBy: Reference{
					Kind: "Rollout.argoproj.io",
					Names: []string{
						trafficRouting + ".istio.virtualService.name", trafficRouting + ".istio.virtualServices.name",
					},
					Items: trafficRouting + ".managedRoutes.name", Qualified: true,
				},
			},
			// The Gateway API plugin is a program of its own.
			{
				Kinds: []string{"HTTPRoute.gateway.networking.k8s.io"}, Fields: []string{"weight"}, AnyManager: true,
				TargetedBy: Reference{Kind: "Rollout.argoproj.io", Names: []string{
					gatewayPlugin + ".httpRoutes.name", gatewayPlugin + ".httpRoute",
				}},
			},
			{
				Kinds: []string{"HTTPRoute.gateway.networking.k8s.io"},
				Paths: []string{".spec.rules"}, AnyManager: true,
				TargetedBy: Reference{
					Kind:  "Rollout.argoproj.io",
					Names: []string{gatewayPlugin + ".httpRoutes.name", gatewayPlugin + ".httpRoute"},
					Items: trafficRouting + ".managedRoutes.name",
				},
			},
		},
	},
	{
		Name:        "Flagger",
		Controllers: []string{"flagger"},
		Changes: []Change{
			{Kinds: []string{"Deployment.apps"}, Paths: []string{".spec.replicas"}, TargetedBy: canaryTarget},
			{
				Kinds: []string{"DaemonSet.apps"},
				Paths: []string{".spec.template.spec.nodeSelector.flagger.app/*"}, TargetedBy: canaryTarget,
			},
			{Kinds: []string{"Service"}, Paths: []string{".spec.selector", ".spec.ports"}, TargetedBy: canaryService},
			{
				Kinds: []string{"VirtualService.networking.istio.io", "HTTPRoute.gateway.networking.k8s.io"},
				Paths: []string{".spec"}, TargetedBy: canaryService,
			},
			{
				Kinds: []string{"Service.serving.knative.dev"},
				Paths: []string{".spec.traffic"}, TargetedBy: canaryTarget,
			},
		},
	},
	{
		Name:       "kube-downscaler",
		StatusKeys: []string{"downscaler/original-replicas"},
		Changes: []Change{
			{Paths: downscaledFields, AnyManager: true, When: downscalerSchedule},
			// Its schedule may also come from its own flags.
			{Paths: downscaledFields, AnyManager: true, RecordedIn: "downscaler/original-replicas"},
		},
	},
	{
		Name:        "kube-green",
		Controllers: []string{"kube-green"},
		Changes:     []Change{{Paths: []string{".spec.replicas", ".spec.suspend"}, SleepOnly: true}},
	},
	{
		// Its replica counts pass while a ScaledObject targets the workload.
		Name:        "KEDA",
		Controllers: []string{"keda"},
		Changes:     []Change{{Kinds: []string{"HorizontalPodAutoscaler.autoscaling"}, Paths: []string{".spec"}}},
	},
	{
		Name:        "cluster-proportional-autoscaler",
		Controllers: []string{"cluster-proportional-autoscaler"},
		Changes:     []Change{{Paths: []string{".spec.replicas"}}},
	},
	{
		Name:        "the add-on resizer",
		Controllers: []string{"pod_nanny"},
		Changes: []Change{
			{Kinds: []string{"Deployment.apps"}, Paths: []string{".spec.template.spec.containers[*].resources"}},
		},
	},
	// Velero creates what it restores, and would otherwise be taken for its deployer.
	{Name: "Velero", Controllers: []string{"velero", "velero-server"}},
	{
		Name:        "cert-manager",
		Controllers: []string{"cert-manager-cainjector", "cert-manager-certificates-issuing"},
		Changes: []Change{{
			Kinds: []string{"Secret"}, Paths: []string{".data"},
			TargetedBy: Reference{Kind: "Certificate.cert-manager.io", Names: []string{".spec.secretName"}},
		}},
	},
	{
		Name:        "Istio",
		Controllers: []string{"pilot-discovery"},
		Changes:     []Change{{Kinds: webhookConfigurations, Fields: []string{"failurePolicy"}}},
	},
	{
		// This is a chart's hook, which makes a webhook fail closed once it has a certificate.
		Name:        "kube-webhook-certgen",
		Controllers: []string{"kube-webhook-certgen"},
		Changes:     []Change{{Kinds: webhookConfigurations, Fields: []string{"failurePolicy"}}},
	},
	{
		Name:       "GKE Autopilot",
		StatusKeys: []string{autopilotAdjustment, "autopilot.gke.io/warden-version"},
		Changes:    []Change{{ByWebhook: true, NotedResourcesOnly: true, RecordedIn: autopilotAdjustment}},
	},
	{
		Name:        "AKS",
		Controllers: []string{"admissionsenforcer"},
		Changes: []Change{
			{Kinds: webhookConfigurations, Fields: []string{"namespaceSelector"}, AdditionsOnly: true},
		},
	},
	{
		Name:        "OpenShift",
		Controllers: []string{"openshift-controller-manager", "openshift.io/image-registry-pull-secrets_*"},
		CreateOnly:  []Mark{annotation("release.openshift.io/create-only", "true")},
		Changes: []Change{
			{Kinds: []string{"ServiceAccount"}, Paths: []string{".imagePullSecrets", ".secrets"}, AdditionsOnly: true},
			// An image change trigger.
			{Kinds: []string{"DeploymentConfig.apps.openshift.io"}, Fields: []string{"image", "lastTriggeredImage"}},
			{Fields: []string{"image"}, When: []Mark{annotation("image.openshift.io/triggers")}},
		},
	},
	{
		Name:        "External Secrets",
		Controllers: []string{"external-secrets", "externalsecrets.external-secrets.io/*"},
		NoteKeys:    []string{"force-sync", "external-secrets.io/force-sync"},
		StatusKeys:  []string{"reconcile.external-secrets.io/data-hash"},
		Changes: []Change{
			{
				Kinds: []string{"Secret"}, Paths: []string{".data"},
				TargetedBy: Reference{
					Kind: "ExternalSecret.external-secrets.io", Names: []string{".spec.target.name", ".metadata.name"},
				},
			},
			{
				Kinds:  append([]string{"CustomResourceDefinition.apiextensions.k8s.io"}, webhookConfigurations...),
				Fields: []string{"clientConfig"},
			},
		},
	},
	{
		Name:       "Crossplane",
		StatusKeys: []string{"crossplane.io/external-create-*"},
	},
	{
		Name:       "Karpenter",
		StatusKeys: []string{"karpenter.sh/nodepool-hash*", "karpenter.k8s.aws/ec2nodeclass-hash*"},
		// Its older versions register their webhooks with Knative's library.
		Changes: []Change{ownWebhooks("karpenter")},
	},
	{
		Name:       "Knative",
		StatusKeys: []string{"*.knative.dev/creator", "*.knative.dev/lastModifier"},
		Changes: []Change{
			ownWebhooks("knative-serving", "knative-eventing"),
			{
				Kinds: []string{"*.serving.knative.dev"}, ByWebhook: true, AdditionsOnly: true,
				Paths: []string{
					".spec.template.spec.containers[*].name", ".spec.template.spec.containers[*].resources",
					".spec.template.spec.containers[*].readinessProbe.tcpSocket",
				},
				Fields: []string{
					"failureThreshold", "periodSeconds", "successThreshold", "timeoutSeconds", "latestRevision",
				},
			},
		},
	},
	{
		Name: "Kueue",
		Changes: []Change{
			{Paths: []string{".spec.suspend"}, ByWebhook: true, When: []Mark{label("kueue.x-k8s.io/queue-name")}},
			{
				Kinds: []string{"Job.batch"}, Paths: []string{".spec.parallelism"}, AnyManager: true,
				When: []Mark{annotation("kueue.x-k8s.io/job-min-parallelism")},
			},
		},
	},
	{
		Name:       "Kyverno",
		StatusKeys: []string{"kyverno.io/verify-images", "policies.kyverno.io/last-applied-patches"},
		Changes: []Change{
			{Fields: []string{"image"}, DigestOnly: true, ByWebhook: true, RecordedIn: "kyverno.io/verify-images"},
		},
	},
	{
		Name: "Keel",
		Changes: []Change{{
			Fields: []string{"image"}, AnyManager: true,
			When: []Mark{{Key: "keel.sh/policy", In: LabelOrAnnotation, Except: []string{"never"}}},
		}},
	},
	{
		Name: "Argo CD Image Updater",
		Changes: []Change{{
			Kinds: []string{"Application.argoproj.io"}, AnyManager: true,
			Paths: []string{
				".spec.source.kustomize.images", ".spec.source.helm.parameters",
				".spec.sources[*].kustomize.images", ".spec.sources[*].helm.parameters",
			},
			When: []Mark{annotation("argocd-image-updater.argoproj.io/image-list")},
		}},
	},
	{
		Name: "a replicator",
		Changes: []Change{{
			Kinds: []string{"Secret", "ConfigMap"}, Paths: []string{".data", ".binaryData"}, AnyManager: true,
			When: []Mark{
				annotation("replicator.v1.mittwald.de/replicate-from"),
				annotation("reflector.v1.k8s.emberstack.com/reflects"),
			},
		}},
	},
	{
		Name: "Cluster Autoscaler",
		Changes: []Change{{
			Kinds: []string{"Machine*.cluster.x-k8s.io", "MachineSet.machine.openshift.io"},
			Paths: []string{".spec.replicas"}, AnyManager: true,
			When: []Mark{
				annotation("cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"),
				annotation("machine.openshift.io/cluster-api-autoscaler-node-group-max-size"),
			},
		}},
	},
	{
		Name:     "Reloader",
		NoteKeys: []string{"reloader.stakater.com/last-reloaded-from"},
	},
}
