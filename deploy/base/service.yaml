# The status page shows field values, so it is not here: reach it with kubectl port-forward.
apiVersion: v1
kind: Service
metadata:
  name: driftd
  labels:
    app.kubernetes.io/name: driftd
spec:
  selector:
    app.kubernetes.io/name: driftd
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
