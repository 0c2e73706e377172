{{- $policy := dig "flux" "networkPolicy" "auto" .Values.gitops | toString -}}
{{- $namespace := include "driftd.fluxNamespace" . -}}
{{- $wanted := eq $policy "true" -}}
{{- if and (eq $policy "auto") .Values.rbac.readAll (.Capabilities.APIVersions.Has "source.toolkit.fluxcd.io/v1") -}}
{{- $wanted = lookup "networking.k8s.io/v1" "NetworkPolicy" $namespace "allow-egress" -}}
{{- end -}}
{{- if and $wanted (include "driftd.fetchesArtifacts" .) -}}
# Flux's own policies admit only its namespace to the artifacts.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "driftd.clusterMetadata" (list . "") }}
  namespace: {{ quote $namespace }}
spec:
  podSelector:
    matchExpressions:
      - {key: app, operator: In, values: [source-controller, source-watcher]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
          podSelector:
            matchLabels:
              {{- include "driftd.selector" . | nindent 14 }}
      ports:
        - {protocol: TCP, port: 9090}
    # A pod that a policy selects refuses all else. These two keep Flux and its scrapes working where it has no policies.
    - from:
        - podSelector: {}
    - from:
        - namespaceSelector: {}
      ports:
        - {protocol: TCP, port: 8080}
{{- end }}
