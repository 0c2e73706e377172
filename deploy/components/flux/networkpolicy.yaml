# Generated from deploy/chart/templates/flux.yaml by go generate. DO NOT EDIT.
# Flux's own policies admit only its namespace to the artifacts.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: driftd
  labels:
    app.kubernetes.io/name: driftd
  namespace: "flux-system"
spec:
  podSelector:
    matchExpressions:
      - {key: app, operator: In, values: [source-controller, source-watcher]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: "driftd"
          podSelector:
            matchLabels:
              app.kubernetes.io/name: driftd
      ports:
        - {protocol: TCP, port: 9090}
    # A pod that a policy selects refuses all else. These two keep Flux and its scrapes working where it has no policies.
    - from:
        - podSelector: {}
    - from:
        - namespaceSelector: {}
      ports:
        - {protocol: TCP, port: 8080}
