{{/* driftd.gitSync is the sidecar for one repository. It takes Values, repo, and the repository's index. */}}
{{- define "driftd.gitSync" -}}
{{- $nth := include "driftd.nth" .index -}}
{{- $port := include "driftd.gitPort" .index -}}
{{- $ssh := regexMatch "^(ssh://|[^/]+@[^/]+:)" .repo.url -}}
- name: git-sync{{ $nth }}
  image: {{ .Values.git.image }}
  restartPolicy: Always
  args:
    - {{ print "--repo=" .repo.url | quote }}
    - {{ print "--ref=" (.repo.ref | default "HEAD") | quote }}
    - --root=/manifests{{ $nth }}
    - --link=current
    - --period={{ .Values.git.period }}
    # Lets driftd finish reading the previous commit.
    - --stale-worktree-timeout=5m
    # It stays up through failures, so that its metrics can fire DriftdGitSyncFailing.
    - --max-failures=-1
    - --http-bind=:{{ $port }}
    - --http-metrics
    {{- if $ssh }}
    # ssh needs an entry in /etc/passwd, which a user id that the cluster assigns lacks.
    - --add-user
    {{- end }}
  {{- if or .Values.envFrom .repo.secretRef }}
  envFrom:
    {{- with .Values.envFrom }}{{ toYaml . | nindent 4 }}{{ end }}
    {{- with .repo.secretRef }}
    - secretRef: {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- end }}
  ports:
    - {name: git-sync{{ $nth }}, containerPort: {{ $port }}}
  startupProbe:
    httpGet: {path: /, port: {{ $port }}}
    periodSeconds: 2
    failureThreshold: 150
  resources: {{- toYaml .Values.git.resources | nindent 4 }}
  securityContext:
    runAsGroup: {{ .Values.podSecurityContext.runAsGroup | default 65533 | int64 }}
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: {{ not $ssh }}
    capabilities:
      drop: [ALL]
  volumeMounts:
    - {name: manifests{{ $nth }}, mountPath: /manifests{{ $nth }}}
    - {name: git-tmp{{ $nth }}, mountPath: /tmp}
    {{- if .repo.secretRef }}
    - {name: git-secret{{ $nth }}, mountPath: /etc/git-secret, readOnly: true}
    {{- end }}
{{- end }}
