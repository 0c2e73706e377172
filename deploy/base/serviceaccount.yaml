apiVersion: v1
kind: ServiceAccount
metadata:
  name: driftd
  namespace: driftd
  labels:
    app.kubernetes.io/name: driftd
