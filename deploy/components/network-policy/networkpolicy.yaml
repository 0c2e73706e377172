apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: driftd
  namespace: driftd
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
              kubernetes.io/metadata.name: monitoring
      ports:
        - {protocol: TCP, port: metrics}
  egress:
    # By port alone, since the addresses differ in every cluster. Add `to` once you know yours.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
