# Prometheus alerting rules for driftd. docs/alerts.md has a runbook for each.
#
# Every rule drops the labels that tell replicas apart, so that two replicas fire
# one alert, and keeps all others, such as cluster and label_team. If the scrape adds
# the label status_url, an alert about an object links to it on the status page.
#
# An alert about an object keeps firing for two minutes, so that a restart of driftd
# does not resolve it. Of two replicas, the one that knows the user counts.
groups:
  - name: driftd.drift
    rules:
      - alert: DriftdObjectEdited
        expr: |
          max without (instance, pod, node, pod_template_hash) (
            (driftd_field_drift{user!=""} or ignoring (instance, pod, node, pod_template_hash, user) driftd_field_drift)
            and ignoring (path, change, manager, user, state, cause)
            driftd_object_out_of_sync{cause="edit"}
          )
          unless ignoring (change, manager, user)
          max without (instance, pod, node, pod_template_hash) (driftd_field_in_release)
        for: 1m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.user $labels.manager "Someone" }}
            {{- if and $labels.user $labels.manager }} ({{ $labels.manager }}){{ end }}
            {{ $verb := reReplaceAll "modified" "changed" $labels.change -}}
            {{ $key := reReplaceAll `.*name="([^"]*)".*|^\.(?:metadata\.\w+|data|binaryData)\.(.*)` "$1$2" $labels.path -}}
            {{ if eq $labels.path ".spec.replicas" }}scaled
            {{- else if match `ontainers\[name="[^"]*"\]\.image$` $labels.path }}changed the image of container {{ $key }} in
            {{- else if match `\.env\[name=` $labels.path }}{{ $verb }} the variable {{ $key }} in
            {{- else if match `ontainers\[name="[^"]*"\]\.resources` $labels.path }}changed the resources of container {{ $key }} in
            {{- else if match `^\.(data|binaryData)\.` $labels.path }}{{ $verb }} the key {{ $key }} in
            {{- else if match `^\.metadata\.labels\.` $labels.path }}{{ $verb }} the label {{ $key }} on
            {{- else if match `^\.metadata\.annotations\.` $labels.path }}{{ $verb }} the annotation {{ $key }} on
            {{- else if and (match "Role$" $labels.kind) (eq $labels.path ".rules") }}changed the permissions of
            {{- else if and (match "RoleBinding$" $labels.kind) (eq $labels.path ".subjects") }}changed the members of
            {{- else }}{{ $verb }} {{ $labels.path }} on{{ end }}
            {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
          # The source file is looked up here, and is no label, so that moving a file renames no alert.
          # A Helm object's source is its release, which is not named twice.
          description: &whereabouts >-
            {{ with $labels.application }}It belongs to {{ . }}. {{ end -}}
            {{ with printf `driftd_object_info{cluster=%q, group=%q, kind=%q, namespace=%q, name=%q, source!="", source!=%q}`
            $labels.cluster $labels.group $labels.kind $labels.namespace $labels.name $labels.application | query -}}
            It is declared in {{ . | first | label "source" }}. {{ end -}}
            {{ with $labels.status_url }}See {{ . }}/?object={{ $labels.kind }}{{ with $labels.group }}.{{ . }}{{ end -}}
            /{{ $labels.namespace }}/{{ urlquery $labels.name }}{{ else }}The status page has the details.{{ end }}
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectedited

      - alert: DriftdObjectDeleted
        expr: |
          max without (instance, pod, node, pod_template_hash, cause) (
            driftd_object_out_of_sync{state="missing", cause="edit", user!=""}
            or ignoring (instance, pod, node, pod_template_hash, user)
            driftd_object_out_of_sync{state="missing", cause="edit"}
          )
        for: 1m
        keep_firing_for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ or $labels.user "Someone" }} deleted {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}'
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectdeleted

      # A replica that has just started cannot tell the cause, so it defers to one that can.
      - alert: DriftdObjectMissing
        expr: |
          max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{state="missing"})
          unless ignoring (user)
          max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{cause=~"edit|release"})
        for: 10m
        keep_firing_for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} is declared, but not in the cluster"
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdobjectmissing

      - alert: DriftdDriftUnexplained
        expr: |
          max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{state!="missing", cause="unclear"})
          unless
          max without (instance, pod, node, pod_template_hash, cause) (driftd_object_out_of_sync{cause=~"edit|release"})
        for: 30m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} has been {{ $labels.state }} for 30 minutes, and driftd cannot tell why"
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftddriftunexplained

      - alert: DriftdReleaseLagging
        expr: max without (instance, pod, node, pod_template_hash) (driftd_object_out_of_sync{state!~"edited|undeclared", cause="release"})
        for: 1h
        keep_firing_for: 2m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} has been {{ $labels.state }} for an hour since a release"
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdreleaselagging

      - alert: DriftdApplicationBehind
        expr: max without (instance, pod, node, pod_template_hash) (driftd_application_behind)
        for: 1h
        keep_firing_for: 2m
        labels:
          severity: info
        annotations:
          summary: The newest revision of {{ $labels.application }} has not been deployed for an hour
          description: It is waiting, was refused or was rolled back. The status page has the deployer's reason.
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdapplicationbehind

  # These two fire for a day, and only for a write made since the scan began: a first run on an old cluster pages nobody.
  - name: driftd.scan
    rules:
      - alert: DriftdUndeclaredObjectCreated
        expr: |
          max without (instance, pod, node, pod_template_hash) (
            driftd_object_out_of_sync{state="undeclared", cause=""}
            and ignoring (state, cause, user) (
              (driftd_object_out_of_sync_since_timestamp_seconds > time() - 86400)
              > on (cluster, job) group_left ()
              min by (cluster, job) (
                min_over_time(process_start_time_seconds[1d]) and on (cluster, job, instance) max_over_time(driftd_scan_unlisted_kinds[1d])
              )
            )
          )
        for: 1m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $who := or $labels.user "Someone" -}}
            {{ with printf `driftd_object_info{cluster=%q, group=%q, kind=%q, namespace=%q, name=%q, manager!=""}`
            $labels.cluster $labels.group $labels.kind $labels.namespace $labels.name | query -}}
            {{ $who = printf "%s (%s)" $who (. | first | label "manager") }}{{ end -}}
            {{ $who }} created {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}, which no manifest declares
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdundeclaredobjectcreated

      - alert: DriftdUndeclaredObjectEdited
        expr: |
          max without (instance, pod, node, pod_template_hash) (
            driftd_object_out_of_sync{state="edited", cause=""}
            and ignoring (state, cause, user) (
              (driftd_object_out_of_sync_since_timestamp_seconds > time() - 86400)
              > on (cluster, job) group_left ()
              min by (cluster, job) (
                min_over_time(process_start_time_seconds[1d]) and on (cluster, job, instance) max_over_time(driftd_scan_unlisted_kinds[1d])
              )
            )
          )
        for: 1m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}, which no manifest declares, was edited by hand
            {{- range $i, $author := printf `group by (user, manager) (driftd_field_drift{cluster=%q, group=%q, kind=%q, namespace=%q, name=%q})`
            $labels.cluster $labels.group $labels.kind $labels.namespace $labels.name | query | sortByLabel "manager" }}
            {{- if $i }},{{ else }}; its fields were written by{{ end }} {{ or $author.Labels.user $author.Labels.manager }}{{ end }}
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdundeclaredobjectedited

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
            {{ if $labels.name }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}{{ else }}objects{{ end }}:
            {{ if eq $labels.reason "refused" }}the API server refuses the write
            {{- else if eq $labels.reason "no_effect" }}the write changes nothing
            {{- else if eq $labels.reason "PausesUnreadable" }}it cannot read what is paused
            {{- else }}its writes keep failing{{ end }}
          description: >-
            {{ with $labels.application }}It belongs to {{ . }}. {{ end -}}
            The status page and the log have the API server's answer.
            {{- with $labels.status_url }} See {{ . }}/
            {{- if $labels.name }}?object={{ $labels.kind }}{{ with $labels.group }}.{{ . }}{{ end }}/{{ $labels.namespace }}/{{ urlquery $labels.name }}{{ end }}
            {{- end }}
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairfailing

      # The suspension lifts for each new attempt, so look back over them.
      - alert: DriftdRepairFighting
        expr: max without (instance, pod, node, pod_template_hash) (max_over_time(driftd_remediation_suspended{reason="fight"}[15m]))
        labels:
          severity: warning
        annotations:
          summary: Another writer keeps undoing repairs of {{ $labels.kind }} {{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }}
          description: *whereabouts
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairfighting

      - alert: DriftdRepairLimitReached
        expr: |
          group without (instance, pod, node, pod_template_hash, group, kind, namespace, name, application) (
            driftd_remediation_suspended{reason="too_many"}
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: driftd repairs nothing, because it would overwrite too many objects
          description: It may have the wrong folder, branch or cluster. If not, raise --repair-limit.
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdrepairlimitreached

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
            or driftd_ready unless ignoring (group, kind, namespace, state) (driftd_objects or driftd_scan_unlisted_kinds)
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

      # Other programs use git-sync too, so this takes only those that are scraped with a driftd.
      # It keeps the pod: in a rollout that is stuck on a wrong URL, only the new pod has the error.
      - alert: DriftdGitSyncFailing
        expr: |
          group without (instance, node, pod_template_hash, status) (
            (
              increase(git_sync_count_total{status="error"}[10m]) > 0
              unless ignoring (status) increase(git_sync_count_total{status!="error"}[10m]) > 0
              or ignoring (status) up{endpoint=~"git-sync.*"} == 0
            )
            and on (cluster, job, namespace) driftd_build_info
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.endpoint "git-sync" }}{{ with $labels.pod }} in pod {{ . }}{{ end }}
            cannot fetch {{ or $labels.repository "the manifests" }}
          description: driftd judges, and repairs, by the last commit that it got. The URL may be wrong, or a token may have expired.
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdgitsyncfailing

      - alert: DriftdNotificationFailing
        expr: max without (instance, pod, node, pod_template_hash) (driftd_notification_failing) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: driftd cannot notify {{ $labels.receiver }}
          description: Nobody is told of edits there. The status page has the receiver's answer.
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdnotificationfailing

      - alert: DriftdHistoryNotKept
        expr: max without (instance, pod, node, pod_template_hash) (driftd_errors{reason=~"HistoryUnavailable|HistoryNotSaved"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: driftd cannot write its history
          description: Drift is still detected, but a restart will lose the record of it.
          runbook_url: https://github.com/driftd/driftd/blob/main/docs/alerts.md#driftdhistorynotkept

      # Rules cannot list every reason, so this takes what the other alerts leave.
      - alert: DriftdErrorOpen
        expr: |
          max without (instance, pod, node, pod_template_hash) (
            driftd_errors{reason!~"PausesUnreadable|NotificationFailing|HistoryUnavailable|HistoryNotSaved"} > 0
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
