# Follows the Flux Kustomizations in the cluster, from the artifacts that Flux applied, instead of a checkout.
# The NetworkPolicy belongs in flux-system and names the namespace driftd: patch it if you change either.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - networkpolicy.yaml
patches:
  - target: {kind: Deployment, name: driftd}
    patch: |-
      - {op: remove, path: /spec/template/spec/containers/0/args/2}
      - {op: replace, path: /spec/template/spec/containers/0/args/1, value: --gitops}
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
      kind: Service
      metadata:
        name: driftd
      spec:
        ports:
          - {port: 8082, $patch: delete}
