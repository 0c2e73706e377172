apiVersion: v1
kind: Namespace
metadata:
  name: driftd
  labels:
    app.kubernetes.io/name: driftd
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
