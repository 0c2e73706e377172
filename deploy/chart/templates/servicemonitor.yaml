{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "driftd.metadata" (list . "") }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "driftd.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # Keeps the watched object's namespace, which driftd's own would replace.
      honorLabels: true
      {{- with .Values.statusPage.url }}
      relabelings:
        - {action: replace, targetLabel: status_url, replacement: {{ trimSuffix "/" . | quote }}}
      {{- end }}
    {{- range $i, $repo := .Values.git.repositories }}
    - port: git-sync{{ include "driftd.nth" $i }}
      interval: {{ $.Values.serviceMonitor.interval }}
      {{- if eq $.Release.Service "Helm" }}
      # DriftdGitSyncFailing names it.
      relabelings:
        - {action: replace, targetLabel: repository, replacement: {{ include "driftd.publicURL" $repo.url | quote }}}
      {{- end }}
    {{- end }}
{{- end }}
