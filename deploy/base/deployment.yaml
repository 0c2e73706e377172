apiVersion: apps/v1
kind: Deployment
metadata:
  name: driftd
  labels:
    app.kubernetes.io/name: driftd
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: driftd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: driftd
    spec:
      serviceAccountName: driftd
      # Only driftd's container gets the token. git-sync talks to the outside, and has no use for it.
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: driftd
          image: driftd:dev
          args:
            - run
            - /manifests/current/$(GIT_PATH)
            - --namespace=$(DEFAULT_NAMESPACE)
            - --config=/etc/driftd/config.yaml
            - --log-format=json
          envFrom:
            - configMapRef:
                name: driftd-settings
          ports:
            - name: metrics
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: manifests, mountPath: /manifests, readOnly: true}
            - {name: config, mountPath: /etc/driftd, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      initContainers:
        # A native sidecar: driftd starts after the first clone, so a wrong URL
        # stalls a rollout and leaves the old pod watching.
        - name: git-sync
          image: registry.k8s.io/git-sync/git-sync:v4.4.2
          restartPolicy: Always
          args:
            - --repo=$(GIT_REPO)
            - --ref=$(GIT_REF)
            - --root=/manifests
            - --link=current
            - --period=30s
            # Lets driftd finish reading the previous commit.
            - --stale-worktree-timeout=5m
            # Rides out a short outage. A long one shows as restarts.
            - --max-failures=10
            - --http-bind=:8082
          envFrom:
            - configMapRef:
                name: driftd-settings
            # GITSYNC_USERNAME and GITSYNC_PASSWORD, for a private repository.
            - secretRef:
                name: driftd-git
                optional: true
          startupProbe:
            httpGet: {path: /, port: 8082}
            periodSeconds: 2
            failureThreshold: 150
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: manifests, mountPath: /manifests}
            - {name: git-tmp, mountPath: /tmp}
      volumes:
        - name: manifests
          emptyDir: {}
        - name: git-tmp
          emptyDir: {}
        - name: config
          configMap:
            name: driftd-config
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
