{{- if not (or .Values.baseline .Values.rbac.readAll) -}}
# `driftd accept` makes this ConfigMap, so that an upgrade leaves it alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "driftd.metadata" (list . "-baseline") }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "driftd.name" . }}-baseline]
    verbs: [get, list, watch]
---
{{ include "driftd.binding" (list . "Role" "-baseline") }}
{{- end }}
