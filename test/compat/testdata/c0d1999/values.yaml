# With only the image set, driftd watches every Helm release and writes nothing but its own state.

image:
  repository: driftd
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: ""
imagePullSecrets: []

# What to compare the cluster with. The sources combine.

helmReleases:
  enabled: true
  # NAMESPACE/NAME globs. Empty means all.
  only: []
  # Namespaces whose Helm records may cause repairs in other namespaces.
  trust: []

git:
  # Each gets a git-sync sidecar.
  #   - url: https://git.example.com/platform/manifests.git
  #     ref: main                      # a branch, tag or commit; HEAD by default
  #     paths: [clusters/production]   # [.] by default; [] for a repository that only gitops refers to
  #     secretRef: {name: driftd-git}  # see docs/install.md for its keys
  repositories: []
  # For objects in git that name no namespace.
  defaultNamespace: default
  period: 30s
  image: registry.k8s.io/git-sync/git-sync:v4.7.1
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}

# Follow the Flux Kustomizations and Argo CD Applications that git declares.
gitops:
  enabled: false

# Report what people made or edited, where no source declares it.
scan:
  enabled: false
  # Globs. Empty means the whole cluster.
  namespaces: []

# Name the user behind each change, through a webhook that can never refuse a write.
webhook:
  enabled: false
  # The secret part of the webhook's URL: 16 or more of a-z and 0-9. Empty means a random one, which upgrades keep.
  token: ""
  port: 8443
  # Without cert-manager, the chart makes a certificate for ten years, which upgrades keep.
  certManager:
    enabled: false
    # Empty means a self-signed Issuer of the chart's own.
    issuerRef: {}
  namespaceSelector: {}
  objectSelector: {}

# Undo drift. Read docs/remediation.md first.
remediation:
  enabled: false
  # edits or all.
  mode: edits
  grace: 10s
  # RBAC rules for kinds beyond the common workloads.
  extraRules: []

# With more than one, all detect and an elected leader writes.
replicas: 1

# Keep each finding's cause, user and age in a ConfigMap, so that a restart resolves no alert.
state:
  enabled: true

# The --config file: ignore rules, managers and users.
config: {}
# The text of a file that `driftd accept` wrote: --set-file baseline=FILE.
baseline: ""

statusPage:
  # Where people reach the page. With serviceMonitor, alerts then link to each object.
  url: ""
  # Add the page to the Service. It shows field values and has no login: put an authenticating proxy in front.
  expose: false

metrics:
  # Labels of objects to copy to their series, for routing alerts.
  labels: []
  # Put the webhook's user names, which are personal data, in metrics and so in alerts.
  users: false

# These two need the Prometheus Operator. kube-prometheus-stack selects by the label release: NAME.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"

networkPolicy:
  enabled: false
  monitoringNamespace: monitoring
  extraIngress: []
  extraEgress: []

rbac:
  # List and watch everything, Secrets included. Turn it off to bind what `driftd rbac` prints instead.
  readAll: true

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}

# No user id is set here: each image names its own, and OpenShift assigns one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

extraArgs: []
# For driftd and git-sync alike, such as a proxy's address.
envFrom: []
extraVolumes: []
extraVolumeMounts: []
