# Generated from deploy/chart/templates/networkpolicy.yaml by go generate. DO NOT EDIT.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: driftd
  namespace: "driftd"
  labels:
    app.kubernetes.io/name: driftd
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: driftd
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: "monitoring"
      ports:
        - {protocol: TCP, port: metrics}
        - {protocol: TCP, port: 8082}
    # The webhook, for the API server, which no selector can name, and for the other replicas.
    - ports:
        - {protocol: TCP, port: 8443}
  egress:
    # By port alone, since the addresses differ in every cluster.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        # OpenShift's DNS pods.
        - {protocol: UDP, port: 5353}
        - {protocol: TCP, port: 5353}
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
        - {protocol: TCP, port: 22}
    # Flux's artifacts.
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: "flux-system"
      ports:
        - {protocol: TCP, port: 9090}
    # Argo CD's API: its pods if it runs here, and otherwise its port.
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: "argocd"
          podSelector:
            matchLabels:
              app.kubernetes.io/name: argocd-server
      ports:
        - {protocol: TCP, port: 8080}
    - ports:
        - {protocol: TCP, port: 443}
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: driftd
      ports:
        - {protocol: TCP, port: 8443}
