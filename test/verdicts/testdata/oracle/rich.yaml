# Each built-in kind with the fields that bring defaults, and many zeros.
# What admission adds to the later objects comes from these first ones.
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME}
automountServiceAccountToken: true
imagePullSecrets: [{name: mirror}]
secrets: [{name: web, namespace: NAME}]
---
apiVersion: v1
kind: LimitRange
metadata: {name: NAME}
spec:
  limits:
    - {type: Container, max: {cpu: 4000m}, min: {ephemeral-storage: 0}, default: {memory: 1Gi}}
    - {type: PersistentVolumeClaim, max: {storage: 1024Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: NAME}
value: 0
globalDefault: true
description: ""
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: NAME}
handler: none
overhead: {podFixed: {cpu: 0.25}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: NAME, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: example.com/none
parameters: {type: ssd}
allowVolumeExpansion: false
mountOptions: []
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [north]}]}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: NAME, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec:
  controller: example.com/none
  parameters: {kind: Settings, name: none}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, labels: {team: shop}, annotations: {note: ""}}
immutable: false
data: {empty: ""}
binaryData: {blob: "AAEC\nAw=="}
---
apiVersion: v1
kind: Endpoints
metadata: {name: bare}
subsets:
  - addresses: [{ip: 192.0.2.9}, {ip: 192.0.2.2}]
    ports: [{name: web, port: 80}, {name: admin, port: 81}]
---
apiVersion: v1
kind: Event
metadata: {name: NAME}
involvedObject: {kind: Pod, name: absent, namespace: NAME}
count: 0
firstTimestamp: "2026-01-05T10:30:00.5+01:00"
---
apiVersion: v1
kind: Namespace
metadata: {name: NAME-other, labels: {team: shop, kubernetes.io/metadata.name: renamed}, annotations: {note: ""}}
spec:
  finalizers: [example.com/keep]
---
apiVersion: v1
kind: Node
metadata: {name: NAME, labels: {team: shop}, annotations: {note: ""}}
spec:
  unschedulable: false
  podCIDR: 192.0.2.0/24
  taints: [{key: dedicated, effect: NoSchedule}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME-csi}
spec:
  accessModes: [ReadOnlyMany]
  capacity: {storage: 1024Mi}
  storageClassName: ""
  csi: {driver: none.example.com, volumeHandle: one, readOnly: false}
  claimRef: {name: absent, namespace: NAME}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME-iscsi}
spec:
  accessModes: [ReadOnlyMany]
  capacity: {storage: 1024Mi}
  storageClassName: ""
  iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME-rbd}
spec:
  accessModes: [ReadOnlyMany]
  capacity: {storage: 1024Mi}
  storageClassName: ""
  rbd: {monitors: ["192.0.2.1:6789"], image: disk}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: NAME-scaleio}
spec:
  accessModes: [ReadOnlyMany]
  capacity: {storage: 1024Mi}
  storageClassName: ""
  scaleIO: {gateway: "https://example.com", system: one, volumeName: disk, secretRef: {name: web}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1024Mi}}
  storageClassName: null
  volumeName: ""
  dataSource: {kind: PersistentVolumeClaim, name: origin}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: restored}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1024Mi}}
  dataSourceRef: {apiGroup: example.com, kind: Backup, name: origin}
