{{- if and (.Values.persistence).enabled (gt (int .Values.replicas) 1) }}
  {{- fail "persistence.enabled needs replicas: 1, since only one process can use the history's file" }}
{{- end }}
{{- if and (.Values.persistence).enabled (not .Values.persistence.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "driftd.metadata" (list . "-history") }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.persistence.storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.persistence.size | default "1Gi" | quote }}
{{- end }}
