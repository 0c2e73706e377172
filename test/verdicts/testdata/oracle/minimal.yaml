# The least that each built-in kind must declare.
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME}
---
apiVersion: v1
kind: Endpoints
metadata: {name: bare}
---
apiVersion: v1
kind: Event
metadata: {name: NAME}
involvedObject: {kind: Pod, name: absent, namespace: NAME}
---
apiVersion: v1
kind: LimitRange
metadata: {name: NAME}
---
apiVersion: v1
kind: Namespace
metadata: {name: NAME-other}
---
apiVersion: v1
kind: Node
metadata: {name: NAME}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME}
spec:
  accessModes: [ReadOnlyMany]
  capacity: {storage: 1Gi}
  hostPath: {path: /data}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1024Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: NAME}
spec:
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: NAME}
template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: NAME}
spec:
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec:
  ports: [{port: 80}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: NAME}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: none, namespace: none}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: none, namespace: none}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]}
  validations: [{expression: "true"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec:
  policyName: NAME
  validationActions: [Warn]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NAME.example.com}
spec:
  group: NAME.example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: NAME}
revision: 0
data: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: daemonset}}
  template: {metadata: {labels: {app: daemonset}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: deployment}}
  template: {metadata: {labels: {app: deployment}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: replicaset}}
  template: {metadata: {labels: {app: replicaset}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: statefulset}}
  template: {metadata: {labels: {app: statefulset}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: one}
spec:
  scaleTargetRef: {kind: Deployment, name: absent, apiVersion: apps/v1}
  maxReplicas: 2
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: two}
spec:
  scaleTargetRef: {kind: Deployment, name: absent, apiVersion: apps/v1}
  maxReplicas: 2
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: 0 3 1 1 *
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: NAME}
spec:
  template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: NAME}
spec:
  signerName: example.com/none
  usages: [client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHUk1FVUNBUUF3RWpFUU1BNEdBMVVFQXd3SFpYaGhiWEJzWlRBcU1BVUdBeXRsY0FNaEFFWHVxMndRR0hYNgpMZjdlcnk2UWp1R0ZQU2U1U3BDN2hjZWNVc2NvVHdjb29BQXdCUVlESzJWd0EwRUF5cXUwRU9BZzVWVDB5cjNJClhiNHNQWkd5ck5IbXhuZWdxcnVVRzFHL0IxL3ZGZG5kc2NUNng3VDJWWlV5aU85SHRLVThrMzF4ZitkVHJQcy8KYUluYUFBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: NAME}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: NAME}
addressType: IPv4
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: second}
eventTime: "2026-01-05T09:30:00.000000Z"
reportingController: example.com/test
reportingInstance: one
action: Test
reason: Tested
type: Normal
regarding: {kind: Pod, name: absent, namespace: NAME}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: NAME}
spec:
  priorityLevelConfiguration: {name: NAME}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: NAME}
spec:
  type: Limited
  limited: {limitResponse: {type: Reject}}
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 192.0.2.1}
spec:
  parentRef: {resource: nothings, name: none}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: NAME}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: NAME}
spec:
  controller: example.com/none
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: NAME}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: NAME}
spec:
  cidrs: [198.51.100.0/24]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: NAME}
handler: none
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME}
roleRef: {kind: ClusterRole, name: NAME}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: NAME}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: NAME}
roleRef: {kind: Role, name: NAME}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: NAME}
spec: {}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: NAME}
spec:
  devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: NAME}
spec:
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: NAME}
spec:
  driver: none.example.com
  allNodes: true
  pool: {name: none, generation: 0, resourceSliceCount: 1}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: NAME}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: NAME}
spec: {}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: NAME}
spec:
  drivers: []
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: NAME}
storageClassName: none
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: NAME}
provisioner: example.com/none
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: NAME}
spec:
  attacher: none
  nodeName: none
  source: {persistentVolumeName: none}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: NAME}
driverName: none
parameters: {iops: "1"}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.api.NAME.example.com}
spec:
  group: api.NAME.example.com
  version: v1
  groupPriorityMinimum: 1
  versionPriority: 1