---
apiVersion: v1
kind: Pod
metadata: {name: NAME, labels: {track: stable}}
spec:
  serviceAccountName: NAME
  hostNetwork: true
  hostPID: false
  dnsPolicy: ""
  nodeName: ""
  priorityClassName: ""
  imagePullSecrets: [{name: mirror}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [db]}]
  dnsConfig: {options: [{name: ndots, value: "2"}, {name: edns0}]}
  securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}, sysctls: []}
  tolerations: [{operator: Exists, key: example.com/batch, effect: ""}, {key: zone, value: north}]
  readinessGates: [{conditionType: example.com/ready}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, matchLabelKeys: [track]}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists, values: []}]}]}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, namespaceSelector: {}, matchLabelKeys: [track]}
  initContainers:
    - {name: sidecar, image: "registry.example:5000/sidecar", restartPolicy: Always, resources: {limits: {cpu: 0.1}}}
  containers:
    - name: app
      image: app@sha256:0000000000000000000000000000000000000000000000000000000000000000
      ports: [{containerPort: 8080}, {containerPort: 8080, protocol: UDP, hostPort: 0, name: ""}]
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
      envFrom: [{configMapRef: {name: web}, prefix: ""}, {secretRef: {name: web, optional: false}}]
      env:
        - {name: EMPTY, value: ""}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1024Ki}}}
      resources: {limits: {cpu: 1, memory: 0.1Gi, example.com/gpu: 1}, requests: {cpu: 0.0001, ephemeral-storage: 0}}
      livenessProbe: {httpGet: {port: 8080, httpHeaders: [{name: Empty, value: ""}]}, timeoutSeconds: 0}
      readinessProbe: {grpc: {port: 8080}}
      startupProbe: {exec: {command: ["true", ""]}, initialDelaySeconds: 0}
      lifecycle: {postStart: {httpGet: {port: http}}, preStop: {sleep: {seconds: 1}}}
      securityContext: {privileged: false, capabilities: {}, procMount: Default}
      volumeMounts: [{name: sourceless, mountPath: /scratch, readOnly: false, subPath: ""}]
  volumes:
    - {name: sourceless}
    - {name: memory, emptyDir: {medium: "", sizeLimit: 1000M}}
    - {name: host, hostPath: {path: /var/log}}
    - {name: config, configMap: {name: web, items: [{key: a, path: a}]}}
    - {name: secret, secret: {secretName: web}}
    - {name: claim, persistentVolumeClaim: {claimName: web, readOnly: false}}
    - name: downward
      downwardAPI:
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: cpu, resourceFieldRef: {containerName: app, resource: limits.cpu}}
    - name: projected
      projected:
        sources:
          - serviceAccountToken: {path: token}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
          - secret: {name: web}
    - name: ephemeral
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
    - {name: csi, csi: {driver: none.example.com}}
    - {name: nfs, nfs: {server: nfs, path: /}}
    - {name: iscsi, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}}
    - {name: rbd, rbd: {monitors: ["192.0.2.1:6789"], image: disk}}
    - {name: azure, azureDisk: {diskName: disk, diskURI: "https://example.com/disk.vhd"}}
    - {name: scaleio, scaleIO: {gateway: "https://example.com", system: one, volumeName: disk, secretRef: {name: web}}}
---
apiVersion: v1
kind: Pod
metadata: {name: sandboxed}
spec:
  serviceAccount: NAME
  runtimeClassName: NAME
  nodeSelector: {disk: ssd}
  containers: [{name: app, image: app}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: NAME}
template: {metadata: {labels: {app: NAME}}, spec: {serviceAccount: web, containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: NAME}
spec:
  replicas: 0
  minReadySeconds: 0
  selector: {}
  template: {metadata: {labels: {app: rc}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME}
type: ""
data: {user: YWRtaW4=}
stringData: {password: example}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: NAME}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  sessionAffinity: ClientIP
  ipFamilyPolicy: PreferDualStack
  loadBalancerIP: ""
  selector: {app: web}
  ports: [{name: web, port: 80, targetPort: ""}, {name: dns, port: 53, protocol: UDP}]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec:
  clusterIP: None
---
apiVersion: v1
kind: Service
metadata: {name: external}
spec:
  type: ExternalName
  externalName: db.example.com
  internalTrafficPolicy: Cluster
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: NAME}
spec:
  hard: {pods: 1000, requests.memory: 1024Gi}
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [none]}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:1/", caBundle: ""}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
    namespaceSelector: {matchLabels: {}}
    matchConditions: [{name: never, expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NAME}
webhooks:
  - name: none.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:1/", caBundle: ""}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
    namespaceSelector: {matchLabels: {}}
    matchConditions: [{name: never, expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
    excludeResourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]
  variables: [{name: ok, expression: "true"}]
  validations: [{expression: variables.ok, message: ""}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec:
  policyName: NAME
  validationActions: [Warn, Audit]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  matchResources: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.NAME.example.com}
spec:
  group: NAME.example.com
  scope: Namespaced
  preserveUnknownFields: false
  names: {kind: Widget, plural: widgets, singular: "", shortNames: []}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: none, namespace: none}}}
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
      additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size, priority: 0, description: ""}]
      selectableFields: [{jsonPath: .spec.size}]
      schema:
        openAPIV3Schema:
          type: object
          required: []
          properties:
            spec:
              type: object
              default: {}
              x-kubernetes-validations: [{rule: "true", message: one}, {rule: "1 > 0", optionalOldSelf: null}]
              properties:
                size: {type: integer, minimum: 0, maximum: 1.0e+3, default: 0, exclusiveMinimum: false}
                mode: {type: string, nullable: true, enum: ["", fast, null], default: "", example: ""}
                tags: {type: object, properties: {}, additionalProperties: {type: string, description: ""}}
                open: {type: object, additionalProperties: true}
                list: {type: array, default: [], uniqueItems: false, items: {type: object, required: [], nullable: false}}
                big: {type: integer, maximum: 4611686018427387904}
                port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata: {name: NAME}
