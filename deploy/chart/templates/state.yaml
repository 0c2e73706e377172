{{- if .Values.state.enabled -}}
# driftd fills this in. It is made here because RBAC cannot limit a create by name.
apiVersion: v1
kind: ConfigMap
{{ include "driftd.metadata" (list . "-state") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "driftd.metadata" (list . "-state") }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "driftd.name" . }}-state]
    verbs: [get, update]
---
{{ include "driftd.binding" (list . "Role" "-state") }}
{{- end }}
