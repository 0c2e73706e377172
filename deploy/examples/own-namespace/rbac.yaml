# The built-in "view" role leaves out Secrets and RBAC, and a namespace's admin may grant it.
# For other kinds, replace this file with what `driftd rbac --service-account shop/driftd` prints.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: driftd
  labels:
    app.kubernetes.io/name: driftd
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: view
subjects:
  - kind: ServiceAccount
    name: driftd
