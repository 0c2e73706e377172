# Objects to edit at random. No declared value is a default, so every edit is drift.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  labels: {team: shop, example.com/tier: web}
  annotations: {example.com/owner: shop, note: text}
spec:
  replicas: 2
  minReadySeconds: 5
  revisionHistoryLimit: 4
  strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 10%}}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, track: stable}
      annotations: {example.com/scrape: "true", example.com/port: "9090"}
    spec:
      automountServiceAccountToken: false
      priorityClassName: absent
      terminationGracePeriodSeconds: 0
      nodeSelector: {disk: ssd, zone: north}
      securityContext: {runAsUser: 0, fsGroup: 2000, supplementalGroups: [1, 2]}
      tolerations:
        - {key: example.com/batch, operator: Exists, effect: NoSchedule}
        - {key: example.com/gpu, value: large, effect: NoExecute, tolerationSeconds: 0}
      imagePullSecrets: [{name: mirror}, {name: upstream}]
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web, track: stable}}}}
      initContainers:
        - {name: fetch, image: "fetch:1", command: [fetch, all]}
        - {name: unpack, image: "unpack:1", workingDir: /work}
      containers:
        - name: app
          image: app:1
          args: [serve, --verbose]
          stdin: true
          ports: [{name: http, containerPort: 8080}, {name: dns, containerPort: 53, protocol: UDP}]
          env:
            - {name: MODE, value: live}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token, optional: false}}}
          resources: {requests: {cpu: 250m, memory: 64Mi}, limits: {cpu: "2", memory: 1Gi}}
          readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 3}
          securityContext: {privileged: false, runAsNonRoot: true, capabilities: {drop: [ALL], add: [CHOWN]}}
          volumeMounts: [{name: config, mountPath: /config, readOnly: true}, {name: config, mountPath: /one, subPath: one}]
        - {name: proxy, image: "proxy:1"}
      volumes:
        - {name: config, configMap: {name: web, defaultMode: 256, items: [{key: one, path: one}, {key: two, path: two}]}}
        - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: NAME, labels: {team: shop, tier: batch}}
spec:
  schedule: 0 3 1 1 *
  suspend: true
  startingDeadlineSeconds: 60
  successfulJobsHistoryLimit: 0
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 600
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: "app:1", command: [backup, all], env: [{name: MODE, value: full}]}]
---
apiVersion: v1
kind: Service
metadata: {name: NAME, annotations: {example.com/class: internal, note: text}}
spec:
  selector: {app: web, track: stable}
  publishNotReadyAddresses: true
  externalIPs: [10.1.2.3, 10.1.2.4]
  ports:
    - {name: http, port: 80, targetPort: 8080, appProtocol: http}
    - {name: dns, port: 53, protocol: UDP, targetPort: dns}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: NAME, labels: {team: shop, tier: web}}
data: {color: blue, app.properties: "a=1\nb=2\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: NAME, labels: {team: shop, tier: web}}
data: {user: YWRtaW4x, password: ZXhhbXBsZTEy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: NAME, labels: {team: shop}}
rules:
  - {apiGroups: [apps, batch], resources: [jobs, deployments], verbs: [get, list], resourceNames: [web]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [watch]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: NAME, annotations: {example.com/rewrite: root, note: text}}
spec:
  defaultBackend: {service: {name: web, port: {number: 80}}}
  tls: [{hosts: [shop.example.com, www.example.com], secretName: tls}]
  rules:
    - host: shop.example.com
      http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: cart, port: {name: http}}}}]}
    - host: www.example.com
