{{/* driftd.args is the command line, one argument a line. */}}
{{- define "driftd.args" -}}
{{- $v := .Values -}}
{{- $name := include "driftd.name" . -}}
{{- $paths := include "driftd.hasPaths" . -}}
{{- $gitops := include "driftd.enabled" (list . $v.gitops.enabled) -}}
{{- $scan := include "driftd.enabled" (list . $v.scan.enabled) -}}
{{- $flagged := not (include "driftd.wholeCluster" .) -}}
{{- if not (or $v.helmReleases.enabled $paths $gitops $scan $v.extraArgs) }}
  {{- fail "nothing to watch: set helmReleases.enabled, gitops.enabled, scan.enabled, or git.repositories with a path" }}
{{- end }}
{{- if and $v.webhook.enabled (has (int $v.webhook.port) (untilStep 8080 (int (include "driftd.gitPort" (len $v.git.repositories))) 1)) }}
  {{- fail "webhook.port is in use: the pod has metrics on 8080, the status page on 8081, and git-sync from 8082" }}
{{- end -}}
run
{{- range $i, $repo := $v.git.repositories }}
  {{- $checkout := printf "/manifests%s/current" (include "driftd.nth" $i) }}
  {{- range dig "paths" (list ".") $repo }}
{{ $checkout }}/{{ . }}
  {{- end }}
  {{- if and $gitops $paths (not (dig "paths" (list ".") $repo)) }}
--repo={{ $repo.url }}={{ $checkout }}
  {{- end }}
{{- end }}
{{- if $v.git.repositories }}
--namespace={{ $v.git.defaultNamespace }}
  {{- if not $paths }}
--all-namespaces
  {{- end }}
{{- end }}
--config=/etc/driftd/config.yaml
--log-format=json
{{- if and $flagged $gitops }}
--gitops
{{- end }}
{{- with $v.gitops.argocd }}
  {{- if .server }}
    {{- if not $gitops }}{{ fail "gitops.argocd.server needs gitops.enabled" }}{{ end }}
--argocd-server={{ .server }}
--argocd-token-file=/etc/driftd-argocd/token
    {{- if .caInSecret }}
--argocd-ca-file=/etc/driftd-argocd/ca.crt
    {{- end }}
    {{- if .insecure }}
--argocd-insecure
    {{- end }}
    {{- range .destinations }}
--argocd-destination={{ . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if and $flagged $v.helmReleases.enabled }}
  {{- range $v.helmReleases.only | default (list "") }}
--helm-releases{{ with . }}={{ . }}{{ end }}
  {{- end }}
{{- end }}
{{- range $v.helmReleases.trust }}
--helm-trust={{ . }}
{{- end }}
{{- if and $flagged $scan }}
  {{- range $v.scan.namespaces | default (list "") }}
--scan{{ with . }}={{ . }}{{ end }}
  {{- end }}
{{- end }}
{{- if $v.baseline }}
--baseline=/etc/driftd/baseline.yaml
{{- else }}
--baseline=configmap:{{ .Release.Namespace }}/{{ $name }}-baseline
{{- end }}
{{- if $v.state.enabled }}
--state-configmap={{ $name }}-state
{{- end }}
--data-dir=/var/lib/driftd
--history-max-age={{ ($v.history).maxAge | default "400d" }}
--history-max-size={{ ($v.history).maxSize | default "256Mi" }}
{{- with $v.clusterName }}
--cluster-name={{ . }}
{{- end }}
{{- range $i, $receiver := ($v.notifications).receivers }}
--notify={{ $receiver.type }}=/etc/driftd-notify/{{ $i }}
{{- end }}
{{- if ($v.notifications).receivers }}
--notify-after={{ $v.notifications.after | default "30s" }}
{{- end }}
{{- if $v.webhook.enabled }}
--admission-listen=:{{ $v.webhook.port }}
--admission-cert-dir=/etc/driftd-webhook
--admission-peers={{ $name }}-peers:{{ $v.webhook.port }}
{{- end }}
{{- if $v.remediation.enabled }}
--remediate={{ $v.remediation.mode }}
--grace={{ $v.remediation.grace }}
{{- end }}
{{- if gt (int $v.replicas) 1 }}
--leader-elect
--leader-elect-lease={{ $name }}
{{- end }}
{{- if $v.statusPage.expose }}
--status-listen=:8081
{{- end }}
{{- with $v.metrics.labels }}
--metric-labels={{ join "," . }}
{{- end }}
{{- if $v.metrics.users }}
--metric-users
{{- end }}
{{- end }}
