# Generated from deploy/chart/templates/deployment.yaml by go generate. DO NOT EDIT.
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
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: driftd
          image: driftd:dev
          args:
            - run
            - /manifests/current/$(GIT_PATH)
            - --namespace=$(DEFAULT_NAMESPACE)
            - --config=/etc/driftd/config.yaml
            - --log-format=json
            - --baseline=configmap:driftd/driftd-baseline
            - --data-dir=/var/lib/driftd
            - --history-max-age=400d
            - --history-max-size=256Mi
          env:
            # Go then collects garbage harder as the heap nears the pod's limit.
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          envFrom:
            - configMapRef:
                name: driftd-settings
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            # Without it, a user id that the cluster assigns would run in the group root.
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: manifests, mountPath: /manifests, readOnly: true}
            - {name: history, mountPath: /var/lib/driftd}
            - {name: config, mountPath: /etc/driftd, readOnly: true}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      # Native sidecars: driftd starts after the first clone, so a wrong URL
      # stalls a rollout and leaves the old pod watching.
      initContainers:
        - name: git-sync
          image: registry.k8s.io/git-sync/git-sync:v4.7.1
          restartPolicy: Always
          args:
            - "--repo=$(GIT_REPO)"
            - "--ref=$(GIT_REF)"
            - --root=/manifests
            - --link=current
            - --period=30s
            # Lets driftd finish reading the previous commit.
            - --stale-worktree-timeout=5m
            # It stays up through failures, so that its metrics can fire DriftdGitSyncFailing.
            - --max-failures=-1
            - --http-bind=:8082
            - --http-metrics
          envFrom:
            - configMapRef:
                name: driftd-settings
            - secretRef:
                name: driftd-git
                optional: true
          ports:
            - {name: git-sync, containerPort: 8082}
          startupProbe:
            httpGet: {path: /, port: 8082}
            periodSeconds: 2
            failureThreshold: 150
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            runAsGroup: 65533
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: manifests, mountPath: /manifests}
            - {name: git-tmp, mountPath: /tmp}
            - {name: git-secret, mountPath: /etc/git-secret, readOnly: true}
      volumes:
        - name: manifests
          emptyDir: {}
        - name: git-tmp
          emptyDir: {}
        # ssh accepts a key that others can read, as long as it belongs to another user. These belong to root.
        - name: git-secret
          secret: {secretName: "driftd-git", optional: true}
        - name: history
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
