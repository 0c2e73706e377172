{{/*
driftd.name names every object. It must do for a Service, with room for the longest suffix.
A release's name that will not is altered, and a hash then keeps it apart from others.
*/}}
{{- define "driftd.name" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-driftd") (contains "driftd" .Release.Name) -}}
{{- if regexMatch "^[a-z][-a-z0-9]{0,46}$" $name -}}
{{ $name }}
{{- else -}}
driftd-{{ .Release.Name | replace "." "-" | trunc 31 }}-{{ sha256sum .Release.Name | trunc 8 }}
{{- end }}
{{- end }}

{{/* driftd.clusterName takes the top context and a suffix. Releases in different namespaces may share a name, so it adds any but the usual one. */}}
{{- define "driftd.clusterName" -}}
{{- $top := first . -}}
{{ include "driftd.name" $top }}{{ last . }}{{ if ne $top.Release.Namespace "driftd" }}.{{ $top.Release.Namespace }}{{ end }}
{{- end }}

{{/* The kustomize tree is rendered from these templates too. It has no release to name. */}}
{{- define "driftd.selector" -}}
app.kubernetes.io/name: driftd
{{- if eq .Release.Service "Helm" }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
{{- end }}

{{- define "driftd.labels" -}}
{{ include "driftd.selector" . }}
{{- if eq .Release.Service "Helm" }}
app.kubernetes.io/managed-by: Helm
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._" }}
{{- end }}
{{- end }}

{{/* driftd.metadata takes the top context and a suffix for the name. It ends with the labels, so that more can follow. */}}
{{- define "driftd.metadata" -}}
{{- $top := first . -}}
metadata:
  name: {{ include "driftd.name" $top }}{{ last . }}
  namespace: {{ $top.Release.Namespace | quote }}
  labels:
    {{- include "driftd.labels" $top | nindent 4 }}
{{- end }}

{{/* driftd.clusterMetadata is the same for an object that has no namespace. */}}
{{- define "driftd.clusterMetadata" -}}
{{- $top := first . -}}
metadata:
  name: {{ include "driftd.clusterName" . }}
  labels:
    {{- include "driftd.labels" $top | nindent 4 }}
{{- end }}

{{/* driftd.binding takes the top context, Role or ClusterRole, and the role's suffix. */}}
{{- define "driftd.binding" -}}
{{- $top := first . -}}
{{- $kind := index . 1 -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include (ternary "driftd.metadata" "driftd.clusterMetadata" (eq $kind "Role")) . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ ternary (print (include "driftd.name" $top) (last .)) (include "driftd.clusterName" .) (eq $kind "Role") }}
subjects:
  - kind: ServiceAccount
    name: {{ include "driftd.name" $top }}
    namespace: {{ $top.Release.Namespace | quote }}
{{- end }}

{{/* driftd.nth tells apart the names of several repositories' containers, volumes and ports: "", "-1", "-2". */}}
{{- define "driftd.nth" -}}
{{ if . }}-{{ . }}{{ end }}
{{- end }}

{{/* driftd.gitPort is the port of the nth git-sync. */}}
{{- define "driftd.gitPort" -}}
{{ add 8082 . }}
{{- end }}

{{/* driftd.publicURL is a repository's URL without the credentials that it may hold. */}}
{{- define "driftd.publicURL" -}}
{{ regexReplaceAll "//.*@" . "//" }}
{{- end }}

{{/* The two Secrets differ in name, so that cert-manager and Helm never write the same one. */}}
{{- define "driftd.certificateSecret" -}}
{{ include "driftd.name" . }}-webhook-{{ ternary "cert" "tls" .Values.webhook.certManager.enabled }}
{{- end }}

{{/* driftd.hasPaths is not empty if git supplies any manifests. */}}
{{- define "driftd.hasPaths" -}}
{{ range .Values.git.repositories }}{{ if dig "paths" (list ".") . }}true{{ end }}{{ end }}
{{- end }}

{{/* driftd.enabled is not empty if a source is on. It takes the top context and the source's value, which may be auto. */}}
{{- define "driftd.enabled" -}}
{{- $top := first . -}}
{{- $v := $top.Values -}}
{{- $chosen := or (include "driftd.hasPaths" $top) $v.helmReleases.only (not $v.helmReleases.enabled) (not $v.rbac.readAll) -}}
{{- range $v.extraArgs }}
  {{- if regexMatch "^([^-]|-[fkn]|--(filename|kustomize|namespace|scan|gitops|helm-releases)(=|$))" . }}{{ $chosen = true }}{{ end }}
{{- end -}}
{{- $value := toString (last .) -}}
{{ if or (eq $value "true") (and (eq $value "auto") (not $chosen)) }}true{{ end }}
{{- end }}

{{/* driftd.wholeCluster is not empty if every source is on and none is narrowed, which is what driftd does with no flag. */}}
{{- define "driftd.wholeCluster" -}}
{{- $v := .Values -}}
{{ if and (include "driftd.enabled" (list . "auto")) $v.gitops.enabled $v.scan.enabled (not $v.scan.namespaces) }}true{{ end }}
{{- end }}

{{/* driftd.fetchesArtifacts is not empty if Flux is followed from the cluster, as it is when git supplies no path. */}}
{{- define "driftd.fetchesArtifacts" -}}
{{ if and (include "driftd.enabled" (list . .Values.gitops.enabled)) (not (include "driftd.hasPaths" .)) }}true{{ end }}
{{- end }}

{{/*
`helm upgrade --reuse-values` brings no default from a newer chart, so a value that a release lacks must not fail a template.
Where absence cannot mean off, the template repeats the default of values.yaml.
*/}}
{{- define "driftd.fluxNamespace" -}}
{{ dig "flux" "namespace" "flux-system" .Values.gitops }}
{{- end }}
