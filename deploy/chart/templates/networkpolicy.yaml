{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "driftd.metadata" (list . "") }}
spec:
  podSelector:
    matchLabels:
      {{- include "driftd.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Values.networkPolicy.monitoringNamespace }}
      ports:
        - {protocol: TCP, port: metrics}
        {{- range $i, $_ := .Values.git.repositories }}
        - {protocol: TCP, port: {{ include "driftd.gitPort" $i }}}
        {{- end }}
    {{- if .Values.webhook.enabled }}
    # The webhook, for the API server, which no selector can name, and for the other replicas.
    - ports:
        - {protocol: TCP, port: {{ .Values.webhook.port }}}
      {{- with .Values.networkPolicy.apiServerCIDRs }}
      from:
        {{- range . }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
        - podSelector:
            matchLabels:
              {{- include "driftd.selector" $ | nindent 14 }}
      {{- end }}
    {{- end }}
    {{- with .Values.networkPolicy.extraIngress }}{{ toYaml . | nindent 4 }}{{ end }}
  egress:
    # By port alone, since the addresses differ in every cluster.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        # OpenShift's DNS pods.
        - {protocol: UDP, port: 5353}
        - {protocol: TCP, port: 5353}
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
        {{- if .Values.git.repositories }}
        - {protocol: TCP, port: 22}
        {{- end }}
    {{- if include "driftd.enabled" (list . .Values.gitops.enabled) }}
    # Flux's artifacts.
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ include "driftd.fluxNamespace" . | quote }}
      ports:
        - {protocol: TCP, port: 9090}
    {{- end }}
    {{- with (.Values.gitops.argocd).server }}
    # Argo CD's API: its pods if it runs here, and otherwise its port.
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ $.Values.gitops.argocd.namespace | default "argocd" | quote }}
          podSelector:
            matchLabels:
              app.kubernetes.io/name: argocd-server
      ports:
        - {protocol: TCP, port: 8080}
    {{- $url := urlParse . }}
    - ports:
        - {protocol: TCP, port: {{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (ternary 80 443 (eq $url.scheme "http")) }}}
    {{- end }}
    {{- if .Values.webhook.enabled }}
    - to:
        - podSelector:
            matchLabels:
              {{- include "driftd.selector" . | nindent 14 }}
      ports:
        - {protocol: TCP, port: {{ .Values.webhook.port }}}
    {{- end }}
    {{- with .Values.networkPolicy.extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