revision: 1
data: {spec: {paused: false, list: []}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: ds}}
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  template: {metadata: {labels: {app: ds}}, spec: {nodeSelector: {absent: "true"}, containers: [{name: app, image: app}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, labels: {team: shop}, annotations: {note: ""}}
spec:
  replicas: 0
  paused: false
  strategy: {type: Recreate, rollingUpdate: null}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, track: stable}, annotations: {}, creationTimestamp: null}
    spec:
      serviceAccountName: NAME
      hostNetwork: true
      hostPID: false
      dnsPolicy: ""
      nodeName: ""
      priorityClassName: ""
      imagePullSecrets: [{name: mirror}]
      hostAliases: [{ip: 192.0.2.1, hostnames: [db]}]
      dnsConfig: {options: [{name: ndots, value: "2"}, {name: edns0}]}
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}, sysctls: []}
      tolerations: [{operator: Exists, key: example.com/batch, effect: ""}, {key: zone, value: north}]
      readinessGates: [{conditionType: example.com/ready}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, matchLabelKeys: [track]}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: Exists, values: []}]}]}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, namespaceSelector: {}, matchLabelKeys: [track]}
      initContainers:
        - {name: sidecar, image: "registry.example:5000/sidecar", restartPolicy: Always, resources: {limits: {cpu: 0.1}}}
      containers:
        - name: app
          image: app@sha256:0000000000000000000000000000000000000000000000000000000000000000
          ports: [{containerPort: 8080}, {containerPort: 8080, protocol: UDP, hostPort: 0, name: ""}]
          resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
          envFrom: [{configMapRef: {name: web}, prefix: ""}, {secretRef: {name: web, optional: false}}]
          env:
            - {name: EMPTY, value: ""}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1024Ki}}}
          resources: {limits: {cpu: 1, memory: 0.1Gi, example.com/gpu: 1}, requests: {cpu: 0.0001, ephemeral-storage: 0}}
          livenessProbe: {httpGet: {port: 8080, httpHeaders: [{name: Empty, value: ""}]}, timeoutSeconds: 0}
          readinessProbe: {grpc: {port: 8080}}
          startupProbe: {exec: {command: ["true", ""]}, initialDelaySeconds: 0}
          lifecycle: {postStart: {httpGet: {port: http}}, preStop: {sleep: {seconds: 1}}}
          securityContext: {privileged: false, capabilities: {}, procMount: Default}
          volumeMounts: [{name: sourceless, mountPath: /scratch, readOnly: false, subPath: ""}]
      volumes:
        - {name: sourceless}
        - {name: memory, emptyDir: {medium: "", sizeLimit: 1000M}}
        - {name: host, hostPath: {path: /var/log}}
        - {name: config, configMap: {name: web, items: [{key: a, path: a}]}}
        - {name: secret, secret: {secretName: web}}
        - {name: claim, persistentVolumeClaim: {claimName: web, readOnly: false}}
        - name: downward
          downwardAPI:
            items:
              - {path: labels, fieldRef: {fieldPath: metadata.labels}}
              - {path: cpu, resourceFieldRef: {containerName: app, resource: limits.cpu}}
        - name: projected
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
              - secret: {name: web}
        - name: ephemeral
          ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
        - {name: csi, csi: {driver: none.example.com}}
        - {name: nfs, nfs: {server: nfs, path: /}}
        - {name: iscsi, iscsi: {targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}}
        - {name: rbd, rbd: {monitors: ["192.0.2.1:6789"], image: disk}}
        - {name: azure, azureDisk: {diskName: disk, diskURI: "https://example.com/disk.vhd"}}
        - {name: scaleio, scaleIO: {gateway: "https://example.com", system: one, volumeName: disk, secretRef: {name: web}}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: NAME}
spec:
  replicas: 0
  selector: {matchExpressions: [{key: app, operator: In, values: [rs]}]}
  template: {metadata: {labels: {app: rs}}, spec: {containers: [{name: app, image: app}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: NAME}
spec:
  replicas: 0
  serviceName: headless
  ordinals: {start: 0}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: sts}}
  template: {metadata: {labels: {app: sts}}, spec: {containers: [{name: app, image: app}]}}
  volumeClaimTemplates:
    - metadata: {name: data, creationTimestamp: null, labels: {}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}, volumeAttributesClassName: fast}
      status: {}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: one}
