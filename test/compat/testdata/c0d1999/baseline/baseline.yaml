# Drift that driftd tolerates. `driftd accept` writes this file. Delete an entry to see its finding again.
version: 1
accepted:

- kind: ConfigMap
  namespace: compat-baseline
  name: gone
  change: missing
  declaredSHA256: "601ce0e2872b5dd97713afd243d99d46bcd2dca41912b38b865d2489423fca26"
  reason: from before

- kind: ConfigMap
  namespace: compat-baseline
  name: settings
  path: .data.DATABASE_URL
  change: modified
  declared: "postgres://app:first-word@db/app"
  live: "postgres://app:first-word@db2/app"
  reason: from before

- kind: ConfigMap
  namespace: compat-baseline
  name: settings
  path: .data.added-password
  change: added
  live: "pasted-word"
  reason: from before

- kind: ConfigMap
  namespace: compat-baseline
  name: settings
  path: .data.api-token
  change: modified
  declared: "first-token"
  live: "second-token"
  reason: from before

- kind: ConfigMap
  namespace: compat-baseline
  name: settings
  path: .data.app.ini
  change: modified
  declaredSHA256: fbbd1b7c982c9590936251c122c6cff4be011791940937263759d4fb742c0214
  liveSHA256: "298036cc85f460dd29fb6e4613c62132e5bf59abe9787cabe366dbe7eb592221"
  reason: from before

- kind: ConfigMap
  namespace: compat-baseline
  name: settings
  path: .data.colour
  change: modified
  declared: "blue"
  live: "red"
  reason: from before

- kind: Secret
  namespace: compat-baseline
  name: db
  path: .data.password
  change: modified
  declared: "(hidden)"
  live: "(hidden)"
  liveVersion: f2c333bc-7b5f-488f-af39-ef08d19ccd4d/202
  reason: from before

- kind: Secret
  namespace: compat-baseline
  name: gone
  change: missing
  reason: from before
