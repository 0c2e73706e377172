# For a team that has only the namespace "shop". Nothing here is cluster-scoped.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - ../../base
  - rbac.yaml
components:
  - ../../components/own-rbac
patches:
  - target: {kind: Namespace, name: driftd}
    patch: |-
      apiVersion: v1
      kind: Namespace
      metadata:
        name: driftd
      $patch: delete
images:
  - name: driftd
    newName: registry.example.com/driftd
    newTag: v1
configMapGenerator:
  - name: driftd-settings
    behavior: merge
    literals:
      - GIT_REPO=https://git.example.com/shop/manifests.git
      - DEFAULT_NAMESPACE=shop
