{{- $name := include "driftd.name" . -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- /* A number in a values file is a float, and 20260131 would print as 2.0260131e+07. */ -}}
{{- if kindIs "float64" $tag }}{{ $tag = int64 $tag }}{{ end -}}
{{- $annotations := deepCopy .Values.podAnnotations -}}
{{- /* The kubelet takes up to a minute to refresh a mounted ConfigMap. A repair would not wait for a new rule so long. */ -}}
{{- if .Values.remediation.enabled }}
{{- $_ := set $annotations "checksum/config" (list .Values.config .Values.baseline | toJson | sha256sum) }}
{{- end -}}
{{- $security := deepCopy .Values.podSecurityContext -}}
{{- /* A new volume belongs to root. OpenShift assigns a group of its own. */ -}}
{{- if and (.Values.persistence).enabled (not (hasKey $security "fsGroup")) (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
{{- $_ := set $security "fsGroup" 65532 }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "driftd.metadata" (list . "") }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if (.Values.persistence).enabled }}
  # The old pod must let go of the history first.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "driftd.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "driftd.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      # Only driftd's container gets the token. git-sync talks to the outside, and has no use for it.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {{- toYaml $security | nindent 8 }}
      {{- range $key, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with $value }}{{ dict $key . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "driftd.selector" . | nindent 14 }}
      {{- end }}
      containers:
        - name: driftd
          image: {{ .Values.image.repository }}:{{ $tag }}
          {{- with .Values.image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          args: {{- concat (include "driftd.args" . | splitList "\n") .Values.extraArgs | toYaml | nindent 12 }}
          env:
            # Go then collects garbage harder as the heap nears the pod's limit.
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          {{- with .Values.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            {{- if .Values.statusPage.expose }}
            - {name: status, containerPort: 8081}
            {{- end }}
            {{- if .Values.webhook.enabled }}
            - {name: webhook, containerPort: {{ .Values.webhook.port }}}
            {{- end }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            # Without it, a user id that the cluster assigns would run in the group root.
            runAsGroup: {{ .Values.podSecurityContext.runAsGroup | default 65532 | int64 }}
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            {{- range $i, $_ := .Values.git.repositories }}
            {{- $nth := include "driftd.nth" $i }}
            - {name: manifests{{ $nth }}, mountPath: /manifests{{ $nth }}, readOnly: true}
            {{- end }}
            {{- if include "driftd.fetchesArtifacts" . }}
            - {name: artifacts, mountPath: /tmp}
            {{- end }}
            - {name: history, mountPath: /var/lib/driftd}
            {{- if (.Values.notifications).receivers }}
            - {name: notify, mountPath: /etc/driftd-notify, readOnly: true}
            {{- end }}
            {{- if (.Values.gitops.argocd).server }}
            - {name: argocd, mountPath: /etc/driftd-argocd, readOnly: true}
            {{- end }}
            - {name: config, mountPath: /etc/driftd, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- if .Values.webhook.enabled }}
            - {name: webhook, mountPath: /etc/driftd-webhook, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      {{- with .Values.git.repositories }}
      # Native sidecars: driftd starts after the first clone, so a wrong URL
      # stalls a rollout and leaves the old pod watching.
      initContainers:
        {{- range $i, $repo := . }}
        {{- include "driftd.gitSync" (dict "Values" $.Values "index" $i "repo" $repo) | nindent 8 }}
        {{- end }}
      {{- end }}
      volumes:
        {{- range $i, $repo := .Values.git.repositories }}
        {{- $nth := include "driftd.nth" $i }}
        - name: manifests{{ $nth }}
          emptyDir: {}
        - name: git-tmp{{ $nth }}
          emptyDir: {}
        {{- with $repo.secretRef }}
        # ssh accepts a key that others can read, as long as it belongs to another user. These belong to root.
        - name: git-secret{{ $nth }}
          secret: {secretName: {{ quote .name }}, optional: {{ .optional | default false }}}
        {{- end }}
        {{- end }}
        {{- if include "driftd.fetchesArtifacts" . }}
        - name: artifacts
          emptyDir: {}
        {{- end }}
        - name: history
          {{- if (.Values.persistence).enabled }}
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (print $name "-history") | quote }}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- with (.Values.notifications).receivers }}
        - name: notify
          projected:
            sources:
              {{- range $i, $receiver := . }}
              - secret:
                  name: {{ quote $receiver.secretRef.name }}
                  items: [{key: {{ $receiver.secretRef.key | default "url" | quote }}, path: {{ quote $i }}}]
              {{- end }}
        {{- end }}
        {{- if (.Values.gitops.argocd).server }}
        - name: argocd
          secret: {secretName: {{ .Values.gitops.argocd.secretName | default "driftd-argocd" | quote }}}
        {{- end }}
        - name: config
          configMap:
            name: {{ $name }}-config
        - name: token
          projected:
            sources:
              - serviceAccountToken:
                  path: token
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        {{- if .Values.webhook.enabled }}
        - name: webhook
          projected:
            sources:
              - secret: {name: {{ include "driftd.certificateSecret" . }}}
              - secret: {name: {{ $name }}-webhook-token}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
