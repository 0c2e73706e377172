# Generated from deploy/alerts/rules.yaml by go generate. DO NOT EDIT.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: driftd
  namespace: driftd
  labels:
    app.kubernetes.io/name: driftd
spec:
  # Prometheus alerting rules for driftd. docs/alerts.md has a runbook for each.
  #
  # Every rule drops the labels that tell replicas apart, so that two replicas fire
  # one alert, and keeps all others, such as cluster and label_team.
  groups:
    - name: driftd.drift
      rules:
        - alert: DriftdObjectEdited
          expr: |
            max without (instance, pod, node, pod_template_hash) (
              driftd_field_drift
              and ignoring (path, change, manager, state, cause)
              driftd_object_out_of_sync{cause="edit"}
            )
            unless ignoring (change, manager)
            max without (instance, pod, node, pod_template_hash) (driftd_field_in_release)
          for: 1m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ or $labels.manager "Someone" }} {{ $labels.change }} {{ $labels.path }} on
              {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
            description: The object was edited outside a release. Undo the edit, or put it in the manifest.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectedited

        # A replica that has just started cannot tell the cause, so it defers to one that can.
        - alert: DriftdObjectMissing
          expr: |
            max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{state="missing"})
            unless
            max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{cause="release"})
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} is declared, but not in the cluster"
            description: It was deleted, or it was never deployed.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectmissing

        - alert: DriftdDriftUnexplained
          expr: |
            max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{state!="missing", cause="unclear"})
            unless
            max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{cause=~"edit|release"})
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} has been {{ $labels.state }} for 30 minutes"
            description: driftd cannot tell whether an edit or a release did it.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftddriftunexplained

        - alert: DriftdReleaseLagging
          expr: max without (instance, pod, node, pod_template_hash) (driftd_object_out_of_sync{cause="release"})
          for: 1h
          labels:
            severity: info
          annotations:
            summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} has been {{ $labels.state }} for an hour since a release"
            description: The manifests changed and were not deployed, or something was deployed that is not in the manifests.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdreleaselagging

    - name: driftd.repair
      rules:
        - alert: DriftdRepairFailing
          expr: |
            max without (instance, pod, node, pod_template_hash) (
              driftd_remediation_suspended{reason=~"refused|no_effect"}
              or
              increase(driftd_remediations_total{result="failed"}[15m]) >= 3
              or
              driftd_errors{reason="PausesUnreadable"} > 0
            )
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: >-
              driftd cannot repair {{ with $labels.kind }}{{ . }} {{ end -}}
              {{ if $labels.name }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}{{ else }}objects{{ end }}
              ({{ or $labels.reason $labels.result }})
            description: The status page and the log have the API server's answer.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairfailing

        # The suspension lifts for each new attempt, so look back over them.
        - alert: DriftdRepairFighting
          expr: max without (instance, pod, node, pod_template_hash) (max_over_time(driftd_remediation_suspended{reason="fight"}[15m]))
          labels:
            severity: warning
          annotations:
            summary: Another writer keeps undoing repairs of {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
            description: driftd has backed off. Stop the writer, or ignore its field.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairfighting

        - alert: DriftdNoLeader
          expr: max without (instance, pod, node, pod_template_hash) (driftd_leader) == 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: No replica of driftd holds the Lease
            description: Drift is still detected, but nothing is repaired.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdnoleader

    - name: driftd.health
      rules:
        - alert: DriftdBlind
          expr: |
            group without (instance, pod, node, pod_template_hash, group, kind, namespace, state) (
              driftd_objects{state="unknown"} > 0
              or driftd_watch_healthy == 0
              or driftd_ready == 0
              or driftd_ready unless ignoring (group, kind, namespace, state) driftd_objects
            )
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: driftd cannot see all that it should watch
            description: Objects are unknown, a watch is down, or nothing is declared. Drift there goes unnoticed.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdblind

        - alert: DriftdManifestsNotLoading
          expr: max without (instance, pod, node, pod_template_hash) (driftd_manifest_load_errors) > 0
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: driftd cannot load some of its manifests
            description: Their objects are compared with the last version that loaded, or not at all.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdmanifestsnotloading

        # Rules cannot list every reason, so this takes what the two above leave.
        - alert: DriftdErrorOpen
          expr: |
            max without (instance, pod, node, pod_template_hash) (
              driftd_errors{reason!="PausesUnreadable"} > 0
              unless ignoring (reason, group, kind, state, namespace)
              (driftd_objects{state="unknown"} > 0 or driftd_manifest_load_errors > 0)
            )
          for: 1h
          labels:
            severity: info
          annotations:
            summary: driftd has reported {{ $labels.reason }} for an hour
            description: Every object has a verdict, but some field, orphan or dry run is not checked.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftderroropen

        - alert: DriftdSeriesCapped
          expr: group without (instance, pod, node, pod_template_hash, metric) (driftd_series_cut{metric!="driftd_objects"} > 0)
          for: 30m
          labels:
            severity: info
          annotations:
            summary: More is out of sync than driftd exports series for
            description: Some objects or fields cannot raise an alert. The status page has them all.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdseriescapped

        # The first half finds one cluster's driftd gone among many; the second, that there is none at all.
        - alert: DriftdDown
          expr: |
            (
              group by (cluster, job, namespace) (max_over_time(driftd_build_info[1d]))
              unless
              group by (cluster, job, namespace) (driftd_build_info)
            )
            or on () absent(driftd_build_info)
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: No replica of driftd is being scraped{{ with $labels.cluster }} in {{ . }}{{ end }}
            description: No other driftd alert can fire until it is back.
            runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftddown
