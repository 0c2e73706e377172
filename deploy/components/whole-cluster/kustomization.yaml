# Takes git away, so that driftd covers the whole cluster: Helm's releases, Flux, Argo CD, and by the scan the rest.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: driftd}
    patch: |-
      - {op: remove, path: /spec/template/spec/containers/0/args/2}
      - {op: remove, path: /spec/template/spec/containers/0/args/1}
  - target: {kind: Deployment, name: driftd}
    patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: driftd
      spec:
        template:
          spec:
            initContainers:
              - {name: git-sync, $patch: delete}
            containers:
              - name: driftd
                envFrom: null
                volumeMounts:
                  - {mountPath: /manifests, $patch: delete}
                  - {name: artifacts, mountPath: /tmp}
            volumes:
              - {name: manifests, $patch: delete}
              - {name: git-tmp, $patch: delete}
              - {name: git-secret, $patch: delete}
              - {name: artifacts, emptyDir: {}}
  - patch: |-
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: driftd-settings
      $patch: delete
  - patch: |-
      apiVersion: v1
      kind: Service
      metadata:
        name: driftd
      spec:
        ports:
          - {port: 8082, $patch: delete}
