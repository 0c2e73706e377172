{{- if .Values.webhook.enabled -}}
{{- $name := include "driftd.name" . -}}
{{- $credentials := include "driftd.webhookCredentials" . | fromYaml -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "driftd.clusterMetadata" (list . "") }}
  {{- if .Values.webhook.certManager.enabled }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}-webhook
  {{- end }}
webhooks:
  - name: observe.driftd.io
    # driftd allows every request. If it is down or slow, the write goes ahead within a second.
    failurePolicy: Ignore
    timeoutSeconds: 1
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig:
      service:
        name: {{ $name }}-webhook
        namespace: {{ .Release.Namespace | quote }}
        port: {{ .Values.webhook.port }}
        path: /observe/{{ $credentials.token }}
      {{- with $credentials.ca }}
      caBundle: {{ . }}
      {{- end }}
    rules:
      {{- $everything := dict "apiGroups" (list "*") "resources" (list "*" "*/scale") }}
      {{- range dig "rules" (list $everything) .Values.webhook }}
      - apiGroups: {{ toJson .apiGroups }}
        apiVersions: ["*"]
        resources: {{ toJson .resources }}
        operations: [CREATE, UPDATE, DELETE]
      {{- end }}
    {{- range $key, $value := pick .Values.webhook "namespaceSelector" "objectSelector" }}
    {{- with $value }}{{ dict $key . | toYaml | nindent 4 }}{{ end }}
    {{- end }}
    matchConditions:
      - name: not-a-node
        expression: "!('system:nodes' in request.userInfo.groups)"
      - name: not-the-control-plane
        expression: >-
          !(request.userInfo.username in ['system:apiserver', 'system:kube-controller-manager', 'system:kube-scheduler'])
          && !request.userInfo.username.startsWith('system:serviceaccount:kube-system:')
      - name: not-an-event-lease-or-review
        expression: >-
          !(request.resource.group in ['events.k8s.io', 'coordination.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io'])
          && !(request.resource.group == '' && request.resource.resource == 'events')
---
apiVersion: v1
kind: Service
{{ include "driftd.metadata" (list . "-webhook") }}
spec:
  selector:
    {{- include "driftd.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.webhook.port }}, targetPort: webhook}
---
# The API server calls one replica, which passes what it hears to the others that this names.
apiVersion: v1
kind: Service
{{ include "driftd.metadata" (list . "-peers") }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "driftd.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.webhook.port }}, targetPort: webhook}
{{- if eq .Release.Service "Helm" }}
---
apiVersion: v1
kind: Secret
{{ include "driftd.metadata" (list . "-webhook-token") }}
data:
  token: {{ b64enc $credentials.token }}
{{- end }}
{{- if $credentials.ca }}
---
apiVersion: v1
kind: Secret
{{ include "driftd.metadata" (list . "-webhook-tls") }}
type: kubernetes.io/tls
data:
  ca.crt: {{ $credentials.ca }}
  tls.crt: {{ $credentials.cert }}
  tls.key: {{ $credentials.key }}
{{- end }}
{{- end }}
