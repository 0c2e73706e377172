# Fields that older servers lack. 1.34 drops some, whose feature gates are off.
apiVersion: v1
kind: Pod
metadata: {name: NAME}
spec:
  resources: {limits: {cpu: 2, memory: 1Gi}}
  hostUsers: false
  hostnameOverride: other
  securityContext: {supplementalGroupsPolicy: Strict}
  containers:
    - name: app
      image: app:1
      resources: {limits: {cpu: 1, memory: 1Gi}}
      restartPolicy: Never
      restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]
      lifecycle: {preStop: {sleep: {seconds: 0}}, stopSignal: SIGINT}
  os: {name: linux}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  replicas: 0
  selector: {matchLabels: {app: model}}
  template: {metadata: {labels: {app: model}}, spec: {volumes: [{name: model, image: {reference: "model:1"}}], containers: [{name: app, image: app}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: NAME}
spec:
  scaleTargetRef: {kind: Deployment, name: absent, apiVersion: apps/v1}
  maxReplicas: 3
  behavior: {scaleUp: {tolerance: 0.05}}
