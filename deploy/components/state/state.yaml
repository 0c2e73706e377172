# Generated from deploy/chart/templates/state.yaml by go generate. DO NOT EDIT.
# driftd fills this in. It is made here because RBAC cannot limit a create by name.
apiVersion: v1
kind: ConfigMap
metadata:
  name: driftd-state
  namespace: "driftd"
  labels:
    app.kubernetes.io/name: driftd
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: driftd-state
  namespace: "driftd"
  labels:
    app.kubernetes.io/name: driftd
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [driftd-state]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: driftd-state
  namespace: "driftd"
  labels:
    app.kubernetes.io/name: driftd
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: driftd-state
subjects:
  - kind: ServiceAccount
    name: driftd
    namespace: "driftd"
