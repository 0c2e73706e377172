# Drift that driftd tolerates. `driftd accept` writes this file. Delete an entry to see its finding again.
# Ask the shop team first.
version: 1
accepted:

- kind: ClusterRole
  group: rbac.authorization.k8s.io
  name: debug
  change: undeclared
  manager: kubectl-create
  written: 2026-01-05T09:30:00Z

# A comment of our own.
- kind: ConfigMap
  namespace: shop
  name: web
  path: .data.key
  change: modified
  declared: "blue"
  live: {"a":"x","b":[1]}
  reason: "see: the incident"
  until: 2999-01-01T00:00:00Z

- kind: Job
  group: batch
  namespace: shop
  name: old
  change: orphaned

- kind: Secret
  namespace: shop
  name: db
  path: .data.password
  change: modified
  declared: "(hidden)"
  live: "(hidden)"
  liveVersion: u/7

- kind: Service
  namespace: shop
  name: web
  change: missing
  declaredSHA256: "015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862"
