# Drift that driftd tolerates. `driftd accept` writes this file. Delete an entry to see its finding again.
version: 1
accepted:

- kind: ConfigMap
  namespace: compat-c0d1999
  name: accepted
  path: .data.colour
  change: modified
  declared: "blue"
  live: "red"
  reason: a hotfix
