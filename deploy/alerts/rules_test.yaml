# promtool test rules rules_test.yaml
#
# Samples are a minute apart. Each alert has a case that fires, once for two
# replicas, and a near miss that stays quiet.
rule_files: [rules.yaml]
tests:
  - name: an edit names its object, field and author
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{pod="a", instance="a", kind="Service", namespace="shop", name="web", label_team="pay", state="drifted", cause="edit"}', values: 1x5}
      - {series: 'driftd_object_out_of_sync{pod="b", instance="b", kind="Service", namespace="shop", name="web", label_team="pay", state="drifted", cause="edit"}', values: 1x5}
      - {series: 'driftd_field_drift{pod="a", instance="a", kind="Service", namespace="shop", name="web", label_team="pay", path=".spec.type", change="modified", manager="rancher"}', values: 1x5}
      - {series: 'driftd_field_drift{pod="b", instance="b", kind="Service", namespace="shop", name="web", label_team="pay", path=".spec.type", change="modified", manager="rancher"}', values: 1x5}
      - {series: 'driftd_object_out_of_sync{pod="a", kind="ClusterRole", name="view", state="drifted", cause="edit"}', values: 1x5}
      - {series: 'driftd_field_drift{pod="a", kind="ClusterRole", name="view", path=".rules", change="removed"}', values: 1x5}
    alert_rule_test:
      - {alertname: DriftdObjectEdited, eval_time: 0m}
      - alertname: DriftdObjectEdited
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Service, namespace: shop, name: web, label_team: pay, path: .spec.type, change: modified, manager: rancher}
            exp_annotations:
              summary: rancher changed .spec.type on Service shop/web
              description: &edited The status page has the details.
              runbook_url: &editedURL https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectedited
          - exp_labels: {severity: warning, kind: ClusterRole, name: view, path: .rules, change: removed}
            exp_annotations: {summary: Someone changed the permissions of ClusterRole view, description: *edited, runbook_url: *editedURL}

  - name: an edit is told in plain words
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{kind="Deployment", name="web", cause="edit"}', values: 1x5}
      - {series: 'driftd_object_out_of_sync{kind="Secret", name="web", cause="edit"}', values: 1x5}
      - {series: 'driftd_object_out_of_sync{kind="RoleBinding", name="web", cause="edit"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Deployment", name="web", path=".spec.replicas", change="added"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Deployment", name="web", path=".spec.template.spec.containers[name=\"app\"].image", change="modified"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Deployment", name="web", path=".spec.template.spec.containers[name=\"app\"].env[name=\"DEBUG\"]", change="added"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Deployment", name="web", path=".spec.template.spec.initContainers[name=\"db\"].resources.limits.memory", change="modified"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Deployment", name="web", path=".metadata.labels.example.com/team", change="removed"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Deployment", name="web", path=".metadata.annotations.note", change="added"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="Secret", name="web", path=".data.tls.key", change="modified"}', values: 1x5}
      - {series: 'driftd_field_drift{kind="RoleBinding", name="web", path=".subjects", change="modified"}', values: 1x5}
    alert_rule_test:
      - alertname: DriftdObjectEdited
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Deployment, name: web, path: '.spec.replicas', change: added}
            exp_annotations: {summary: Someone scaled Deployment web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: Deployment, name: web, path: '.spec.template.spec.containers[name="app"].image', change: modified}
            exp_annotations: {summary: Someone changed the image of container app in Deployment web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: Deployment, name: web, path: '.spec.template.spec.containers[name="app"].env[name="DEBUG"]', change: added}
            exp_annotations: {summary: Someone added the variable DEBUG in Deployment web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: Deployment, name: web, path: '.spec.template.spec.initContainers[name="db"].resources.limits.memory', change: modified}
            exp_annotations: {summary: Someone changed the resources of container db in Deployment web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: Deployment, name: web, path: '.metadata.labels.example.com/team', change: removed}
            exp_annotations: {summary: Someone removed the label example.com/team on Deployment web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: Deployment, name: web, path: '.metadata.annotations.note', change: added}
            exp_annotations: {summary: Someone added the annotation note on Deployment web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: Secret, name: web, path: '.data.tls.key', change: modified}
            exp_annotations: {summary: Someone changed the key tls.key in Secret web, description: *edited, runbook_url: *editedURL}
          - exp_labels: {severity: warning, kind: RoleBinding, name: web, path: '.subjects', change: modified}
            exp_annotations: {summary: Someone changed the members of RoleBinding web, description: *edited, runbook_url: *editedURL}

  - name: an edit names its user, application and file, and links to the page
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{group="apps", kind="Deployment", namespace="shop", name="web", application="flux:flux-system/shop", status_url="https://example.com/driftd", cause="edit"}', values: 1x5}
      - {series: 'driftd_object_info{group="apps", kind="Deployment", namespace="shop", name="web", application="flux:flux-system/shop", status_url="https://example.com/driftd", source="shop/web.yaml"}', values: 1x5}
      - {series: 'driftd_field_drift{group="apps", kind="Deployment", namespace="shop", name="web", application="flux:flux-system/shop", status_url="https://example.com/driftd", path=".spec.replicas", manager="kubectl", user="alice"}', values: 1x5}
    alert_rule_test:
      - alertname: DriftdObjectEdited
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, group: apps, kind: Deployment, namespace: shop, name: web, application: "flux:flux-system/shop",
              status_url: "https://example.com/driftd", path: .spec.replicas, manager: kubectl, user: alice}
            exp_annotations:
              summary: alice (kubectl) scaled Deployment shop/web
              description: It belongs to flux:flux-system/shop. It is declared in shop/web.yaml. See https://example.com/driftd/?object=Deployment.apps/shop/web
              runbook_url: *editedURL

  - name: a person's deletion fires as fast as an edit, and only once
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Service", name="web", state="missing", cause="edit", user="bob"}', values: 1x20}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Service", name="web", state="missing", cause="unclear"}', values: 1x20}
    alert_rule_test:
      - {alertname: DriftdObjectMissing, eval_time: 15m}
      - {alertname: DriftdObjectDeleted, eval_time: 0m}
      - alertname: DriftdObjectDeleted
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, kind: Service, name: web, state: missing, user: bob}
            exp_annotations:
              summary: bob deleted Service web
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectdeleted

  - name: the scan fires for what came after its first start, also across a restart
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="driftd", instance="before-the-scan"}', values: 0 stale}
      - {series: 'process_start_time_seconds{job="driftd", instance="a"}', values: _ 60x8 stale}
      - {series: 'driftd_scan_unlisted_kinds{job="driftd", instance="a"}', values: _ 0x8 stale}
      - {series: 'process_start_time_seconds{job="driftd", instance="b"}', values: _x10 600x20}
      - {series: 'driftd_scan_unlisted_kinds{job="driftd", instance="b"}', values: _x10 0x20}
      - {series: 'driftd_ready{job="driftd", instance="b"}', values: _x10 1x20}
      - {series: 'driftd_object_out_of_sync{job="driftd", instance="b", kind="Role", name="old", state="undeclared"}', values: _x10 1x20}
      - {series: 'driftd_object_out_of_sync_since_timestamp_seconds{job="driftd", instance="b", kind="Role", name="old"}', values: _x10 30x20}
      - {series: 'driftd_object_out_of_sync{job="driftd", instance="b", kind="Role", name="old-edit", state="edited"}', values: _x10 1x20}
      - {series: 'driftd_object_out_of_sync_since_timestamp_seconds{job="driftd", instance="b", kind="Role", name="old-edit"}', values: _x10 30x20}
      - {series: 'driftd_object_out_of_sync{job="driftd", instance="b", kind="Role", name="admin", state="undeclared", user="carol"}', values: _x10 1x20}
      - {series: 'driftd_object_out_of_sync_since_timestamp_seconds{job="driftd", instance="b", kind="Role", name="admin"}', values: _x10 300x20}
      - {series: 'driftd_object_out_of_sync{job="driftd", instance="b", kind="Role", name="dns", state="edited"}', values: _x10 1x20}
      - {series: 'driftd_object_out_of_sync_since_timestamp_seconds{job="driftd", instance="b", kind="Role", name="dns"}', values: _x10 300x20}
      - {series: 'driftd_object_out_of_sync{job="driftd", instance="b", kind="Role", name="by-the-pipeline", state="undeclared", cause="release"}', values: _x10 1x70}
      - {series: 'driftd_object_out_of_sync_since_timestamp_seconds{job="driftd", instance="b", kind="Role", name="by-the-pipeline"}', values: _x10 300x70}
      - {series: 'driftd_object_info{job="driftd", instance="b", kind="Role", name="admin", manager="kubectl-create"}', values: _x10 1x20}
      - {series: 'driftd_field_drift{job="driftd", instance="b", kind="Role", name="dns", path=".rules", manager="k9s", user="dave"}', values: _x10 1x20}
      - {series: 'driftd_field_drift{job="driftd", instance="b", kind="Role", name="dns", path=".metadata.labels.a", manager="rancher"}', values: _x10 1x20}
    alert_rule_test:
      - {alertname: DriftdUndeclaredObjectCreated, eval_time: 10m}
      - {alertname: DriftdUndeclaredObjectEdited, eval_time: 10m}
      - {alertname: DriftdObjectEdited, eval_time: 29m}
      - {alertname: DriftdBlind, eval_time: 29m}
      - {alertname: DriftdReleaseLagging, eval_time: 75m}
      - alertname: DriftdUndeclaredObjectCreated
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: driftd, kind: Role, name: admin, state: undeclared, user: carol}
            exp_annotations:
              summary: carol (kubectl-create) created Role admin, which no manifest declares
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdundeclaredobjectcreated
      - alertname: DriftdUndeclaredObjectEdited
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: driftd, kind: Role, name: dns, state: edited}
            exp_annotations:
              summary: Role dns, which no manifest declares, was edited by hand; its fields were written by dave, rancher
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdundeclaredobjectedited

  - name: the repair limit fires once, however many objects it holds back
    interval: 1m
    input_series:
      - {series: 'driftd_remediation_suspended{pod="a", kind="Service", namespace="shop", name="web", application="helm:shop/web", reason="too_many"}', values: 1x10}
      - {series: 'driftd_remediation_suspended{pod="a", kind="Secret", namespace="db", name="login", reason="too_many"}', values: 1x10}
    alert_rule_test:
      - {alertname: DriftdRepairLimitReached, eval_time: 4m}
      - alertname: DriftdRepairLimitReached
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, reason: too_many}
            exp_annotations:
              summary: driftd repairs nothing, because it would overwrite too many objects
              description: It may have the wrong folder, branch or cluster. If not, raise --repair-limit.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairlimitreached

  - name: git-sync fires when every fetch fails or it is down, but not when some do, nor for another program's
    interval: 1m
    input_series:
      - {series: 'driftd_build_info{job="driftd", pod="a"}', values: 1x30}
      - {series: 'git_sync_count_total{job="driftd", pod="a", endpoint="git-sync", status="noop"}', values: 0+2x5 10x25}
      - {series: 'git_sync_count_total{job="driftd", pod="a", endpoint="git-sync", status="error"}', values: _x6 1+2x24}
      - {series: 'git_sync_count_total{job="driftd", pod="a", endpoint="git-sync-1", status="noop"}', values: 0+1x30}
      - {series: 'git_sync_count_total{job="driftd", pod="a", endpoint="git-sync-1", status="error"}', values: 0+1x30}
      - {series: 'up{job="driftd", pod="a", endpoint="git-sync-2"}', values: 1x10 0x20}
      # A new pod that never leaves Init, since its URL is mistyped.
      - {series: 'git_sync_count_total{job="driftd", pod="b", endpoint="git-sync-1", repository="https://example.com/typo", status="error"}', values: _x10 1+2x20}
      - {series: 'git_sync_count_total{job="airflow", pod="x", status="error"}', values: 0+2x30}
    alert_rule_test:
      - {alertname: DriftdGitSyncFailing, eval_time: 12m}
      - alertname: DriftdGitSyncFailing
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, job: driftd, pod: a, endpoint: git-sync}
            exp_annotations:
              summary: git-sync in pod a cannot fetch the manifests
              description: &stale driftd judges, and repairs, by the last commit that it got. The URL may be wrong, or a token may have expired.
              runbook_url: &staleURL https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdgitsyncfailing
          - exp_labels: {severity: warning, job: driftd, pod: a, endpoint: git-sync-2}
            exp_annotations: {summary: git-sync-2 in pod a cannot fetch the manifests, description: *stale, runbook_url: *staleURL}
          - exp_labels: {severity: warning, job: driftd, pod: b, endpoint: git-sync-1, repository: "https://example.com/typo"}
            exp_annotations: {summary: "git-sync-1 in pod b cannot fetch https://example.com/typo", description: *stale, runbook_url: *staleURL}

  - name: a deploy of an edited object adds no alert
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{pod="a", kind="ClusterRole", name="view", state="drifted", cause="edit"}', values: 1x5}
      - {series: 'driftd_field_drift{pod="a", kind="ClusterRole", name="view", path=".rules", change="removed"}', values: 1x5}
      - {series: 'driftd_field_drift{pod="a", kind="ClusterRole", name="view", path=".metadata.labels.v", change="modified", manager="helm"}', values: 1x5}
      - {series: 'driftd_field_in_release{pod="a", kind="ClusterRole", name="view", path=".metadata.labels.v"}', values: 1x5}
    alert_rule_test:
      - alertname: DriftdObjectEdited
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, kind: ClusterRole, name: view, path: .rules, change: removed}
            exp_annotations: {summary: Someone changed the permissions of ClusterRole view, description: *edited, runbook_url: *editedURL}

  - name: a slow deploy, during which a replica starts, fires nothing at any time
    interval: 1m
    input_series:
      - {series: 'driftd_build_info{job="driftd", pod="a"}', values: 1x90}
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Deployment", name="web", state="drifted", cause="release"}', values: 1x45 stale}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Deployment", name="web", state="drifted", cause="unclear"}', values: _x3 1x42 stale}
      - {series: 'driftd_field_drift{pod="a", kind="Deployment", name="web", path=".spec.replicas", change="modified", manager="helm"}', values: 1x45 stale}
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Service", name="new", state="missing", cause="release"}', values: 1x45 stale}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Service", name="new", state="missing", cause="unclear"}', values: _x3 1x42 stale}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 90m}
    alert_rule_test:
      - {alertname: DriftdObjectEdited, eval_time: 45m}
      - {alertname: DriftdObjectMissing, eval_time: 45m}
      - {alertname: DriftdDriftUnexplained, eval_time: 45m}
      - {alertname: DriftdReleaseLagging, eval_time: 45m}

  - name: lasting drift that is not an edit
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Service", namespace="shop", name="gone", state="missing", cause="unclear"}', values: 1x70}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Service", namespace="shop", name="gone", state="missing", cause="unclear"}', values: 1x70}
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Service", namespace="shop", name="odd", state="drifted", cause="unclear"}', values: 1x70}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Service", namespace="shop", name="odd", state="drifted", cause="unclear"}', values: 1x70}
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Service", namespace="shop", name="late", state="drifted", cause="release"}', values: 1x70}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Service", namespace="shop", name="late", state="drifted", cause="release"}', values: 1x70}
    alert_rule_test:
      - alertname: DriftdObjectMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, kind: Service, namespace: shop, name: gone, state: missing}
            exp_annotations:
              summary: Service shop/gone is declared, but not in the cluster
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectmissing
      - alertname: DriftdDriftUnexplained
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, kind: Service, namespace: shop, name: odd, state: drifted}
            exp_annotations:
              summary: Service shop/odd has been drifted for 30 minutes, and driftd cannot tell why
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftddriftunexplained
      - alertname: DriftdReleaseLagging
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, kind: Service, namespace: shop, name: late, state: drifted, cause: release}
            exp_annotations:
              summary: Service shop/late has been drifted for an hour since a release
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdreleaselagging

  - name: repairs that fail or fight, and a lost Lease
    interval: 1m
    input_series:
      - {series: 'driftd_remediation_suspended{pod="a", group="batch", kind="Job", namespace="shop", name="migrate", reason="refused", application="helm:shop/db", status_url="https://d.example.com"}', values: 1x20}
      - {series: 'driftd_remediations_total{pod="a", kind="Service", result="failed"}', values: 0+1x20}
      - {series: 'driftd_remediations_total{pod="b", kind="Service", result="failed"}', values: 0+1x20}
      - {series: 'driftd_remediation_suspended{pod="a", kind="ConfigMap", namespace="shop", name="flags", reason="fight"}', values: 1 stale _x3 1 stale}
      - {series: 'driftd_remediation_suspended{pod="b", kind="ConfigMap", namespace="shop", name="flags", reason="fight"}', values: _x7 1 stale}
      - {series: 'driftd_errors{pod="a", reason="PausesUnreadable"}', values: 1x20}
      - {series: 'driftd_leader{pod="a"}', values: 0x20}
      - {series: 'driftd_leader{pod="b"}', values: 0x20}
    alert_rule_test:
      - alertname: DriftdRepairFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, group: batch, kind: Job, namespace: shop, name: migrate, reason: refused, application: "helm:shop/db", status_url: "https://d.example.com"}
            exp_annotations:
              summary: "driftd cannot repair Job shop/migrate: the API server refuses the write"
              description: >-
                It belongs to helm:shop/db. The status page and the log have the API server's answer.
                See https://d.example.com/?object=Job.batch/shop/migrate
              runbook_url: &failingURL https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairfailing
          - exp_labels: {severity: warning, kind: Service, result: failed}
            exp_annotations:
              summary: "driftd cannot repair Service objects: its writes keep failing"
              description: &failing The status page and the log have the API server's answer.
              runbook_url: *failingURL
          - exp_labels: {severity: warning, reason: PausesUnreadable}
            exp_annotations: {summary: "driftd cannot repair objects: it cannot read what is paused", description: *failing, runbook_url: *failingURL}
      - alertname: DriftdRepairFighting
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, kind: ConfigMap, namespace: shop, name: flags, reason: fight}
            exp_annotations:
              summary: Another writer keeps undoing repairs of ConfigMap shop/flags
              description: *edited
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairfighting
      - alertname: DriftdNoLeader
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No replica of driftd holds the Lease
              description: Drift is still detected, but nothing is repaired.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdnoleader

  - name: a pause, one failure among repairs, and a failover are quiet
    interval: 1m
    input_series:
      - {series: 'driftd_remediation_suspended{pod="a", kind="Service", name="web", reason="paused"}', values: 1x20}
      - {series: 'driftd_remediations_total{pod="a", kind="Service", result="failed"}', values: 0 1x20}
      - {series: 'driftd_remediations_total{pod="a", kind="Service", result="repaired"}', values: 0+1x20}
      - {series: 'driftd_leader{pod="a"}', values: 1 0x20}
      - {series: 'driftd_leader{pod="b"}', values: 0 0 1x20}
    alert_rule_test:
      - {alertname: DriftdRepairFailing, eval_time: 12m}
      - {alertname: DriftdRepairFighting, eval_time: 12m}
      - {alertname: DriftdNoLeader, eval_time: 12m}

  - name: each way of being blind fires once for its cluster
    interval: 1m
    input_series:
      - {series: 'driftd_objects{cluster="unknown", pod="a", kind="Secret", namespace="shop", state="unknown"}', values: 2x20}
      - {series: 'driftd_objects{cluster="unknown", pod="b", kind="Service", namespace="db", state="unknown"}', values: 1x20}
      - {series: 'driftd_watch_healthy{cluster="unknown", pod="a", kind="Secret"}', values: 0x20}
      - {series: 'driftd_watch_healthy{cluster="watch", pod="a", kind="Secret"}', values: 0x20}
      - {series: 'driftd_ready{cluster="starting", pod="a"}', values: 0x20}
      - {series: 'driftd_objects{cluster="starting", pod="a", kind="Secret", state="in_sync"}', values: 1x20}
      - {series: 'driftd_ready{cluster="empty", pod="a"}', values: 1x20}
    alert_rule_test:
      - alertname: DriftdBlind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: unknown}
            exp_annotations: &blind
              summary: driftd cannot see all that it should watch
              description: Objects are unknown, a watch is down, or nothing is declared. Drift there goes unnoticed.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdblind
          - {exp_labels: {severity: warning, cluster: watch}, exp_annotations: *blind}
          - {exp_labels: {severity: warning, cluster: starting}, exp_annotations: *blind}
          - {exp_labels: {severity: warning, cluster: empty}, exp_annotations: *blind}

  - name: broken manifests, capped series, and one cluster gone
    interval: 1m
    input_series:
      - {series: 'driftd_manifest_load_errors{pod="a"}', values: 1x40}
      - {series: 'driftd_manifest_load_errors{pod="b"}', values: 1x40}
      - {series: 'driftd_series_cut{pod="a", metric="driftd_field_drift"}', values: 7x40}
      - {series: 'driftd_series_cut{pod="b", metric="driftd_object_out_of_sync"}', values: 3x40}
      - {series: 'driftd_build_info{cluster="east", job="driftd", pod="a"}', values: 1 stale}
      - {series: 'driftd_build_info{cluster="east", job="driftd", pod="b"}', values: 1 stale}
      - {series: 'driftd_build_info{cluster="west", job="driftd", pod="a"}', values: 1x20 stale}
    alert_rule_test:
      - alertname: DriftdManifestsNotLoading
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: driftd cannot load some of its manifests
              description: Their objects are compared with the last version that loaded, or not at all.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdmanifestsnotloading
      - alertname: DriftdSeriesCapped
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: More is out of sync than driftd exports series for
              description: Some objects or fields cannot raise an alert. The status page has them all.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdseriescapped
      - alertname: DriftdDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east, job: driftd}
            exp_annotations:
              summary: No replica of driftd is being scraped in east
              description: &down No other driftd alert can fire until it is back.
              runbook_url: &downURL https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftddown
    promql_expr_test:
      - expr: count(ALERTS{alertname="DriftdDown"})
        eval_time: 35m
        exp_samples: [{labels: '{}', value: 2}]

  - name: an error fires only if no other alert tells of it
    interval: 1m
    input_series:
      - {series: 'driftd_errors{cluster="typo", pod="a", reason="UnknownField"}', values: 1x70}
      - {series: 'driftd_errors{cluster="typo", pod="b", reason="UnknownField"}', values: 1x70}
      - {series: 'driftd_objects{cluster="typo", pod="a", kind="Secret", namespace="shop", state="unknown"}', values: 0x70}
      - {series: 'driftd_errors{cluster="blind", pod="a", namespace="driftd", reason="Forbidden"}', values: 1x70}
      - {series: 'driftd_objects{cluster="blind", pod="a", kind="Secret", namespace="shop", state="unknown"}', values: 1x70}
      - {series: 'driftd_errors{cluster="broken", pod="a", reason="InvalidYAML"}', values: 1x70}
      - {series: 'driftd_manifest_load_errors{cluster="broken", pod="a"}', values: 1x70}
    alert_rule_test:
      - {alertname: DriftdErrorOpen, eval_time: 59m}
      - alertname: DriftdErrorOpen
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, cluster: typo, reason: UnknownField}
            exp_annotations:
              summary: driftd has reported UnknownField for an hour
              description: Every object has a verdict, but some field, orphan or dry run is not checked.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftderroropen

  - name: a restart resolves no alert, and a replica that lacks the user adds none
    interval: 1m
    input_series:
      - {series: 'driftd_object_out_of_sync{pod="a", kind="Role", name="dns", state="drifted", cause="edit"}', values: 1x4 stale 1x4 stale}
      - {series: 'driftd_field_drift{pod="a", kind="Role", name="dns", path=".rules", user="ada"}', values: 1x4 stale 1x4 stale}
      - {series: 'driftd_object_out_of_sync{pod="b", kind="Role", name="dns", state="drifted", cause="edit"}', values: 1x4 stale}
      - {series: 'driftd_field_drift{pod="b", kind="Role", name="dns", path=".rules"}', values: 1x4 stale}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertname="DriftdObjectEdited", alertstate="firing"}[9m30s])
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="DriftdObjectEdited", alertstate="firing", severity="warning", kind="Role", name="dns", path=".rules", user="ada"}', value: 10}
    alert_rule_test:
      - {alertname: DriftdObjectEdited, eval_time: 14m}

  - name: a receiver that fails, a history that is not kept, and an application that is behind
    interval: 1m
    input_series:
      - {series: 'driftd_notification_failing{pod="a", receiver="slack"}', values: 1x70}
      - {series: 'driftd_notification_failing{pod="b", receiver="slack"}', values: 0x70}
      - {series: 'driftd_notification_failing{pod="a", receiver="webhook"}', values: 1x5 0x65}
      - {series: 'driftd_errors{pod="a", reason="HistoryNotSaved"}', values: 1x70}
      - {series: 'driftd_application_behind{pod="a", application="flux:apps/web"}', values: 1x70}
      - {series: 'driftd_application_behind{pod="b", application="flux:apps/web"}', values: 1x70}
    alert_rule_test:
      - {alertname: DriftdNotificationFailing, eval_time: 9m}
      - {alertname: DriftdHistoryNotKept, eval_time: 9m}
      - {alertname: DriftdApplicationBehind, eval_time: 59m}
      - {alertname: DriftdErrorOpen, eval_time: 65m}
      - alertname: DriftdNotificationFailing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, receiver: slack}
            exp_annotations:
              summary: driftd cannot notify slack
              description: Nobody is told of edits there. The status page has the receiver's answer.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdnotificationfailing
      - alertname: DriftdHistoryNotKept
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, reason: HistoryNotSaved}
            exp_annotations:
              summary: driftd cannot write its history
              description: Drift is still detected, but a restart will lose the record of it.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdhistorynotkept
      - alertname: DriftdApplicationBehind
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info, application: "flux:apps/web"}
            exp_annotations:
              summary: The newest revision of flux:apps/web has not been deployed for an hour
              description: It is waiting, was refused or was rolled back. The status page has the deployer's reason.
              runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdapplicationbehind

  - name: never scraped
    interval: 1m
    alert_rule_test:
      - alertname: DriftdDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica of driftd is being scraped, description: *down, runbook_url: *downURL}

  - name: an upgrade, a short outage and a quickly mended file are quiet
    interval: 1m
    input_series:
      - {series: 'driftd_build_info{job="driftd", pod="old", version="1"}', values: 1x3 stale}
      - {series: 'driftd_build_info{job="driftd", pod="new", version="2"}', values: _x6 1x40}
      - {series: 'driftd_ready{pod="new", namespace="driftd"}', values: 0 1x40}
      - {series: 'driftd_objects{pod="new", kind="Secret", namespace="shop", state="unknown"}', values: 0x10 5x5 0x30}
      - {series: 'driftd_watch_healthy{pod="new", kind="Secret"}', values: 1x10 0x5 1x30}
      - {series: 'driftd_manifest_load_errors{pod="new"}', values: 0x10 1x5 0x30}
      - {series: 'driftd_series_cut{pod="new", metric="driftd_objects"}', values: 50x40}
    alert_rule_test:
      - {alertname: DriftdDown, eval_time: 16m}
      - {alertname: DriftdBlind, eval_time: 16m}
      - {alertname: DriftdManifestsNotLoading, eval_time: 16m}
      - {alertname: DriftdSeriesCapped, eval_time: 35m}