spec:
  scaleTargetRef: {kind: Deployment, name: absent, apiVersion: apps/v1}
  minReplicas: 2
  maxReplicas: 3
  targetCPUUtilizationPercentage: 50
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: two}
spec:
  scaleTargetRef: {kind: Deployment, name: absent, apiVersion: apps/v1}
  maxReplicas: 3
  behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
  metrics:
    - {type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: 0.5}}}
    - {type: External, external: {metric: {name: queue, selector: {}}, target: {type: Value, value: 1000}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: 0 3 1 1 *
  timeZone: Etc/UTC
  concurrencyPolicy: ""
  jobTemplate:
    spec:
      podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
      template: {metadata: {labels: {app: cron}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  suspend: true
  completions: 2
  completionMode: Indexed
  backoffLimitPerIndex: 1
  successPolicy: {rules: [{succeededCount: 1}]}
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
      - {action: FailJob, onExitCodes: {operator: In, values: [1, 2]}}
  template: {metadata: {labels: {app: job}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: NAME, labels: {team: shop}, annotations: {note: ""}}
spec:
  signerName: example.com/none
  usages: [client auth]
  expirationSeconds: 600
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHUk1FVUNBUUF3RWpFUU1BNEdBMVVFQXd3SFpYaGhiWEJzWlRBcU1BVUdBeXRsY0FNaEFFWHVxMndRR0hYNgpMZjdlcnk2UWp1R0ZQU2U1U3BDN2hjZWNVc2NvVHdjb29BQXdCUVlESzJWd0EwRUF5cXUwRU9BZzVWVDB5cjNJClhiNHNQWkd5ck5IbXhuZWdxcnVVRzFHL0IxL3ZGZG5kc2NUNng3VDJWWlV5aU85SHRLVThrMzF4ZitkVHJQcy8KYUluYUFBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: NAME}
spec:
  holderIdentity: ""
  leaseTransitions: 0
  renewTime: "2026-01-05T10:30:00.250000+01:00"
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: NAME}
addressType: IPv4
endpoints: [{addresses: [192.0.2.1]}, {addresses: [192.0.2.2], conditions: {ready: false}}]
ports: [{port: 80}]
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
note: ""
related: {kind: Node, name: absent}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: NAME}
spec:
  priorityLevelConfiguration: {name: NAME}
  matchingPrecedence: 0
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects: [{kind: User, user: {name: nobody}}]
      resourceRules: [{verbs: [list, get], apiGroups: [""], resources: [pods], clusterScope: false, namespaces: ["*"]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: NAME}
spec:
  type: Limited
  limited: {borrowingLimitPercent: 0, limitResponse: {type: Queue, queuing: {}}}
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 192.0.2.2}
spec:
  parentRef: {group: example.com, resource: nothings, namespace: NAME, name: none}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: NAME}
spec:
  tls: [{}]
  rules: [{host: "", http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: web, port: {name: http}}}}]}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: NAME}
spec:
  podSelector: {matchLabels: {}}
  ingress: [{}, {from: [], ports: [{port: 80, endPort: 90}]}]
  egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0, except: []}}, {namespaceSelector: {}}], ports: [{}]}]
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: NAME}
spec:
  cidrs: [203.0.113.0/24, "2001:db8::/112"]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: NAME}
spec:
  maxUnavailable: 0
  selector: {}
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME}
roleRef: {apiGroup: "", kind: ClusterRole, name: NAME}
subjects: [{kind: User, name: ada}, {kind: Group, name: shop, apiGroup: ""}, {kind: ServiceAccount, name: web, namespace: NAME, apiGroup: ""}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: NAME}
rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: []}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: NAME}
roleRef: {kind: Role, name: NAME}
subjects: [{kind: User, name: ada}, {kind: Group, name: shop, apiGroup: ""}, {kind: ServiceAccount, name: web, namespace: NAME, apiGroup: ""}]
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: NAME}
spec:
  selectors: [{cel: {expression: "true"}}]
  config: [{opaque: {driver: none.example.com, parameters: {shared: false}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: NAME}
spec:
  devices:
    requests:
      - {name: one, exactly: {deviceClassName: gpu, tolerations: [{key: hot}]}}
      - {name: two, firstAvailable: [{name: big, deviceClassName: gpu}, {name: all, deviceClassName: gpu, allocationMode: All}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: NAME}
spec:
  metadata: {labels: {team: shop}}
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 0}}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: NAME}
spec:
  driver: none.example.com
  allNodes: true
  pool: {name: none, generation: 1, resourceSliceCount: 1}
  devices: [{name: gpu, attributes: {fast: {bool: false}}, capacity: {memory: {value: 1024Mi}}}]
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: NAME}
spec:
  attachRequired: false
  volumeLifecycleModes: []
  tokenRequests: [{audience: ""}]
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: NAME}
spec:
  drivers: [{name: none.example.com, nodeID: one, allocatable: {count: 0}}]
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: NAME}
storageClassName: none
capacity: 1024Gi
nodeTopology: {}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: NAME}
spec:
  attacher: none
  nodeName: none
  source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: none.example.com, volumeHandle: one}}}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: NAME, labels: {team: shop}, annotations: {note: ""}}
driverName: none
parameters: {iops: "1", tier: fast}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.api.NAME.example.com}
spec:
  group: api.NAME.example.com
  version: v1
  groupPriorityMinimum: 1
  versionPriority: 1
  insecureSkipTLSVerify: false
  service: {name: none, namespace: none}
