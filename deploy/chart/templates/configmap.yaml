# driftd reloads these files as they change, so a change needs no rollout unless it repairs.
apiVersion: v1
kind: ConfigMap
{{ include "driftd.metadata" (list . "-config") }}
data:
  config.yaml: {{ toYaml .Values.config | quote }}
  {{- with .Values.baseline }}
  baseline.yaml: {{ quote . }}
  {{- end }}
