# Generated from deploy/chart/templates/webhook.yaml by go generate. DO NOT EDIT.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: driftd
  labels:
    app.kubernetes.io/name: driftd
  annotations:
    cert-manager.io/inject-ca-from: driftd/driftd-webhook
webhooks:
  - name: observe.driftd.io
    # driftd allows every request. If it is down or slow, the write goes ahead within a second.
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: driftd-webhook
        namespace: "driftd"
        port: 8443
        path: /observe/replacedbykustomize
    rules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        resources: ["*","*/scale"]
        operations: [CREATE, UPDATE, DELETE]
    matchConditions:
      - name: not-a-node
        expression: "!('system:nodes' in request.userInfo.groups)"
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:apiserver', 'system:kube-controller-manager', 'system:kube-scheduler'])
          && !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
      - name: not-an-event-lease-or-review
        expression: >-
          !(request.resource.group in ['events.k8s.io', 'coordination.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io'])
          && !(request.resource.group == '' && request.resource.resource == 'events')
---
apiVersion: v1
kind: Service
metadata:
  name: driftd-webhook
  namespace: "driftd"
  labels:
    app.kubernetes.io/name: driftd
spec:
  selector:
    app.kubernetes.io/name: driftd
  ports:
    - {name: webhook, port: 8443, targetPort: webhook}
---
# The API server calls one replica, which passes what it hears to the others that this names.
apiVersion: v1
kind: Service
metadata:
  name: driftd-peers
  namespace: "driftd"
  labels:
    app.kubernetes.io/name: driftd
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: driftd
  ports:
    - {name: webhook, port: 8443, targetPort: webhook}
